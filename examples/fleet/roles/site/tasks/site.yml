- name: Configure the site
  ansible.builtin.template:
    src: site.conf.j2
    dest: "{{ host_root }}/conf/{{ site }}.conf"
    mode: "0644"
  notify: Reload the server

- name: Write its pages
  ansible.builtin.copy:
    content: "<h1>{{ site | title }}: {{ item }}</h1>\n"
    dest: "{{ host_root }}/www/{{ site }}-{{ item }}.html"
    mode: "0644"
  loop: "{{ ['index'] + catalogue[site].pages }}"
  loop_control:
    label: "{{ site }}/{{ item }}"
