- block:
    - debug: {msg: body}
  always:
    - debug: {msg: always}
- block:
    - fail:
  rescue:
    - debug: {msg: rescue}
