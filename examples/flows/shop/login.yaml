version: 1
url: /
vars:
  email: tester-$run_id@shop.example
steps:
  - if: {element: {button: Log in}}
    then:
      - input: Email
        text: $email
      - click: {button: Log in}
  - expect: {element: {heading: Tea shop}}
