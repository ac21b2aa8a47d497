- shell: |  # prepare
    apt-get update -qq; apt-get install -y -qq --no-install-recommends gnupg python3-debian debconf-utils
    mkdir -p /srv/repo; : >/srv/repo/Packages
    printf '#note\n\n#deb [trusted=yes] file:/srv/repo ./ #off\n' >/etc/apt/sources.list
    mv /etc/apt/trusted.gpg.d/debian-archive-bookworm-stable.asc /srv/key.asc; gpg --dearmor </srv/key.asc >/srv/key.gpg
    rm /etc/apt/trusted.gpg.d/*
    systemd-run python3 -m http.server -b 127.0.0.1 -d /srv 8000
    until python3 -c 'import socket; socket.create_connection(("127.0.0.1", 8000))'; do sleep .1; done
- apt_repository: {repo: "deb [trusted=yes] file:/srv/repo ./"}
- apt_repository: {repo: "deb [trusted=yes arch=amd64] http://127.0.0.1:8000/repo ./ # remark"}
- apt_repository: {repo: "deb http://u:p@mirror.invalid/debian stable main", update_cache: false, mode: "0600"}
- apt_repository: {repo: "deb http://u:p@mirror.invalid/debian stable main", state: absent}
- apt_repository: {repo: "deb-src http://mirror.invalid/ a b", filename: named, update_cache: false}
- apt_repository: {repo: "deb-src http://mirror.invalid/ c d", filename: named, update_cache: false}
- apt_repository: {repo: "deb-src http://mirror.invalid/ a b", state: absent, update_cache: false}
- apt_repository: {repo: "deb-src http://mirror.invalid/ c d", state: absent}
- apt_repository: {repo: "deb http://127.0.0.1:8000/none a b", update_cache_retries: 1, update_cache_retry_max_delay: 0}  # says: Failed to update apt cache
- apt_repository: {repo: "deb http://127.0.0.1:9/closed a b", update_cache_retries: 1, update_cache_retry_max_delay: 0}  # says: Failed to update apt cache
- apt_repository: {repo: "deb http://mirror.invalid/ stable"}  # says: Invalid repository string
- apt_repository: {repo: "ppa:some/thing", state: absent}
- deb822_repository: {name: My Repo, uris: "http://mirror.invalid/", suites: [a, b], components: main, enabled: false, date_max_future: 5, types: [deb, deb-src]}  # since: 2.15
- deb822_repository: {name: My Repo, uris: "http://mirror.invalid/", suites: a, components: [], signed_by: "http://127.0.0.1:8000/key.asc", mode: "0600"}  # since: 2.15
- deb822_repository: {name: binary, uris: "http://mirror.invalid/", suites: ./, signed_by: "http://127.0.0.1:8000/key.gpg", allow_downgrade_to_insecure: false}  # since: 2.15
- deb822_repository: {name: inline, signed_by: "-----BEGIN PGP PUBLIC KEY BLOCK-----\n\nabc\n-----END PGP PUBLIC KEY BLOCK-----\n", inrelease_path: x}  # since: 2.15
- deb822_repository: {name: Inline, signed_by: /srv/key.asc}  # since: 2.15
- deb822_repository: {name: lost, signed_by: "http://127.0.0.1:8000/none"}  # since: 2.15
- deb822_repository: {name: binary, state: absent}  # since: 2.15
- apt_key: {url: "http://127.0.0.1:8000/key.asc"}
- apt_key: {id: "0x8783d481", state: absent}
- apt_key: {file: /srv/key.gpg, keyring: /etc/apt/trusted.gpg.d/own.gpg}
- apt_key: {id: AAAAAAAAAAAAAAAA, file: /srv/key.gpg, keyring: /etc/apt/trusted.gpg.d/own.gpg}  # says: failed to add the key
- apt_key: {id: nonsense}  # says: Invalid key_id
- apt_key: {data: nonsense}
- apt_key: {keyserver: keys.invalid}  # says: Missing key_id
- debconf: {name: demo, question: demo/text, vtype: string, value: some words}
- debconf: {name: demo, question: demo/text, vtype: string, value: "other: words", unseen: true}
- debconf: {name: demo, question: demo/flag, vtype: boolean, value: true}
- debconf: {name: demo, question: demo/many, vtype: multiselect, value: [b, a]}  # since: 2.17
- debconf: {name: demo, question: demo/many, vtype: multiselect, value: [c, a]}  # since: 2.17
- debconf: {name: demo, question: demo/word, vtype: password, value: sesame}
- debconf: {name: demo}
- debconf: {name: demo, question: demo/text}  # says: required together
