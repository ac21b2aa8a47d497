# A list that grows by one entry for each of `size` items.
- hosts: all
  gather_facts: false
  tasks:
    - ansible.builtin.set_fact:
        names: "{{ names | default([]) + ['name' ~ item] }}"
      loop: "{{ range(size) | list }}"
