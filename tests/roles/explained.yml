# The differences that docs/roles.md explains. The key is a scenario of the full pass, or REPOSITORY:SUBJECT of the cheap pass.
# A difference counts as explained only if each of the lines that `tools/roles` would print for it matches one of the patterns.

# Each engine reports another of the role's two faults.
criecm/ansible-roles:netmagis:
  - ^exit 1 under the reference, 4 under Churten$
  - The role 'criecm\.common' was not found
  - 'conflicting action statements: copy, file$'

# These name an unknown filter that is never applied, or hold a random password.
sovereign/sovereign:roles/ircbouncer:
  - ^usr_lib_znc_configs_znc\.conf\.j2 fails only under the reference$
sovereign/sovereign:roles/mailserver:
  - ^mailserver\.sql\.j2 fails only under the reference$
  - '^etc_postfix_\w+sql-virtual-[\w-]+\.cf\.j2: [-+]b.password = '
  - '^etc_dovecot_dovecot-sql\.conf\.ext\.j2: [-+]b.connect = .* password='
sovereign/sovereign:roles/readlater:
  - "^var_www_wallabag_inc_poche_config\\.inc\\.php\\.j2: [-+]b.define \\('(SALT|STORAGE_PASSWORD)'"

# These write the time into a file. Whether the task changes anything depends on whether the second has passed.
adriagalin.motd:
  - '\[adriagalin\.motd : Add motd\] ([-+]Last ansible run: |(ok|changed): )'
  - '^[-+](again|check): roles : ok=5 changed=[01] unreachable=0 failed=0 skipped=8 rescued=0 ignored=0$'
  - '^[-+]\w{40}  /etc/motd$'
ansible-lockdown.debian12_cis:
  - '\] [-+]Benchmark_run_date = '
  - '^[-+]\w{40}  /etc/ansible/facts\.d/compliance_facts\.fact$'
devsec.ssh_hardening:
  - '^[-+]\w{40}  /etc/pam\.d/sshd$'

# Ansible's callback fails where Churten prints these lines.
ontic.account:
  - '^\+\w+: TASK \[ontic\.account : Account \| Configure present sudo (groups|users)\.\] skipping: '
