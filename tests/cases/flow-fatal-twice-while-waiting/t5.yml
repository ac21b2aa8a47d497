- name: t6
  fail: {}
  when: inventory_hostname in ['h3']
