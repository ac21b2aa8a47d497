# A looped include whose items differ on each of `size` hosts.
- hosts: all
  gather_facts: false
  tasks:
    - ansible.builtin.include_tasks: included.yml
      loop: ["{{ inventory_hostname }}-data", "{{ inventory_hostname }}-logs"]
