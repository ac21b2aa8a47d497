# ansible_failed_task has every keyword, with Ansible's defaults.
- hosts: a
  gather_facts: false
  tasks:
    - block:
        - name: "Step {{ 1 }}"
          command: "false {{ 1 }}"
          when: 1 == 1
          register: outcome
          notify: "{{ 'Reload' }}"
          vars: {depth: "{{ 2 }}"}
          tags: [inner]
          delegate_to: "{{ 'b' }}"
          timeout: "{{ 50 }}"
          become_user: "{{ 'bob' }}"
          environment: {LEVEL: "{{ 3 }}"}
          module_defaults: {command: {chdir: /}}
      tags: outer
      rescue:
        - debug: {var: ansible_failed_task}
    - block:
        - {fail: {msg: "{{ inventory_hostname }}"}, with_items: "{{ [1] }}", loop_control: {label: shown}}
      rescue:
        - debug: {var: ansible_failed_task}
