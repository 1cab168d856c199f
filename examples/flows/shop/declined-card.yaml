version: 1
name: A declined card is explained
serve: ../site
login: login.yaml
steps:
  - stub: POST /api/pay
    status: 402
    body: '{"error": "the card was declined"}'
  - expect: {element: {button: Pay}, enabled: false}
  - click: {button: Add, row: Sencha}
  - expect: {not: {request: POST /api/pay}}
  - click: Pay
  - expect: "Not paid: the card was declined"
  - expect: {request: POST /api/pay, count: 1}
