- hosts: server
  gather_facts: false
  vars: {ansible_pwsh_interpreter: "{{ lookup('env', 'HOST_PACKAGES') }}/powershell/bin/pwsh"}
  environment: {DOTNET_ROOT: "{{ lookup('env', 'HOST_PACKAGES') }}/powershell/lib/dotnet"}
  tasks:
    - {ansible.windows.win_ping: {data: grün}, register: answer}
    - debug: {msg: "{{ answer.ping }}"}
    - ansible.windows.win_powershell:
        script: |
          param($Text)
          Set-Content -Path /srv/heard/written -Value $Text
          $Ansible.Result = 6 * 7
        parameters: {Text: "{{ answer.ping }}"}
      register: answer
    - debug: {msg: "{{ answer.result }}"}
    - {ansible.windows.win_ping: {data: crash}, ignore_errors: true}
