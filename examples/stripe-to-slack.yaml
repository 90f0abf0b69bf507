# Point a Stripe webhook endpoint at this agent, then store its signing secret, an API key and Slack's incoming webhook:
#   hawker secrets set STRIPE_WEBHOOK_SECRET
#   hawker secrets set STRIPE_KEY --host api.stripe.com
#   hawker secrets set SLACK_WEBHOOK_URL --host hooks.slack.com
id: stripe-to-slack
name: Announce payments
description: Posts the customer, amount and date of each successful Stripe payment to Slack.
launch:
  webhook: { scheme: stripe, secret: STRIPE_WEBHOOK_SECRET }

nodes:
  - id: stripe
    type: webhook

  - id: paid
    type: branch
    params:
      condition: in.type == "payment_intent.succeeded"

  - id: known
    type: branch
    params:
      condition: in.data.object.customer

  - id: lookup
    type: http
    retry: { attempts: 3 }
    params:
      url: https://api.stripe.com/v1/customers/{{in.data.object.customer}}
      headers: { Authorization: "Bearer {{secret.STRIPE_KEY}}" }
      failOnStatus: true

  # Amounts are in cents, except in currencies that have none. To Slack, `<` would open a link or a mention.
  - id: facts
    type: transform
    params:
      expression: |
        {
          who: replace(replace(nodes.lookup.body.name || nodes.lookup.body.email || "A guest", "&", "&amp;"), "<", "&lt;"),
          amount: contains("bif clp djf gnf jpy kmf krw mga pyg rwf vnd vuv xaf xof xpf", trigger.data.object.currency)
            ? trigger.data.object.amount_received
            : fixed(trigger.data.object.amount_received / 100, 2),
          currency: upper(trigger.data.object.currency),
          date: formatDate(trigger.created, "%-d %B %Y", "Europe/Berlin"),
        }

  - id: announce
    type: http
    retry: { attempts: 3 }
    params:
      method: POST
      url: "{{secret.SLACK_WEBHOOK_URL}}"
      json: { text: "{{in.who}} paid {{in.amount}} {{in.currency}} on {{in.date}}" }
      failOnStatus: true

edges:
  - { source: stripe, target: paid }
  - { source: paid, sourceHandle: "true", target: known }
  - { source: known, sourceHandle: "true", target: lookup }
  - { source: known, sourceHandle: "false", target: facts }
  - { source: lookup, target: facts }
  - { source: facts, target: announce }
