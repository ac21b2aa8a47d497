# A mapping that grows by one entry for each of `size` items.
- hosts: all
  gather_facts: false
  tasks:
    - ansible.builtin.set_fact:
        sizes: "{{ sizes | default({}) | combine({'name' ~ item: item}) }}"
      loop: "{{ range(size) | list }}"
