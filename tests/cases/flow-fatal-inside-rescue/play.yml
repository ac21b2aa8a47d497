# Hosts that had passed a block are failed at its last task.
- hosts: all
  gather_facts: false
  tasks:
    - block:
        - {fail: {}, when: inventory_hostname == 'a'}
      rescue:
        - debug: {msg: in rescue}
        - {fail: {}, when: inventory_hostname == 'a', any_errors_fatal: true}
        - debug: {msg: rescued}
      always:
        - debug: {msg: in always}
    - debug: {msg: after}
- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: next play}
