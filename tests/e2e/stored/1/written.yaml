version: 1
name: Every kind of step
url: http://shop.test/orders
timeout: 30s
vars: {order: Order 17}
steps:
  - stub: GET /stock
    status: 200
    headers: {Cache-Control: no-store}
    body: In stock
  - click: Accept cookies
    optional: true
    timeout: 0s
  - for_each: {role: row, within: Orders}
    as: line
    steps:
      - capture: {text: {matches: '^\d+ kg$'}, row: $line}
        pattern: '(\d+)'
        as: weight
  - if: {element: {button: Ship}, count: 2}
    then:
      - ask: Which carrier?
        as: carrier
    else:
      - expect: Never
  - input: {label: Carrier}
    text: $carrier
  - click: {button: Ship, row: [$order, 5 kg], column: Order}
  - click: {role: link, name: Receipt, css: a, nth: 1, of: 1}
    download: receipt.csv
  - expect: {download: receipt.csv, text: total}
  - navigate: /stock
  - expect: {not: {request: POST /stock}}
  - task: Read the stock
    replies:
      - told: In stock
        actions:
          - done: There is some.
    as: answer
