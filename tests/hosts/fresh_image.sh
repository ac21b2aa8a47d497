# On an image without python3-apt, Ansible refreshes apt's lists unasked, so an upgrade finds newer versions.
has apt-get || exit 0
mkdir -p tiny/DEBIAN /srv/repo
for version in 1 2; do
  printf 'Package: tiny\nVersion: %s\nArchitecture: all\nMaintainer: Tests\nDescription: test\n' $version >tiny/DEBIAN/control
  dpkg-deb -b tiny /srv/repo/tiny.deb >out
  [[ $version == 2 ]] || dpkg -i /srv/repo/tiny.deb >out
done
(cd /srv/repo && dpkg-deb -f tiny.deb && echo "Filename: ./tiny.deb" && echo "Size: $(stat -c%s tiny.deb)" &&
  echo "SHA256: $(sha256sum <tiny.deb | cut -c-64)") >/srv/repo/Packages
rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/*_*
echo 'deb [trusted=yes] file:/srv/repo ./' >/etc/apt/sources.list
if dpkg -s python3-apt >out 2>&1; then apt-get remove -qy python3-apt >out 2>&1; fi

play 0 <<<'- apt: {name: tiny, state: latest, update_cache: false}'
[[ $(dpkg-query -W -f '${Version}' tiny) == 1 ]]
play 0 <<<'- apt: {name: tiny, state: latest}'
[[ $(dpkg-query -W -f '${Version}' tiny) == 2 ]]
