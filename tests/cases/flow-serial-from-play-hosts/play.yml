- name: "{{ ansible_play_hosts | join('+') }}"
  hosts: a,b,c
  serial: "{{ ansible_play_hosts_all | length - 1 }}"
  gather_facts: false
  tasks:
    - {debug: {var: ansible_play_batch}, run_once: true}
