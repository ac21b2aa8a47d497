- name: Lay out the web servers
  hosts: web
  gather_facts: false
  roles:
    - site

- name: Put a balancer in front of them
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Write its configuration from every server's variables
      ansible.builtin.template:
        src: balancer.conf.j2
        dest: "{{ scratch }}/balancer.conf"
        mode: "0644"
      register: balancer

    - name: Show where to look
      ansible.builtin.debug:
        msg: "{{ 'Wrote' if balancer is changed else 'Nothing had to change in' }} {{ scratch }}"
