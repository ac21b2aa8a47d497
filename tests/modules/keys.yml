- shell: |  # prepare
    useradd -m kim; install -d -m755 /srv/www
    echo 'ssh-ed25519 AAAAweb from the web' >/srv/www/keys
    systemd-run python3 -m http.server -b 127.0.0.1 -d /srv/www 8000
    printf '# mine\n\nssh-rsa AAAAold  old one\n\nnot a key\n' >/etc/spare_keys
    cd /srv; openssl req -x509 -newkey rsa:2048 -nodes -keyout ca.key -out ca.pem -subj /CN=ca
    openssl req -x509 -newkey rsa:2048 -nodes -keyout tls.key -out tls.pem -subj /CN=localhost -CA ca.pem -CAkey ca.key \
      -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost
    systemd-run --working-directory /srv/www openssl s_server -WWW -accept 127.0.0.1:8443 -cert /srv/tls.pem -key /srv/tls.key
    until ss -ltn | grep -q :8443 && python3 -c 'import socket; socket.create_connection(("127.0.0.1", 8000))'; do sleep .1; done
- ansible.posix.authorized_key: {user: kim, key: ssh-ed25519 AAAAone first}
- ansible.posix.authorized_key: {user: kim, key: "ssh-rsa AAAAtwo\n# note\nssh-rsa AAAAthree third\n"}
- ansible.posix.authorized_key: {user: kim, key: ssh-ed25519 AAAAone first, key_options: 'no-pty,from="a,b"', comment: other}
- ansible.posix.authorized_key: {user: kim, key: "http://127.0.0.1:8000/keys"}
- ansible.posix.authorized_key: {user: kim, key: "http://127.0.0.1:8000/none"}
- ansible.posix.authorized_key: {user: kim, key: "https://localhost:8443/keys"}
- ansible.posix.authorized_key: {user: kim, key: "https://localhost:8443/keys", validate_certs: false}
- ansible.posix.authorized_key: {user: kim, key: "https://localhost:8443/keys"}
  environment: {SSL_CERT_FILE: /srv/ca.pem}
- ansible.posix.authorized_key: {user: kim, key: "http://127.0.0.1:8000/keys"}
  environment: {http_proxy: "http://127.0.0.1:9"}
- ansible.posix.authorized_key: {user: kim, key: "http://127.0.0.1:8000/keys"}
  environment: {http_proxy: "http://127.0.0.1:9", no_proxy: "a.example, 127.0.0.1"}
- ansible.posix.authorized_key: {user: kim, key: "file:///srv/www/keys", state: absent}
- ansible.posix.authorized_key: {user: kim, key: ssh-rsa AAAAthree third, exclusive: true}
- ansible.posix.authorized_key: {user: kim, key: ssh-rsa AAAAnew, path: /etc/spare_keys, manage_dir: false}
- ansible.posix.authorized_key: {user: kim, key: nonsense}  # says: invalid key specified
- ansible.posix.authorized_key: {user: nowhere, key: ssh-rsa AAAAnew}
- known_hosts: {path: /etc/known, name: A.example, key: a.example ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB}
- known_hosts: {path: /etc/known, host: b.example, key: "b.example,10.0.0.2 ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB c\n"}
- known_hosts: {path: /etc/known, name: a.example, key: a.example ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgIC}
- known_hosts: {path: /etc/known, name: a.example, key: "@revoked a.example ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgIC"}
- known_hosts: {path: /etc/known, name: c.example, key: a.example ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgIC}  # says: does not match
- known_hosts: {path: /etc/known, name: b.example, state: absent}  # ignore: diff
- known_hosts: {path: /etc/known, name: a.example, state: absent, key: "@revoked a.example ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgIC"}
- known_hosts: {path: /etc/random, name: d.example, hash_host: true, key: d.example ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgIC}  # ignore: diff
- known_hosts: {name: e.example}  # says: No key specified
