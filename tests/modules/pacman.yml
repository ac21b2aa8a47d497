# Debian's build of pacman, with a repository of tiny packages.
# since: 2.22
# ignore: stdout stderr start end delta
- shell: |  # prepare
    set -e
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -o Dpkg::Options::=--force-unsafe-io --no-install-recommends pacman-package-manager makepkg libarchive-tools
    mkdir -p /srv/repo /var/lib/pacman; cd /srv/repo
    cat >/usr/local/bin/publish <<'SCRIPT'
    #!/bin/sh -e
    cd "$(mktemp -d)"; mkdir etc; echo "$2" >"etc/$1.version"
    printf 'pkgname = %s\npkgver = %s-1\narch = any\nsize = 1\n%b' "$1" "$2" "$3" >.PKGINFO
    tar czf "/srv/repo/$1-$2-1-any.pkg.tar.gz" .PKGINFO etc
    repo-add -q /srv/repo/main.db.tar.gz "/srv/repo/$1-$2-1-any.pkg.tar.gz"
    SCRIPT
    chmod +x /usr/local/bin/publish
    publish base 1; publish filesystem 1; publish alpha 1; publish beta 1; publish lib-a 1; publish app 1 'depend = lib-a\n'; publish needy 1 'depend = missing\n'
    publish one 1 'group = both\n'; publish two 1 'group = both\n'; publish real 1 'provides = virtual\n'
    printf '[options]\nArchitecture = auto\nSigLevel = Never\n[main]\nServer = file:///srv/repo\n' >/etc/pacman.conf
    # Ansible needs a database that has a package for each reason.
    pacman --noconfirm -U base-1-*; pacman --noconfirm --asdeps -U filesystem-1-*
- pacman: {update_cache: true}
- pacman: {update_cache: true, force: true}
- pacman: {name: alpha}
- pacman: {name: [alpha, beta, app, ""], state: installed}
- pacman: {name: both}
- pacman: {name: virtual}
- pacman: {name: nothing}  # says: Failed to list package nothing
- pacman: {name: needy}  # says: Failed to list package(s) to install
- pacman: {name: []}
- shell: sleep 1.1; publish alpha 2; publish beta 2  # prepare
- pacman: {name: alpha, update_cache: true}
- pacman: {name: alpha, state: latest}
- pacman: {upgrade: true}
- pacman: {name: lib-a, state: absent}  # says: failed to list package(s) to remove
- pacman: {name: lib-a, state: absent, force: true}
- pacman: {name: [nothing, lib-a], state: removed}
- pacman: {name: both, state: absent}  # ignore: diff packages
- community.general.pacman: {name: virtual, state: absent, remove_nosave: true}
- package: {name: [app, one], use: pacman, state: latest}
- shell: pacman -Q >/etc/installed; pacman -Qe >/etc/explicit  # prepare
