"""Signs a webhook body with its provider's own library, and prints the headers. It sends nothing.

Usage: sign_delivery.py SCHEME SECRET UNIX_SECONDS ID < BODY
"""

import json
import sys
from datetime import UTC, datetime

scheme, secret, seconds, message_id = sys.argv[1:]
body = sys.stdin.buffer.read().decode()

if scheme == "stripe":
    from stripe import WebhookSignature

    headers = {"Stripe-Signature": WebhookSignature.generate_signature_header(body, secret, int(seconds))}
elif scheme == "slack":
    from slack_sdk.signature import SignatureVerifier

    signature = SignatureVerifier(secret).generate_signature(timestamp=seconds, body=body)
    headers = {"X-Slack-Signature": signature, "X-Slack-Request-Timestamp": seconds}
else:
    from standardwebhooks import Webhook

    signature = Webhook(secret).sign(message_id, datetime.fromtimestamp(int(seconds), UTC), body)
    headers = {"webhook-signature": signature, "webhook-timestamp": seconds, "webhook-id": message_id}

print(json.dumps(headers))
