# A paid agent that uses a model. In preview it is free, gives placeholders and needs no set-up. To sell it:
#   1. add a model to hawker.toml (docs/models.md) and set HAWKER_FACILITATOR_URL;
#   2. put your own address in `payoutAddress`, and remove `mode`.
# `hawker check` then shows the most that a run can cost you. Keep the price above that.
id: triage-ticket
name: Triage a support ticket
description: Chooses the team for a ticket, picks out its order and product, and drafts a first reply.
launch:
  public: true
  mode: preview
  priceUsdc: 0.05
  payoutAddress: "0x1111111111111111111111111111111111111111"
  capabilities: [ticket_triage]

nodes:
  - id: ticket
    type: input
    params:
      schema:
        type: object
        required: [text]
        properties:
          text: { type: string, minLength: 1 }
      example: { text: I was charged twice for the tea pot in order 1042. }

  - id: team
    type: ai.classify
    params:
      labels: [billing, shipping, product, other]
      instruction: Choose the team that should answer this ticket. Refunds go to billing.
      input: "{{trigger.text}}"
      maxPromptBytes: 4000
      truncate: true

  - id: facts
    type: ai.extract
    params:
      fields:
        order: The order number, as text
        product: The product that the ticket is about
      input: "{{trigger.text}}"
      maxPromptBytes: 4000
      truncate: true

  - id: draft
    type: llm
    params:
      system: >-
        Write a first reply to this support ticket, in its language and in at most three sentences.
        Say that the {{nodes.team.label}} team will follow up. Promise nothing else.
      prompt: "{{trigger.text}}"
      maxPromptBytes: 4000
      truncate: true

  - id: triage
    type: transform
    params:
      expression: "merge({ team: nodes.team.label, reply: in }, nodes.facts)"

  - id: reply
    type: output
