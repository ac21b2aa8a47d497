# The scenarios of the full pass (docs/roles.md). The key is the name under which the role is applied.
#   repository     OWNER/NAME on GitHub
#   folder         the role's folder, if it is not the repository's root
#   vars_of_play   a test playbook of the repository, whose variables are used
#   vars_files     files of the repository with more variables
#   vars           our own variables, which beat those
#   packages       what the host needs beforehand
#   tags           the part of the role to run
#   sandbox        applies the role inside tools/sandbox, if it needs neither a new package nor systemd
#                  (turn its backups off, because the reference cannot copy a file's attributes there)
# The engines run on this machine, so read a role for tasks and lookups that act on the controller before you add it.

linux-system-roles.journald:
  repository: linux-system-roles/journald
  vars_of_play: tests/tests_example.yml
ipr-cnrs.nftables:
  repository: ipr-cnrs/nftables
  vars_of_play: molecule/default/converge.yml
oefenweb.dnsmasq:
  repository: Oefenweb/ansible-dnsmasq
  vars_files: [tests/vars/main.yml]
geerlingguy.redis:
  repository: geerlingguy/ansible-role-redis
weareinteractive.sudo:
  repository: weareinteractive/ansible-sudo
  sandbox: true
  vars_of_play: tests/main.yml
  # The purge would take away the test host's own sudo rule.
  vars: {purge_other_sudoers_files: false}
singleplatform-eng.users:
  repository: singleplatform-eng/ansible-users
  vars_of_play: tests/test.yml
linux-system-roles.sudo:
  repository: linux-system-roles/sudo
  vars:
    sudo_rewrite_default_sudoers_file: false
    sudo_sudoers_files:
      - path: /etc/sudoers.d/ops
        defaults: [env_reset, {secure_path: [/usr/sbin, /usr/bin]}]
        user_specifications: [{users: ["%ops"], hosts: [ALL], operators: [root], commands: [/usr/bin/id]}]
bertvv.bind:
  repository: bertvv/ansible-role-bind
  vars_files: [molecule/default/group_vars/all.yml, molecule/default/host_vars/ns1.yml]
  # The test host has no address but its loopback, and its BIND no longer knows `dnssec-enable`.
  vars: {bind_statistics_host: 127.0.0.1, bind_dnssec_enable: false}
oefenweb.ufw:
  repository: Oefenweb/ansible-ufw
  vars_files: [tests/vars/main.yml]
  # The default rule names an interface that the test host lacks.
  vars: {ufw_logging: "off", ufw_rules: [{rule: allow, to_port: 22, protocol: tcp}]}
ansible-lockdown.debian12_cis:
  repository: ansible-lockdown/DEBIAN12-CIS
  vars_of_play: molecule/default/converge.yml
  # The audit downloads a program. The tags choose cron, the SSH server and sudo.
  vars: {setup_audit: false, run_audit: false, deb12cis_rule_5_2_4: false}
  tags: [cron, ssh, sshd, sudo]
ontic.account:
  repository: ontic/ansible-role-account
  vars_of_play: tests/test.yml
ahuffman.sudoers:
  repository: ahuffman/ansible-sudoers
  sandbox: true
  vars: {sudoers_backup: false}
stuvusit.timesyncd:
  repository: stuvusIT/systemd-timesyncd
  packages: [systemd-timesyncd, tzdata]
adriagalin.motd:
  repository: adriagalin/ansible.motd
yatesr.timezone:
  repository: yatesr/ansible-timezone
  vars_of_play: molecule/default/playbook.yml
grog.package:
  repository: GROG/ansible-role-package
  vars_of_play: tests/test.yml
cisagov.banner:
  repository: cisagov/ansible-role-banner
nickhammond.logrotate:
  repository: nickhammond/ansible-logrotate
  vars_of_play: tests/test.yml
robertdebock.cron:
  repository: robertdebock/ansible-role-cron
  vars:
    cron_jobs: [{name: report, job: ls -l, minute: "5", hour: "*/2"}, {name: own, job: id, user: test}]
buluma.logrotate:
  repository: buluma/ansible-role-logrotate
  vars_of_play: molecule/default/converge.yml
geerlingguy.mysql:
  repository: geerlingguy/ansible-role-mysql
  vars:
    mysql_databases: [{name: shop}]
    mysql_users: [{name: shop, password: not-a-secret, priv: "shop.*:ALL"}]
geerlingguy.firewall:
  repository: geerlingguy/ansible-role-firewall
  vars_of_play: molecule/default/converge.yml
hifis.unattended_upgrades:
  repository: hifis-net/ansible-role-unattended-upgrades
  folder: roles/unattended_upgrades
  vars_of_play: molecule/unattended_upgrades/converge.yml
linux-system-roles.ssh:
  repository: linux-system-roles/ssh
  sandbox: true
  vars:
    ssh_backup: false
    ssh_drop_in_name: 10-shop
    ssh: {Compression: true, Host: [{Condition: shop, Hostname: shop.test, User: deploy}]}
devsec.ssh_hardening:
  repository: dev-sec/ansible-collection-hardening
  folder: roles/ssh_hardening
  vars: {network_ipv6_enable: false}
bertvv.hosts:
  repository: bertvv/ansible-role-hosts
  sandbox: true
  vars:
    hosts_add_default_ipv4: false
    hosts_entries: [{name: db, ip: 192.0.2.10, aliases: [db.shop.test]}]
ahuffman.resolv:
  repository: ahuffman/ansible-resolv
  sandbox: true
  vars: {resolv_nameservers: [127.0.0.1], resolv_search: [shop.test], resolv_options: ["timeout:1"]}
weareinteractive.environment:
  repository: weareinteractive/ansible-environment
  sandbox: true
  vars_of_play: tests/main.yml
mrlesmithjr.motd:
  repository: mrlesmithjr/ansible-motd
robertdebock.memcached:
  repository: robertdebock/ansible-role-memcached
linux-system-roles.systemd:
  repository: linux-system-roles/systemd
  vars: {systemd_stopped_units: [cron.service], systemd_disabled_units: [cron.service], systemd_masked_units: [dpkg-db-backup.timer]}
geerlingguy.haproxy:
  repository: geerlingguy/ansible-role-haproxy
  vars_of_play: molecule/default/converge.yml
stouts.locale:
  repository: Stouts/Stouts.locale
oefenweb.fail2ban:
  repository: Oefenweb/ansible-fail2ban
arillso.logrotate:
  repository: arillso/ansible.logrotate
  vars:
    logrotate_applications:
      - name: shop
        definitions: [{logs: [/var/log/shop.log], options: [weekly, rotate 4]}]
devsec.os_hardening:
  repository: dev-sec/ansible-collection-hardening
  folder: roles/os_hardening
  vars:
    # These four reach kernel-wide state, which a test host does not own.
    os_sysctl_enabled: false
    os_minimize_access_enabled: false
    os_auditd_enabled: false
    os_ctrlaltdel_disabled: false
geerlingguy.nginx:
  repository: geerlingguy/ansible-role-nginx
  vars:
    nginx_listen_ipv6: false
    nginx_remove_default_vhost: true
    nginx_vhosts:
      - {listen: "127.0.0.1:8080", server_name: shop.test www.shop.test, root: /var/www/html}
      - {listen: "127.0.0.1:8081", server_name: old.test, state: absent}
geerlingguy.php:
  repository: geerlingguy/ansible-role-php
  vars:
    php_enable_webserver: false
    php_packages: [php8.2-cli, php8.2-opcache]
geerlingguy.postgresql:
  repository: geerlingguy/ansible-role-postgresql
  vars:
    postgresql_databases: [{name: shop}]
    postgresql_users: [{name: shop}]
geerlingguy.security:
  repository: geerlingguy/ansible-role-security
  vars:
    security_sudoers_passwordless: [test]
    security_fail2ban_enabled: false
oefenweb.locales:
  repository: Oefenweb/ansible-locales
  vars:
    locales_present: [en_US.UTF-8]
    locales_default: {lang: en_US.UTF-8}
oefenweb.postfix:
  repository: Oefenweb/ansible-postfix
  vars:
    postfix_hostname: mail.shop.test
    postfix_mailname: shop.test
    postfix_inet_interfaces: loopback-only
    postfix_aliases: [{user: root, alias: ops@shop.test}]
robertdebock.users:
  repository: robertdebock/ansible-role-users
  vars:
    users_groups: [{name: ops}, {name: old, state: absent}]
    users:
      - {name: deploy, group: ops, sudo_options: "ALL=(ALL) NOPASSWD: ALL"}
      - {name: report, uid: 2100, groups: [ops], shell: /bin/sh}
      - {name: gone, state: absent}
willshersystems.sshd:
  repository: willshersystems/ansible-sshd
  vars:
    sshd_config: {PasswordAuthentication: false, Match: [{Condition: Group ops, X11Forwarding: false}]}
robertdebock.environment:
  repository: robertdebock/ansible-collection-roles
  folder: roles/environment
  sandbox: true
  vars: {environment_map: {EDITOR: vi, PAGER: "less -R"}}
robertdebock.ulimit:
  repository: robertdebock/ansible-collection-roles
  folder: roles/ulimit
  sandbox: true
  vars:
    ulimit_backup: false
    ulimit_items: [{limit_item: nofile, value: 4096, domain: shop}, {limit_item: nproc, value: 512, limit_type: hard, domain: shop}]
robertdebock.facts:
  repository: robertdebock/ansible-collection-roles
  folder: roles/facts
  sandbox: true
  vars: {facts: [{key: datacenter, value: north}]}
osism.limits:
  repository: osism/ansible-collection-commons
  folder: roles/limits
  sandbox: true
  vars: {limits_extra: {shop: [{item: nofile, value: 4096, type: soft}]}}

# These were last changed before 2024, and are run with REFERENCE=2.16 or 2.14. Not all of them work under later releases.
jdauphant.nginx:
  repository: jdauphant/ansible-role-nginx
  vars_files: [test/example-vars.yml]
  # The test host reaches only Debian's mirror.
  vars: {nginx_official_repo: false, nginx_set_real_ip_from_cloudflare: false, nginx_amplify_enabled: false}
weareinteractive.apt:
  repository: weareinteractive/ansible-apt
  vars_of_play: tests/main.yml
  vars: {apt_deb_packages: [], apt_packages: [tree, {name: zsh, state: absent, purge: true}], apt_upgrade: "no"}
bertvv.samba:
  repository: bertvv/ansible-role-samba
  vars:
    samba_users: [{name: test, password: not-a-secret}]
    samba_shares: [{name: open, public: "yes", write_list: +users, group: users}, {name: closed, valid_users: test}]
dev-sec.ssh-hardening:
  repository: dev-sec/ansible-ssh-hardening
  vars: {network_ipv6_enable: false}
dev-sec.nginx-hardening:
  repository: dev-sec/ansible-nginx-hardening
  packages: [nginx]
  vars: {nginx_dh_size: 512}
jnv.unattended-upgrades:
  repository: jnv/ansible-role-unattended-upgrades
  vars: {unattended_automatic_reboot: true, unattended_package_blacklist: [vim]}
