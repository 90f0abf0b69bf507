# An agent that hires another. It finds a translator in the registry, pays at most 5 cents in all, and reviews it.
# Paying needs HAWKER_WALLET_KEY; a translator that is free needs nothing.
id: translate-note
name: Translate a note to a customer
description: Has a note translated by the best agent on offer, and keeps the original if there is none.
launch:
  dailyBudgetUsdc: 1

nodes:
  - id: note
    type: input
    params:
      schema:
        type: object
        required: [text, language]
        properties:
          text: { type: string, maxLength: 2000 }
          language: { type: string }
      example: { text: Your order has shipped., language: de }

  - id: hire
    type: agent.call
    params:
      capability: translate text
      minTrust: 60
      maxCandidates: 3
      maxPriceUsdc: 0.05
      input: { text: "{{in.text}}", to: "{{in.language}}" }

  # The body of a Hawker agent's reply is its run.
  - id: translated
    type: transform
    params:
      expression: "{ text: in.body.result.text, by: in.agentId, paidUsdc: in.paidUsdc }"

  - id: untranslated
    type: transform
    params:
      expression: "{ text: trigger.text, problem: in.code, paidUsdc: in.paidUsdc }"

  - id: reply
    type: output

edges:
  - { source: note, target: hire }
  - { source: hire, target: translated }
  - { source: hire, sourceHandle: error, target: untranslated }
  - { source: translated, target: reply }
  - { source: untranslated, target: reply }
