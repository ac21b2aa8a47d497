---
- name: Write the greeting
  ansible.builtin.copy:
    content: "hello\n"
    dest: "{{ greeting_path }}"
    mode: "0644"
