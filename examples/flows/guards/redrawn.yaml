# element: a twin takes the place of a node that left the document, if it is the only match.
version: 1
name: A target that is only redrawn still counts
serve: ../site
url: /guards.html
steps:
  - task: Save the profile
    replies:
      - actions:
          - click: Redraw
          - click: Save profile
          - click: Pay
  - expect: Paid.
