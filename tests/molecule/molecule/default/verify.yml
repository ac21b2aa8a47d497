---
- name: Verify
  hosts: all
  gather_facts: false
  tasks:
    - name: Check the greeting, and that Churten is the engine
      ansible.builtin.assert:
        that:
          - lookup('ansible.builtin.file', greeting_path) == 'hello'
          - "'churten version' in lookup('ansible.builtin.pipe', 'ansible-playbook --version')"
