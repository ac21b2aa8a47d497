- name: t9
  debug: {msg: '{{ ansible_play_hosts | join }}'}
