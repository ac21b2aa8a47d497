# ignore: stdout stderr diff cache_update_time
- shell: |  # prepare
    set -e; mkdir -p /srv/repo /srv/loose; cd /srv; dpkg --add-architecture i386
    make() {
      rm -rf build; mkdir -p build/DEBIAN
      printf 'Package: %s\nVersion: 1\nArchitecture: %s\nMaintainer: Tests <root@localhost>\nDescription: test\n%b' "$2" "$3" "$4" >build/DEBIAN/control
      dpkg-deb -b build "$1/$2_$3.deb"
    }
    native=$(dpkg --print-architecture)
    for architecture in $native i386; do
      make repo lib-a $architecture 'Multi-Arch: same\n'; make repo lib-b $architecture 'Multi-Arch: same\n'
      make repo helper $architecture 'Multi-Arch: foreign\n'
    done
    make repo native-only $native; make repo fallback all; make repo data all 'Multi-Arch: foreign\n'
    make repo one all 'Provides: either\n'; make repo two all 'Provides: either\n'; make repo sole all 'Provides: single, hinted\n'
    make loose native-user all 'Depends: lib-a\n'; make loose foreign-user i386 'Depends: lib-b, helper, data\n'
    make loose stranded i386 'Depends: native-only\n'; make loose undecided all 'Depends: either\n'
    make loose flexible all 'Depends: either | fallback\nRecommends: hinted\n'; make loose decided all 'Depends: single\n'
    cd repo; for deb in *.deb; do dpkg-deb -f $deb; printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' $deb $(stat -c%s $deb) $(sha256sum <$deb | cut -c-64); done >Packages
    cp /etc/apt/sources.list /srv/mirror.list; echo 'deb [trusted=yes] file:/srv/repo ./' >/etc/apt/sources.list; apt-get update -q; apt-get install -qy lib-a:i386 lib-b
- apt: {deb: /srv/loose/native-user_all.deb}  # once
- apt: {deb: /srv/loose/foreign-user_i386.deb}  # once
- apt: {deb: /srv/loose/stranded_i386.deb}  # says: Dependency is not satisfiable
- apt: {deb: /srv/loose/undecided_all.deb}  # says: Dependency is not satisfiable
- apt: {deb: /srv/loose/flexible_all.deb, install_recommends: true}  # once
- shell: dpkg-query -W -f '${Package} ${Architecture}\n' 'lib-?' helper | sed "s/$(dpkg --print-architecture)/native/" >/etc/architectures; dpkg -l sole | grep -c ^ii >>/etc/architectures; true  # prepare
- apt: {deb: /srv/loose/decided_all.deb}  # once
# On a fresh image, Ansible refreshes the lists for the sake of its own library.
- shell: |  # prepare
    set -e; cat /srv/mirror.list >>/etc/apt/sources.list; dpkg --remove python3-apt; rm /var/lib/apt/lists/*_*
- apt: {name: two, install_recommends: false}  # once
- command: apt-get install -qy --no-install-recommends python3-apt  # prepare
