- hosts: a
  gather_facts: false
  tasks:
    - {debug: {msg: a number}, tags: [1]}
    - {debug: {msg: text}, tags: ["1"]}
