# ignore: stdout stderr cache_update_time start end delta
- shell: |  # prepare
    mkdir -p /srv/repo /srv/loose; cd /srv
    make() {
      rm -rf build; mkdir -p build/DEBIAN build/etc; echo "$3" >"build/etc/$2.conf"; echo "/etc/$2.conf" >build/DEBIAN/conffiles
      printf 'Package: %s\nVersion: %s\nArchitecture: all\nSection: misc\nMaintainer: Tests <root@localhost>\nDescription: test\n%b' "$2" "$3" "$4" >build/DEBIAN/control
      printf '#!/bin/sh\n[ ! -x /usr/sbin/policy-rc.d ] || /usr/sbin/policy-rc.d; echo $? >/etc/%s.policy\n' "$2" >build/DEBIAN/postinst; chmod +x build/DEBIAN/postinst
      dpkg-deb -b build "$1/$2_$3.deb"
    }
    make repo alpha 1.0; make repo alpha 1.5; make repo alpha 2.0; make repo lib-a 1; make repo lib-b 1; make repo extra 1
    make repo app 1 'Depends: lib-a, lib-b\nRecommends: extra\n'; make repo real 1 'Provides: virtual\n'; make repo barred 1
    make repo one 1 'Provides: either\n'; make repo two 1 'Provides: either\n'
    make loose tool 1 'Depends: missing | lib-b (>= 1)\n'; make loose tool 2; make loose needy 1 'Depends: missing (>= 2)\n'; make loose rival 1 'Conflicts: alpha\n'
    cd repo; for deb in *.deb; do dpkg-deb -f $deb; printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' $deb $(stat -c%s $deb) $(sha256sum <$deb | cut -c-64); done >Packages
    printf 'Origin: Local\nSuite: local\nDate: Sat, 01 Jan 2000 00:00:00 UTC\nSHA256:\n %s %s Packages\n' $(sha256sum <Packages | cut -c-64) $(stat -c%s Packages) >Release
    printf 'Package: barred\nPin: release *\nPin-Priority: -1\n' >/etc/apt/preferences.d/barred
    echo 'deb [trusted=yes] http://127.0.0.1:8000/repo ./' >/etc/apt/sources.list; rm -f /var/lib/apt/lists/*_*; touch -d 2001-01-01 /var/lib/apt/lists
    systemd-run python3 -m http.server -b 127.0.0.1 -d /srv 8000
    until python3 -c 'import socket; socket.create_connection(("127.0.0.1", 8000))'; do sleep .1; done
- apt: {update_cache: true, cache_valid_time: 3600}
- command: sleep 1.1  # prepare
- apt: {update_cache: true}  # once
- apt: {name: alpha=1.0}
- apt: {name: "alpha:amd64"}
- apt: {name: alpha=1.*}
- apt: {name: alpha>=1.2}
- apt: {name: alpha>=3}  # says: no available installation candidate
- apt: {name: alpha=9}  # says: no available installation candidate
- apt: {name: alpha=1.0}  # says: downgrade
- apt: {name: alpha=1.0, allow_downgrade: true}
- dpkg_selections: {name: alpha, selection: hold}
- apt: {name: alpha, state: latest}  # says: eld packages
- apt: {upgrade: dist}  # ignore: msg
- dpkg_selections: {name: alpha, selection: install}
- dpkg_selections: {name: nowhere, selection: hold}  # says: Failed to find package
- apt: {name: [alpha, extra], state: latest, only_upgrade: true}
- apt: {name: alpha=1.5, force: true}
- apt: {name: "*", state: latest}  # ignore: msg
- apt: {name: nowhere}  # says: No package matching 'nowhere' is available
- apt: {name: alph.}  # says: No package matching
- apt: {name: barred}  # says: no available installation candidate
- apt: {name: barred=1}  # says: no available installation candidate
- apt: {name: a=1=2}  # says: invalid package spec
- apt: {name: virtual}
- apt: {name: either}
- apt: {name: app, install_recommends: false, policy_rc_d: 101}
- apt: {name: lib-a}
- shell: apt-mark showauto | grep -e lib- >/etc/automatic; ls /usr/sbin | grep policy-rc >>/etc/automatic; true  # once
- apt: {name: app, state: absent}
- apt: {name: app, state: absent, purge: true}
- apt: {autoremove: true, purge: true}
- apt: {name: nowhere, state: absent}
- apt: {name: nowhere*, state: absent}  # says: No package(s) matching
- apt: {name: "lib-?"}
- apt: {name: "lib-*", state: absent}
- apt: {name: [], state: present}
- apt: {deb: /srv/loose/tool_1.deb}  # ignore: diff
- apt: {deb: "http://127.0.0.1:8000/loose/tool_2.deb"}  # ignore: diff
- apt: {deb: /srv/loose/tool_1.deb}  # says: A later version is already installed
- apt: {deb: /srv/loose/needy_1.deb}  # says: Dependency is not satisfiable
- apt: {deb: /srv/loose/rival_1.deb}  # says: Conflicts with the installed package
- apt: {deb: /srv/loose/none.deb}  # says: Unable to install package
- apt: {clean: true}
- apt: {autoclean: true}
- apt: {name: alpha, default_release: nowhere}
- package: {name: [one], state: present}
- package: {name: one, state: absent, use: apt}
- package: {name: one, enablerepo: x}  # says: enablerepo
- package_facts: {manager: nonsense}  # says: Unsupported package managers requested
- package_facts:  # prepare
- debug: {msg: "{{ ['alpha', 'tool', 'one'] | map('extract', ansible_facts.packages) | map('default', none) | list }}"}  # once
