version: 1
name: Each tea adds to the total
serve: ../site
login: login.yaml
steps:
  - for_each: {role: row, within: Teas}
    as: tea
    steps:
      - capture: {label: Total}
        as: before
      - click: {button: Add, row: $tea}
      - expect: {element: {label: Total}, text: {above: $before}}
  - expect: {element: {label: Total}, text: €20.75}
  - click: Price list
    download: prices.csv
  - expect: {download: prices.csv, text: "Assam,4.50"}
