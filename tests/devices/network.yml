- hosts: server:network
  gather_facts: false
  tasks:
    - gather_facts:
      when: inventory_hostname in ['server', 'router']
    - debug: {msg: "{{ ansible_facts.net_api }} {{ ansible_facts.net_system }}"}
      when: inventory_hostname == 'router'

    - copy: {content: "{{ hostvars.router.ansible_net_system }}\n", dest: /srv/heard/server}
      when: inventory_hostname == 'server'

    - when: inventory_hostname == 'router'
      block:
        - cisco.ios.ios_config: {parents: interface lo, lines: [description set by the play]}
        - cisco.ios.ios_config: {lines: ["ip route {{ item }} blackhole"]}
          loop: [192.0.2.0/24, 198.51.100.0/24]
        - {cisco.ios.ios_config: {lines: [ip route 203.0.113.0/24 blackhole]}, check_mode: true}
        - {cisco.ios.ios_command: {commands: [show version], wait_for: "result[0] contains absent", retries: 0}, register: refused, ignore_errors: true}
        - debug: {msg: "{{ refused.msg }}"}
        - {cisco.ios.ios_command: {commands: [show running-config]}, register: shown}
        # A module that is not for devices runs on the controller.
        - copy: {content: "{{ shown.stdout[0] }}\n", dest: /srv/heard/backup}

    - when: inventory_hostname == 'switch'
      block:
        - ansible.netcommon.netconf_config:
            content: |
              <config xmlns="urn:ietf:params:xml:ns:netconf:base:1.0">
                <system xmlns="urn:ietf:params:xml:ns:yang:ietf-system"><location>cellar</location></system>
              </config>
        - {ansible.netcommon.netconf_get: {source: running}, register: shown}
        - debug: {msg: "{{ shown.stdout | regex_search('<location>.*</location>') }}"}

    - when: inventory_hostname == 'firewall'
      block:
        - ansible.netcommon.restconf_config: {path: /data/system, method: put, content: '{"location": "attic"}'}
        - {ansible.netcommon.restconf_get: {path: /data/system}, register: shown}
        - debug: {msg: "{{ shown.response.location }}"}

- name: A new play logs in again, and so does a task after a reset
  hosts: router
  gather_facts: false
  tasks:
    - ansible.netcommon.cli_command: {command: show version}
    - meta: reset_connection
    - ansible.netcommon.cli_command: {command: show version}
