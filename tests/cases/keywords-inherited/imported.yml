- hosts: b,c
  gather_facts: false
  run_once: true
  tasks:
    - debug: {var: passed}
- hosts: b
  gather_facts: false
  strategy: free
  tasks:
    - debug: {msg: free}
