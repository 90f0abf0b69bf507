flow: stripe-to-slack
cases:
  - name: a known customer is announced
    input: &payment
      type: payment_intent.succeeded
      created: 1893456000
      data: { object: { customer: cus_1, amount_received: 1990, currency: usd } }
    mocks:
      lookup: { result: { status: 200, body: { name: Acme } } }
      announce: &ok { result: { status: 200, body: ok } }
    expect:
      requests:
        lookup: { url: "https://api.stripe.com/v1/customers/cus_1" }
        announce: { json: { text: Acme paid 19.90 USD on 1 January 2030 } }

  - name: a guest is not looked up, and yen have no cents
    input:
      type: payment_intent.succeeded
      created: 1893456000
      data: { object: { customer: null, amount_received: 500, currency: jpy } }
    mocks: { announce: *ok }
    expect:
      requests:
        announce: { json: { text: A guest paid 500 JPY on 1 January 2030 } }

  - name: dinars have thousandths
    input:
      type: payment_intent.succeeded
      created: 1893456000
      data: { object: { customer: null, amount_received: 5120, currency: kwd } }
    mocks: { announce: *ok }
    expect:
      requests:
        announce: { json: { text: A guest paid 5.120 KWD on 1 January 2030 } }

  - name: other events are ignored
    input: { type: charge.refunded }
    expect:
      requests: { announce: [] }

  - name: a busy Stripe is asked again
    input: *payment
    mocks:
      lookup:
        - result: { status: 429 }
        - result: { status: 200, body: { name: "<!channel> & Co" } }
      announce: *ok
    expect:
      requests:
        announce: { json: { text: "&lt;!channel> &amp; Co paid 19.90 USD on 1 January 2030" } }

  - name: a wrong key fails the run
    input: *payment
    mocks:
      lookup: { result: { status: 401 } }
    expect:
      error: { nodeId: lookup, code: http_status }
