version: 1
steps:
  - input: Item
    text: $item
  - click: Order
  - capture: {role: heading}
    as: receipt
