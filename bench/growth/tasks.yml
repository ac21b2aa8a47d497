# The task is repeated `size` times, each with a variable of its own.
- hosts: all
  gather_facts: false
  tasks:
    - name: Task NUMBER
      ansible.builtin.set_fact: {value_NUMBER: "{{ inventory_hostname }}-NUMBER"}
