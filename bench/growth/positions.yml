# Each host asks for its own place in a group.
- hosts: all
  gather_facts: false
  tasks:
    - ansible.builtin.set_fact:
        position: "{{ groups['all'].index(inventory_hostname) }}"
