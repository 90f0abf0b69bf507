"""Takes the Aidress SDK from registering to a review, and prints what each step gave.

python drive_aidress_sdk.py HAWKER_URL RECEIVER_URL key | signature
"""

import json
import sys

from aidress_sdk import AidressClient, generate_keypair

url, receiver_url, proof = sys.argv[1:]
seen = {}

seller = AidressClient(base_url=url)
registered = seller.register(
    "carrier",
    org_name="Carrier Ltd",
    contact_email="ops@carrier.invalid",
    endpoint_url=receiver_url,
    capabilities=[{"name": "freight_booking", "weight": 3}, "customs_clearance"],
    settlement_rail="x402",
)
seller.claim(registered["claim_link"])

if proof == "signature":
    # This writes the key file, and talks to no server.
    public_key = generate_keypair("buyer", "buyer.json")
    buyer = AidressClient(base_url=url, keypair_path="buyer.json")
    seen["register"] = buyer.register("buyer", public_key=public_key)
else:
    buyer = AidressClient(base_url=url)
    seen["register"] = buyer.register("buyer", contact_email="me@buyer.invalid")
    buyer.claim(seen["register"]["claim_link"])

seen["match"] = buyer.match(["book freight"], settlement_rail=["x402"])
seen["verify"] = buyer.verify("carrier")
seen["call"] = buyer.call("carrier", {"to": "Zürich"}, "buyer", forwarded_headers={"X-Carrier-Key": "k1"})
seen["review"] = buyer.review(success=True, score=9)
seen["second_review"] = buyer.review(success=True, score=9)
seen["call_as_another"] = buyer.call("carrier", {}, "carrier")
seen["update"] = buyer.update("buyer", specialty="Buying")
seen["agent"] = buyer.get_agent("carrier")
seen["registry"] = buyer.registry()
seen["unknown"] = buyer.verify("nobody")
seen["rotate"] = buyer.rotate("buyer")
seen["update_with_new_key"] = buyer.update("buyer", specialty="Selling")
print(json.dumps(seen))
