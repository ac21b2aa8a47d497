- hosts: a
  gather_facts: false
  tasks:
    - {debug: , changed_when: true, notify: guarded}
  handlers:
    - {name: guarded, include_tasks: guarded.yml}
