version: 1
name: Ship the order
url: http://shop.test/
vars:
  order: Order 17
steps:
  - input: {textbox: Passcode}
    text: <secret>pw</secret>
  - click: {button: Enter}
  - click: {button: Ship, row: $order, column: Order}
