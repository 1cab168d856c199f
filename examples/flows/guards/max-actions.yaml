# max_actions: the queue is longer than --max-actions.
version: 1
name: A step runs no more actions than it may
serve: ../site
url: /guards.html
options:
  max-actions: 1
steps:
  - task: Pay the bill
    replies:
      - actions:
          - click: Redraw
          - click: Pay
            guard: max_actions
  - expect: Nothing has been paid.
