# What a task adds to the files that a login reads is seen by the next task. Every expectation here holds for Ansible too.
account pat -s /bin/bash
account other -s /bin/bash
echo '[ -f ~/.extra ] && . ~/.extra' >/home/pat/.bashrc
for ssh_args in '-o LogLevel=ERROR' '-o LogLevel=ERROR -o ControlMaster=auto -o ControlPersist=20s'; do
  ANSIBLE_SSH_ARGS=$ssh_args play 0 -u pat -e word=$RANDOM <<'END'
- lineinfile: {path: ~/.bashrc, line: "export DIRECT={{ word }}"}
- {command: printenv DIRECT, register: seen, failed_when: seen.stdout != word}
- copy: {dest: ~/.extra, content: "export SOURCED={{ word }}\n"}
- {command: printenv SOURCED, register: seen, failed_when: seen.stdout != word}
- {shell: 'echo "$COUNT"; echo export COUNT={{ item }} >>~/.extra', loop: [1, 2, 3, 4], register: seen}
- assert: {that: "seen.results | map(attribute='stdout') | list == ['', '1', '2', '3']"}
END
done
[[ $(grep -c COUNT /home/pat/.extra) == 4 ]]

play 0 -u pat -b <<'END'
- {ping: , become_flags: -i}
- lineinfile: {path: /etc/profile, line: export EVERYONE=yes}
- {command: printenv EVERYONE, become_flags: -i}
- {command: printenv EVERYONE, register: seen, failed_when: seen.rc != 1}
- become_user: other
  become_flags: -i
  block:
    - file: {path: ~/bin, state: directory}
    - {command: printenv PATH, register: seen, failed_when: "'/home/other/bin' not in seen.stdout"}
END

# A shared connection keeps the groups that it logged in with. Without one, each task logs in anew.
play 0 -u other <<'END'
- {user: {name: other, groups: adm}, become: true}
- {command: id -Gn, register: own, failed_when: "'adm' not in own.stdout.split()"}
END
unset ANSIBLE_SSH_ARGS
play 0 -u other <<'END'
- {user: {name: other, groups: games}, become: true}
- {command: id -Gn, register: own, failed_when: "'games' in own.stdout.split()"}
END
