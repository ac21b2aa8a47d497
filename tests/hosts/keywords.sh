# Who a task runs as, from the play, a role, a block and the task itself.
for name in first second third; do account $name; done
mkdir -p roles/own/tasks
echo '- {command: id -un, register: seen, failed_when: seen.stdout != expected}' | tee check.yml >roles/own/tasks/main.yml
cat >play.yml <<'END'
- hosts: all
  gather_facts: false
  user: first
  roles:
    - {role: own, expected: first}
    - {role: own, become: true, expected: root}
  tasks:
    - {block: [import_tasks: check.yml], become: true, become_user: second, vars: {expected: second}}
    - {import_tasks: check.yml, connection: local, vars: {expected: root}}
    - command: id -un
      become: true
      become_user: "{{ item }}"
      loop: [second, third]
      register: seen
      failed_when: seen.stdout != item
- hosts: all
  gather_facts: false
  remote_user: root
  become: true
  become_method: su
  become_user: third
  tasks:
    - {import_tasks: check.yml, vars: {expected: third}}
    - {command: printenv SUDO_USER, become_method: sudo}
END
again 0
