# error: the action before it failed.
version: 1
name: Nothing runs after an action that failed
serve: ../site
url: /guards.html
steps:
  - task: Pay in pounds
    replies:
      - actions:
          - select_dropdown: Currency
            text: Pound
            outcome: failed
          - click: Pay
            guard: error
  - expect: Nothing has been paid.
