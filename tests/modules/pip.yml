# ignore: stdout stderr start end delta
- shell: |  # prepare
    apt-get update -qq; apt-get install -y -qq --no-install-recommends python3-pip python3-venv python3-packaging
    mkdir /srv/wheels; cd /srv/wheels; printf '[global]\nno-index = true\nfind-links = /srv/wheels\n' >/etc/pip.conf
    for version in 1.0 2.0; do
      about=demo_pkg-$version.dist-info; mkdir $about; : >$about/RECORD; : >demo.py
      printf 'Metadata-Version: 2.1\nName: demo-pkg\nVersion: %s\n' $version >$about/METADATA
      printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >$about/WHEEL
      python3 -m zipfile -c demo_pkg-$version-py3-none-any.whl demo.py $about
    done
    echo demo-pkg==1.0 >/srv/requirements.txt
- pip: {name: demo-pkg}  # says: externally-managed
- pip: {name: Demo_Pkg, version: "1.0", break_system_packages: true}  # since: 2.17
- pip: {name: demo-pkg, state: absent, executable: pip3, break_system_packages: true}  # since: 2.17
- pip: {name: "demo-pkg<2,>=0.5", virtualenv: /srv/env, virtualenv_command: python3 -m venv, umask: "0027"}
- pip: {name: demo-pkg, state: latest, virtualenv: env, chdir: /srv}
- pip: {requirements: /srv/requirements.txt, virtualenv: /srv/env}
- pip: {name: [a, b], version: "1", virtualenv: /srv/env}  # says: ambiguous
- pip: {name: a, executable: nowhere}  # says: Unable to find any of nowhere
- pip: {name: [], virtualenv: /srv/env}
- shell: stat -c %a /srv/env /srv/env/lib/*/site-packages/demo.py >/etc/modes  # once
