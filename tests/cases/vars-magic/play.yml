# The variables that the engine provides.
- hosts: all
  gather_facts: false
  serial: 1
  roles: [outer]
  tasks:
    - debug:
        msg:
          run: "{{ [ansible_check_mode, ansible_verbosity, ansible_run_tags, ansible_limit, ansible_version.full] }}"
          files: "{{ [playbook_dir, inventory_dir, ansible_inventory_sources] }}"
          host: "{{ [inventory_hostname, inventory_hostname_short, group_names, groups.web, hostvars.b.ansible_host] }}"
          play: "{{ [ansible_play_hosts_all, ansible_play_hosts, ansible_play_batch, play_hosts] }}"
          link: "{{ [ansible_connection, ansible_host, ansible_ssh_host, ansible_remote_tmp | default('-')] }}"
          login: "{{ [ansible_user, ansible_ssh_user, ansible_port, ansible_ssh_port] | map('default', '-') }}"
          keys: "{{ [ansible_ssh_private_key_file | default('-'), ansible_become_pass is defined] }}"
          python: "{{ [ansible_playbook_python is abs, ansible_python_interpreter is defined] }}"
          managed: "{{ lookup('template', 'managed.j2') }} {{ vars.inventory_hostname }}"
    - block: [{name: doomed, fail: {msg: reason}}]
      rescue: [debug: {msg: "{{ ansible_failed_task.name }} {{ ansible_failed_result.msg }}"}]
