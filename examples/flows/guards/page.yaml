# page: the URL, the document or the tab changed, or a dialog opened.
version: 1
name: Nothing runs on a page that the model has not seen
serve: ../site
url: /guards.html
steps:
  - task: Pay the bill
    replies:
      - actions:
          - click: Next
          - click: Pay
            guard: page
      - actions:
          - click: Refresh
          - click: Pay
            guard: page
      - actions:
          - click: Close account
          - click: Pay
            guard: page
      - actions:
          - dialog: {accept: false}
      - actions:
          - click: Help
          - click: Pay
            guard: page
  - switch: Guards
  - expect: Nothing has been paid.
