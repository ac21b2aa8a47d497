# One loop of `size` items, each a request to the host.
- hosts: all
  gather_facts: false
  tasks:
    - ansible.builtin.ping: {data: "{{ item }}"}
      loop: "{{ range(size) | list }}"
      register: answers
