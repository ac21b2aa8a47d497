# Under any_errors_fatal every host takes the rescue, but only the one that failed is in later plays.
- hosts: a,b,c
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - block:
        - {fail: , when: inventory_hostname == 'a'}
        - debug: msg=no
      rescue:
        - debug: msg="rescue {{ ansible_failed_task.action|default('-') }} {{ ansible_play_hosts }}"
      always:
        - debug: msg=always
    - debug: msg="after {{ ansible_play_hosts }}"
- hosts: a,b,c
  gather_facts: false
  tasks:
    - debug: msg=three
