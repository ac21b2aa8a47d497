# Packs the files that tools/release has laid out. It builds nothing.

# The executable may be for another architecture, so rpmbuild's own tools must leave it alone.
%global __os_install_post %{nil}
%global _build_id_links none
%global _rpmfilename %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm
# Every release of rpm since Red Hat 7's can read this.
%global _binary_payload w6.xzdio

Name: churten
Version: %{churten_version}
Release: 1
Summary: %{churten_summary}
License: MIT OR Apache-2.0
AutoReqProv: no
Requires: glibc >= 2.17

%description
Churten runs existing Ansible playbooks, roles and inventories. Common modules
need no Python, and all others run through an installed ansible-core.

%install
mkdir -p %{buildroot}
cp -R %{churten_prefix} %{buildroot}/usr

%files
/usr/bin/churten
/usr/share/bash-completion/completions/churten
/usr/share/fish/vendor_completions.d/churten.fish
/usr/share/zsh/site-functions/_churten
%doc /usr/share/doc/churten
%doc /usr/share/man/man1/churten*
