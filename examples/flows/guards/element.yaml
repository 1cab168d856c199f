# element: the target means something else, or is disabled, gone or covered.
version: 1
name: Nothing runs on a target that has changed
serve: ../site
url: /guards.html
steps:
  - task: Save the profile
    replies:
      - actions:
          - click: Advanced
          - click: Save profile
            guard: element
      - actions:
          - navigate: /guards.html
      - actions:
          - click: Lock
          - click: Save profile
            guard: element
      - actions:
          - navigate: /guards.html
      - actions:
          - click: Hide
          - click: Save profile
            guard: element
      - actions:
          - navigate: /guards.html
      - actions:
          - click: Details
          - click: Pay
            guard: element
  - expect: Nothing has been paid.
