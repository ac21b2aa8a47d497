- hosts: all
  gather_facts: false
  tasks:
    - include_role: {name: "{{ 5 if inventory_hostname == 'a' else [] }}"}
    - debug: {msg: after}
