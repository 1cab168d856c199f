# static: navigate, search, go_back, switch and evaluate end a sequence.
version: 1
name: Nothing runs after an action that ends a sequence
serve: ../site
url: /guards.html
steps:
  - task: Pay the bill
    replies:
      - actions:
          - evaluate: 1 + 1
          - click: Pay
            guard: static
      - told: {matches: "(?i)skipped"}
        actions:
          - navigate: /guards.html
          - click: Pay
            guard: static
  - expect: Nothing has been paid.
