# A subflow: it has no `launch` block, so only other flows run it. It posts {"text": …} to the URL in a secret:
#   hawker secrets set CHAT_WEBHOOK_URL --host chat.example.com
id: post-message
name: Post a chat message
description: Posts a line of text to a chat channel's incoming webhook.

nodes:
  - id: message
    type: input
    params:
      schema:
        type: object
        required: [text]
        properties:
          text: { type: string }
      example: { text: Hello from Hawker }

  - id: post
    type: http
    retry: { attempts: 3, backoffMs: 500 }
    params:
      method: POST
      url: "{{secret.CHAT_WEBHOOK_URL}}"
      json: { text: "{{in.text}}" }
      failOnStatus: true

  - id: status
    type: transform
    params:
      expression: in.status

  - id: reply
    type: output
