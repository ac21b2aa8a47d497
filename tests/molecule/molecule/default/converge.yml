---
- name: Converge
  hosts: all
  roles:
    - greeting
