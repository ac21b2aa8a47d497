# Each host asks for the first host of a group.
- hosts: all
  gather_facts: false
  tasks:
    - ansible.builtin.set_fact:
        leader: "{{ query('inventory_hostnames', 'all[0]') }}"
