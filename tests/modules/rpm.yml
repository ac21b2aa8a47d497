# A host that calls itself Rocky Linux, with Debian's builds of rpm, dnf and zypper, and two repositories of tiny packages.
# since: 2.22
# ignore: stdout stderr start end delta
# unordered: results
- shell: |  # prepare
    set -e
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -o Dpkg::Options::=--force-unsafe-io --no-install-recommends dnf rpm createrepo-c zypper gpg gpg-agent
    mkdir -p /etc/rpm /etc/yum.repos.d /srv/main /srv/extras /srv/unsigned; cd /srv
    printf '%%_dbpath /var/lib/rpm\n%%_gpg_name Main\n%%__gpg /usr/bin/gpg\n' >/etc/rpm/macros
    export GNUPGHOME=$(mktemp -d)
    for key in Main Other; do gpg --batch --passphrase '' --quick-generate-key $key rsa2048 default never; gpg --armor --export $key >$key.asc; done
    gpg --with-colons --list-keys Other | awk -F: '/^fpr/ { printf "%s", $10; exit }' >Other.fingerprint
    sed 's/$/\r/' Other.asc >Other.crlf
    make() {
      printf 'Name: %s\nVersion: %s\nRelease: 1\nSummary: test\nLicense: MIT\nBuildArch: noarch\nAutoReqProv: no\n%b\n%%description\ntest\n%%install\nmkdir -p %%{buildroot}/etc\necho %s >%%{buildroot}/etc/%s.version\n%%files\n/etc/%s.version\n' $2 $3 "$4" $3 $2 $2 >package.spec
      rpmbuild --quiet -bb --define "_rpmdir /srv/$1" --define '__os_install_post %{nil}' package.spec
    }
    make main rocky-release 9 'Provides: system-release system-release(releasever) = 9'
    make main alpha 1.0; make main alpha 1.5; make main alpha 2.0; make main beta 1; make main beta 2; make main lib-a 1; make main extra 1
    make main app 1 'Requires: lib-a\nRecommends: extra'; make main needy 1 'Requires: missing'; make main rival 1 'Conflicts: alpha'
    make main editor-full 1 'Provides: editor'; make main editor-full 2 'Provides: editor'; make main tool 1; make main tool-minimal 1 'Provides: tool'
    make main dated 1 'Epoch: 3'; make main a-package-with-a-name-so-long-that-it-cannot-share-a-line-of-the-table-with-its-version 1
    make main former 1; make extras successor 1 'Obsoletes: former'; make extras spare 1; make extras barred 1; make unsigned loose 1
    rpmsign --addsign main/noarch/* extras/noarch/*
    for repository in main extras unsigned; do createrepo_c -q $repository; done
    echo '<updates><update type="security"><id>T-1</id><title>t</title><issued date="2020-01-01 00:00:00"/><pkglist><collection><name>c</name><package name="beta" epoch="0" version="2" release="1" arch="noarch"><filename>beta-2-1.noarch.rpm</filename></package></collection></pkglist></update></updates>' >updateinfo.xml
    modifyrepo_c updateinfo.xml main/repodata
    rpm -i main/noarch/rocky-release-*
    rm /etc/os-release /etc/debian_version
    printf 'NAME="Rocky Linux"\nID="rocky"\nVERSION_ID="9.4"\n' >/etc/os-release
    echo 'Rocky Linux release 9.4 (Blue Onyx)' >/etc/redhat-release
    printf '[main]\ngpgcheck=0\nbest=True\nclean_requirements_on_remove=True\n' >/etc/dnf/dnf.conf
    printf '# Written by hand.\n[kept]\nName: Kept\n; a remark\nenabled=0\nbaseurl = file:///a\n  file:///b\n\n   file:///c\n\n[second]\nname=Second\nenabled = 0\nbaseurl=file:///d' >/etc/yum.repos.d/mixed.repo
    systemd-run python3 -m http.server -b 127.0.0.1 -d /srv 8000
    until python3 -c 'import socket; socket.create_connection(("127.0.0.1", 8000))'; do sleep .1; done

- rpm_key: {key: "http://127.0.0.1:8000/Other.asc", fingerprint: 0000 1111}  # says: does not match any key fingerprints
- slurp: {src: /srv/Other.fingerprint}  # prepare
  register: other
- rpm_key: {key: "http://127.0.0.1:8000/Other.asc", fingerprint: "{{ other.content | b64decode | lower }}"}
- rpm_key: {key: /srv/Other.crlf}
- rpm_key: {key: "0x{{ (other.content | b64decode)[-8:] | lower }}"}
- rpm_key: {key: "{{ other.content | b64decode }}", state: absent}
- rpm_key: {key: /srv/Other.asc}
- rpm_key: {key: /srv/Other.asc, state: absent}
- rpm_key: {key: DEADBEEF}  # says: a valid file must be given
- rpm_key: {key: /srv/nothing}  # says: Not a valid key
- rpm_key: {key: "http://127.0.0.1:8000/updateinfo.xml"}  # says: Not a public key
- rpm_key: {key: "http://127.0.0.1:8000/nothing"}

- yum_repository: {name: local, description: Local, baseurl: "http://127.0.0.1:8000/main", gpgkey: [file:///srv/Other.asc, file:///srv/Main.asc], gpgcheck: true}
- yum_repository: {name: extras, file: local, description: Extras, baseurl: file:///srv/extras, enabled: false, priority: 10, excludepkgs: [a, b*], mode: "0640"}
- yum_repository: {name: unsigned, description: Unsigned, baseurl: file:///srv/unsigned, enabled: "no", validate_certs: false, includepkgs: loose, ip_resolve: 4}
- yum_repository: {name: added, file: mixed, description: "100% new", metalink: "https://example.org/$releasever", enabled: false, proxy: _none_, module_hotfixes: true}
- yum_repository: {name: second, file: mixed, state: absent}
- yum_repository: {name: private, description: Private, mirrorlist: "https://example.org", enabled: false, proxy_username: pat, proxy_password: opensesame, mode: "0600"}  # ignore: diff
- yum_repository: {name: brief, description: Brief, baseurl: file:///none, enabled: false}
- yum_repository: {name: brief, state: absent}
- yum_repository: {name: bare, description: Bare}  # says: any of the following are missing
- yum_repository: {name: bare, baseurl: file:///none}  # says: description
- yum_repository: {name: lost, description: Lost, baseurl: file:///none, reposdir: /nowhere}  # says: does not exist

- dnf: {name: alpha-1.0}
- dnf: {name: [alpha, alpha.noarch, alpha-1.0-1, "alpha-0:1.0-1.noarch"]}
- dnf: {name: "alpha, beta-1", state: installed}
- dnf: {name: alpha-1.5}
- dnf: {name: alpha-1.0}  # once
- dnf: {name: alpha-1.0, allow_downgrade: true}
- dnf: {name: alpha-9}  # once says: Failed to install some of the specified packages
- dnf: {name: [nothing, lib-a]}  # once says: Failed to install some of the specified packages
  register: missing
- debug: {var: "[missing.failures, missing.rc]"}  # once
- dnf: {name: needy}  # says: Depsolve Error occurred
- dnf: {name: alpha beta}  # once says: space separated
- dnf: {name: alpha, state: present, autoremove: true}  # once says: Autoremove should be used alone
- dnf: {name: []}  # once
- dnf: {update_cache: true}  # once
- dnf: {name: "*", state: latest, security: true}
- yum: {pkg: [alpha, dated], state: latest, update_cache: true}
- package: {name: [app, a-package-with-a-name-so-long-that-it-cannot-share-a-line-of-the-table-with-its-version], state: present}
- dnf: {name: app, state: removed}
- dnf: {autoremove: true}
- dnf: {name: app, install_weak_deps: false, use_backend: dnf4}  # once
- dnf: {name: app, state: absent, autoremove: true}  # once
- dnf: {name: [editor-full-1, tool-minimal, former], nobest: true}  # once
- dnf: {name: editor}  # once
- dnf: {name: tool, state: absent}  # once
- dnf: {name: editor, state: latest}  # once
- dnf: {name: [editor, nothing], state: absent}
- dnf: {name: spare, enablerepo: "unknown,ext*", disablerepo: [local, other], disable_plugin: none}
- dnf: {name: loose, enablerepo: unsigned}  # once says: Failed to validate GPG signature
- package: {name: loose, enablerepo: unsigned, disable_gpg_check: true, use: dnf}  # once
- dnf: {name: barred, enablerepo: extras}  # once says: Failed to install some of the specified packages
- dnf: {name: barred, enablerepo: extras, disable_excludes: all}  # once
- dnf: {name: alpha-1.5, allow_downgrade: true}  # once
- dnf: {name: "*", state: latest, enablerepo: extras, exclude: alpha}
- dnf: {name: rival, allowerasing: true}
- dnf: {name: [rival, beta], state: absent}  # once

- shell: |  # prepare
    zypper -n addrepo --gpgcheck-allow-unsigned-repo http://127.0.0.1:8000/main main
- zypper: {name: alpha=1.0, update_cache: true}  # once
- zypper: {name: [alpha, ""]}
- zypper: {name: [alpha, app]}
- zypper: {name: alpha, state: latest}
- community.general.zypper: {name: alpha<2, oldpackage: true, disable_gpg_check: true}
- zypper: {name: nothing}  # says: No provider of
- zypper: {name: needy}  # says: return code 4
- zypper: {name: [-alpha, rival]}
- zypper: {name: [app, nothing], state: absent, clean_deps: true}
- package: {name: beta=1, use: community.general.zypper, disable_recommends: false}  # once
- zypper: {name: "*", state: latest}
- shell: rpm -qa | grep -v gpg-pubkey | sort >/etc/installed  # prepare
