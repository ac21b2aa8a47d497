- hosts: server:rocky:container:router
  gather_subset: [min]
  tasks:
    - debug: {msg: "{{ ansible_net_system if 'network' in group_names else ansible_distribution ~ ' ' ~ ansible_pkg_mgr }}"}
    - when: inventory_hostname == 'rocky'
      block:
        - yum_repository: {name: local, description: Local, baseurl: file:///srv/rpms, gpgcheck: false}
        - package: {name: tiny, disable_gpg_check: true}
    - cisco.ios.ios_config: {lines: [ip route 192.0.2.0/24 blackhole]}
      when: inventory_hostname == 'router'
    - copy: {content: "{{ hostvars.router.ansible_net_system }}\n", dest: "/srv/{{ inventory_hostname }}.note"}
      when: inventory_hostname != 'router'
      notify: count
  handlers:
    - name: count
      shell: echo changed >>/srv/{{ inventory_hostname }}.count
