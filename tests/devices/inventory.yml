linux:
  hosts:
    server: {ansible_host: 127.0.0.1, ansible_user: root, ansible_python_interpreter: /usr/bin/python3}

others:
  vars: {ansible_python_interpreter: /usr/bin/python3}
  hosts:
    rocky: {ansible_host: 127.0.0.1, ansible_user: root, ansible_port: 2200}
    # The plugin cannot mount a container that was started from a plain folder.
    container: {ansible_connection: containers.podman.podman, ansible_podman_mount_detection: false}

network:
  vars: {ansible_host: 127.0.0.1, ansible_password: opensesame}
  hosts:
    router: {ansible_connection: ansible.netcommon.network_cli, ansible_network_os: cisco.ios.ios, ansible_user: router}
    switch: {ansible_connection: netconf, ansible_network_os: ansible.netcommon.default, ansible_user: switch, ansible_port: 830}
    firewall: {ansible_connection: httpapi, ansible_network_os: ansible.netcommon.restconf, ansible_user: admin, ansible_httpapi_port: 8080}

windows:
  vars: {ansible_host: 127.0.0.1, ansible_user: Administrator, ansible_password: opensesame}
  hosts:
    over_winrm: {ansible_connection: winrm, ansible_port: 5985, ansible_winrm_transport: basic}
    over_psrp: {ansible_connection: psrp, ansible_port: 5985, ansible_psrp_auth: basic, ansible_psrp_message_encryption: never}
    over_ssh: {ansible_port: 2222, ansible_user: over_ssh, ansible_password: null, ansible_shell_type: powershell}
    over_ssh_cmd: {ansible_port: 2222, ansible_user: over_ssh_cmd, ansible_password: null, ansible_shell_type: cmd}
