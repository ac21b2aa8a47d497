# A meta action is never templated, and a wrong one ends the run only when it is reached.
- hosts: all
  gather_facts: false
  tasks:
    - {meta: nonsense, tags: never}
    - debug: {msg: before}
    - {meta: "{{ 'noop' }}", when: false}
    - debug: {msg: after}
