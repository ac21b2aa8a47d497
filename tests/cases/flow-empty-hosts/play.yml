- hosts: a
  gather_facts: false
  tasks: [debug: ]
- hosts: "{{ target | default('') }}"
  gather_facts: false
  tasks: [debug: ]
