- name: t2
  fail: {}
  when: inventory_hostname in ['h3']
