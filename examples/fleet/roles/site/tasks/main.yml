- name: Make the folders
  ansible.builtin.file:
    path: "{{ host_root }}/{{ item }}"
    state: directory
    mode: "0755"
  loop: [conf, www]

- name: Set the limits
  ansible.builtin.lineinfile:
    path: "{{ host_root }}/conf/limits.conf"
    regexp: "^{{ item.key }} "
    line: "{{ item.key }} {{ item.value }}"
    create: true
    mode: "0644"
  loop: "{{ site_limits | dict2items }}"
  loop_control:
    label: "{{ item.key }}"
  notify: Reload the server

# The hosts have different sites, and still go through the file together.
- name: Set up each site
  ansible.builtin.include_tasks: site.yml
  loop: "{{ sites }}"
  loop_control:
    loop_var: site
