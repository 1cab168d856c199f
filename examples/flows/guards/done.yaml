# done: a `done` that is not alone is skipped, and the others run.
version: 1
name: The model cannot finish before it has seen the result
serve: ../site
url: /guards.html
steps:
  - task: Pay the bill
    replies:
      - actions:
          - done: It is paid.
            guard: done
          - click: Pay
      - told: Paid.
        actions:
          - done: Now it is paid.
    as: answer
  - expect: {that: $answer, is: Now it is paid.}
