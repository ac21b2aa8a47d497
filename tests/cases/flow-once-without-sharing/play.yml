- hosts: a,b
  gather_facts: false
  tasks:
    - {add_host: {name: extra}, register: added}
    - {add_host: {name: extra}, register: shared, run_once: true}
    - debug: {msg: "{{ added is defined }} {{ shared is defined }}"}
