- shell: |  # prepare
    ip link add left address 02:00:00:00:00:01 mtu 1400 type veth peer name right-0 address 02:00:00:00:00:02
    for name in left right-0; do ip link set $name addrgenmode none up; done
    ip addr add 10.1.0.2/24 brd + dev left; ip addr add 10.1.0.3/24 dev left; ip addr add 10.2.0.2/16 dev left label left:1
    ip addr add 10.3.0.1 peer 10.3.0.2/32 dev right-0; ip addr add fd01::2/64 dev left nodad
    ip route add default via 10.1.0.1; ip route add default via fd01::1
    printf 'search a.example b.example\nnameserver 127.0.0.1\noptions ndots:2 rotate\n' >/etc/resolv.conf
    mkdir -p /etc/ansible/facts.d; cd /etc/ansible/facts.d
    echo '{"a": [1, null]}' >json.fact; printf '[DEFAULT]\nd=1\n[S]\nKey = v\n  w\n' >ini.fact; echo nonsense >bad.fact
    printf '#!/bin/sh\necho 7\n' >run.fact; printf '#!/bin/sh\necho no >&2; exit 3\n' >fails.fact; chmod +x run.fact fails.fact; : >empty.fact
- setup: {filter: [ansible_left*, right_0, lo, default_ipv?, locally_reachable_ips, dns]}  # once, ignore: speed
- setup: {filter: all_ipv?_addresses}  # prepare
- debug: {msg: "{{ (ansible_facts.all_ipv4_addresses + ansible_facts.all_ipv6_addresses) | sort }}"}  # once
- setup: {filter: local}  # once, ignore: bad
- setup: {filter: [os_family, "*_mgr", distribution_release, user_*, selinux*, lsb, virtualization_type, is_chroot]}  # once
- setup: {gather_subset: ["!all", "!min"]}  # once
- setup: {gather_subset: "!all,!min,fips,nvme", fact_path: /nowhere}  # once
- setup: {gather_subset: nonsense}  # once, says: Bad subset 'nonsense'
