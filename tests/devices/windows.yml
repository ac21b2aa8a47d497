- hosts: server:windows
  tasks:
    - debug: {msg: "{{ ansible_facts.system }} {{ ansible_facts.hostname if 'windows' in group_names else '' }}"}
    - when: "'windows' in group_names"
      block:
        - win_ping:
        - ansible.windows.win_shell: Get-Item "C:\Program Files" chdir=C:\Users
          environment: {COLOUR: "{{ 'grün' }}"}
          become: true
          become_method: runas
          become_user: Operator
          vars: {ansible_become_password: another}
        - ansible.windows.win_copy: {content: "{{ inventory_hostname }}", dest: 'C:\Data\name.txt'}
        - ansible.windows.win_template: {src: note.j2, dest: 'C:\Data\note.txt'}
        - {ansible.windows.win_file: {path: 'C:\{{ item }}', state: directory}, loop: [one, two], check_mode: true, diff: true}
        - raw: hostname
        - {ansible.windows.win_command: whoami, async: 30, poll: 1}
        - ansible.windows.win_reboot: {pre_reboot_delay: 0}
