# A public agent that needs no network and no set-up. It counts in cents, so that nothing is lost to rounding.
id: quote
name: Quote an order
description: Totals order lines, takes off a volume discount and adds tax.
launch:
  public: true
  capabilities: [order_quote]

nodes:
  - id: order
    type: input
    params:
      schema:
        type: object
        required: [lines]
        properties:
          lines:
            type: array
            minItems: 1
            maxItems: 1000
            items:
              type: object
              required: [quantity, price]
              properties:
                sku: { type: string }
                quantity: { type: integer, minimum: 1 }
                price: { type: number, minimum: 0 }
          taxPercent: { type: number, minimum: 0, maximum: 100 }
      example:
        lines:
          - { sku: tea, quantity: 12, price: 7.5 }
          - { sku: pot, quantity: 1, price: 24.99 }
        taxPercent: 20

  - id: subtotal
    type: transform
    params:
      expression: sum(map(in.lines, line => round(line.quantity * line.price * 100)))

  # 10% off from 500, and 5% off from 100.
  - id: discount
    type: transform
    params:
      expression: "round(in * (in >= 50000 ? 10 : in >= 10000 ? 5 : 0) / 100)"

  - id: tax
    type: transform
    params:
      expression: round((nodes.subtotal - nodes.discount) * default(trigger.taxPercent, 0) / 100)

  - id: quote
    type: transform
    params:
      expression: |
        {
          subtotal: fixed(nodes.subtotal / 100, 2),
          discount: fixed(nodes.discount / 100, 2),
          tax: fixed(nodes.tax / 100, 2),
          total: fixed((nodes.subtotal - nodes.discount + nodes.tax) / 100, 2)
        }

  - id: reply
    type: output
