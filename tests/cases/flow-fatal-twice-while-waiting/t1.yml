- name: t2
  fail: {}
  when: inventory_hostname in ['h1']
- name: t3
  debug: {msg: n}
  changed_when: inventory_hostname in ['h1']
  notify: bad
- {name: t4, meta: flush_handlers}
