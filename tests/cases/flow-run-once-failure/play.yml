# Only the host that ran the task enters its block's next section.
- hosts: a,b
  gather_facts: false
  tasks:
    - block:
        - block:
            - {fail: , run_once: true}
          rescue:
            - debug: {msg: inner rescue}
          always:
            - debug: {msg: inner always}
      rescue:
        - debug: {msg: outer rescue}
    - block:
        - block:
            - {fail: , run_once: true}
          always:
            - debug: {msg: lone always}
      rescue:
        - debug: {msg: outer rescue}
    - block:
        - import_tasks: once.yml
      rescue:
        - debug: {msg: rescue of an import}
    - block:
        - {add_host: {name: extra}, failed_when: true}
      rescue:
        - debug: {msg: rescue of add_host}

# A rescue within an always does not bring back a host that had failed before it.
- hosts: c,d
  gather_facts: false
  tasks:
    - block:
        - {fail: , when: inventory_hostname == 'c'}
      always:
        - block:
            - fail:
          rescue:
            - debug: {var: ansible_play_hosts}
