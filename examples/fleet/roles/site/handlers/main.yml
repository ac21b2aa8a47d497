- name: Reload the server
  ansible.builtin.shell: cat conf/*.conf > running.conf
  args:
    chdir: "{{ host_root }}"
