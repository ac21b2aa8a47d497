# Python modules under become, and a collection's connection plugin.
has_python || exit 0
export CHURTEN_PYTHON=$PYTHON ANSIBLE_PYTHON_INTERPRETER=/usr/bin/python3
account admin
CHURTEN_NATIVE_MODULES=false play 0 -u admin -b <<'END'
- user: {name: worker}
- {copy: {content: text, dest: /home/worker/note}, become_user: worker}
- {community.general.filesize: {path: /home/worker/blob, size: 1KiB}, become_user: worker}
- {stat: {path: /home/worker/note}, register: note, failed_when: note.stat.pw_name != 'worker'}
- user: {name: worker, state: absent}
END
absent pgrep -u admin python

# An installed agent that has our version, but not our protocol, is not used.
printf '#!/bin/sh\necho "$2 ready %s"; cat >/dev/null\n' "$(churten --version | grep -oE '[0-9]+\.[0-9]+\.[0-9]+' | head -1)" >/usr/local/bin/earlier-agent
chmod 755 /usr/local/bin/earlier-agent
play 0 -u admin -e churten_agent_path=/usr/local/bin/earlier-agent <<<'- ping:'
shows 'another protocol'

# A host that Ansible's own connection reaches logs in afresh after `reset_connection`.
(
  unset ANSIBLE_SSH_ARGS
  play 0 -u admin -e churten_agent_path=/usr/local/bin/earlier-agent <<'END'
- {command: usermod -aG adm admin, become: true}
- meta: reset_connection
- {command: id -Gn, register: own, failed_when: "'adm' not in own.stdout.split()"}
END
  shows 'run through Python'
)

mkdir /mnt/inner
mount --bind / /mnt/inner
mount --bind /dev /mnt/inner/dev
mount -t tmpfs tmpfs /mnt/inner/opt
hosts=/mnt/inner,
play 0 -c community.general.chroot <<'END'
- {copy: {content: "{{ item }}", dest: "/opt/{{ item }}"}, loop: [a, b]}
- {command: cat /opt/b, register: read, failed_when: read.stdout != 'b'}
END
[[ -e /mnt/inner/opt/a && ! -e /opt/a ]]

# The native module would decline this only on meeting the challenge, a second after its job had started.
cat >server.py <<'END'
import http.server, time

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        time.sleep(1)
        self.send_response(200 if self.headers.get("Authorization", "").startswith("Digest") else 401)
        self.send_header("WWW-Authenticate", 'Digest realm="r", nonce="n"')
        self.send_header("Content-Length", "4")
        self.end_headers()
        self.wfile.write(b"body")

http.server.HTTPServer(("127.0.0.1", 8000), Handler).serve_forever()
END
python3 server.py >/dev/null 2>&1 &
hosts=127.0.0.1,
play 0 <<'END'
- {wait_for: {port: 8000}, async: 60, poll: 1}
- {get_url: {url: "http://127.0.0.1:8000/", url_username: a, url_password: b, dest: /srv/fetched}, async: 60, poll: 1}
END
[[ $(cat /srv/fetched) == body ]]

# On a host with no Python, the native module still runs the job.
play 0 -e ansible_python_interpreter=/nowhere/python3 <<<'- {file: {path: /srv/made, state: directory}, async: 60, poll: 1}'
[[ -d /srv/made ]]
