# ignore: elapsed date server src
- copy:  # prepare
    dest: /srv/server.py
    content: |
      import gzip, json
      from http.server import BaseHTTPRequestHandler, HTTPServer
      SHOWN = ("authorization", "content-type", "cookie", "user-agent", "x-own", "cache-control")
      class Handler(BaseHTTPRequestHandler):
          def answer(self):
              sent = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
              echo = json.dumps([self.command, sent, {name: self.headers.get(name) for name in SHOWN}]).encode()
              status, headers, body = {
                  "/echo": (200, {"Content-Type": "application/json"}, echo),
                  "/file": (304, {}, b"") if "if-modified-since" in self.headers else (200, {}, b"one\n"),
                  "/sums": (200, {}, b"00 other\nc7059bb19433cc3cabaa6236c83d56668a843dd2 *file\n"),
                  "/named": (200, {"Content-Disposition": 'attachment; filename="../given.txt"'}, b"named"),
                  "/packed": (200, {"Content-Encoding": "gzip"}, gzip.compress(b"plain", mtime=0)),
                  "/a/moved": (302, {"Location": "../echo", "Set-Cookie": "k=v; Path=/"}, b""),
                  "/locked": (200, {}, echo) if "authorization" in self.headers else (401, {"WWW-Authenticate": 'Basic realm="r"'}, b""),
                  "/short": (200, {"Content-Length": "99"}, b"cut"),
              }.get(self.path, (404, {}, b"none"))
              self.send_response(status)
              for header in {"Content-Length": str(len(body)), **headers}.items():
                  self.send_header(*header)
              self.end_headers()
              self.wfile.write(b"" if self.command == "HEAD" else body)
          do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = answer
      HTTPServer(("127.0.0.1", 8000), Handler).serve_forever()
- shell: mkdir /etc/got; echo 127.0.0.1 named.test >>/etc/hosts; install -d -o pw /srv/own; install -o pw -m 444 /dev/null /srv/own/kept; systemd-run python3 /srv/server.py  # prepare
- wait_for: {port: 8000}  # once
- get_url: {url: "http://127.0.0.1:8000/file", dest: /etc/got/a, mode: "0600"}
- get_url: {url: "http://127.0.0.1:8000/file", dest: /etc/got/a, checksum: "sha1:http://127.0.0.1:8000/sums", owner: pw}
- get_url: {url: "http://127.0.0.1:8000/named", dest: /etc/got/a, checksum: "md5:00"}  # since: 2.18, says: did not match
- get_url: {url: "http://127.0.0.1:8000/named", dest: /etc/got}
- get_url: {url: "http://127.0.0.1:8000/packed", dest: /etc/got/b, force: true}  # once
- get_url: {url: "http://127.0.0.1:8000/locked", dest: /etc/got/c, username: u, password: open sesame}  # once
- get_url: {url: "http://127.0.0.1:8000/short", dest: /etc/got/d}  # once, since: 2.19
- get_url: {url: "http://127.0.0.1:8000/none", dest: /etc/got/d}  # says: HTTP Error 404
- uri: {url: "http://127.0.0.1:8000/echo", headers: {X-Own: 1}}
- uri: {url: "http://127.0.0.1:8000/echo", method: put, body: {a: [1]}, body_format: json, return_content: true}  # once
- uri: {url: "http://127.0.0.1:8000/echo", method: POST, body: {a: [1, b c], d: "&"}, body_format: form-urlencoded}  # once
- uri: {url: "http://127.0.0.1:8000/echo", method: DELETE, body: text, user: u, password: open sesame, force_basic_auth: true}  # once
- uri: {url: "http://127.0.0.1:8000/a/moved"}  # once
- uri: {url: "http://127.0.0.1:8000/a/moved", method: POST, status_code: 302}  # once
- uri: {url: "http://127.0.0.1:8000/none", status_code: [404], return_content: true}  # once
- uri: {url: "http://127.0.0.1:8000/none"}  # once, says: Status code was 404 and not [200]: HTTP Error 404: Not Found
- uri: {url: "http://127.0.0.1:9/"}  # once, says: Status code was -1
- uri: {url: "http://127.0.0.1:8000/file", dest: /etc/got/e, status_code: [200, 304]}
- uri: {url: "http://named.test:8000/file", return_content: true}  # once
- get_url: {url: "http://127.0.0.1:8000/file", dest: /srv/own/kept, force: true}  # once, says: is not writable
  become: true
  become_user: pw
- uri: {url: "http://127.0.0.1:9/", creates: /etc}  # once
- wait_for: {path: /etc/got/a, search_regex: "^(?P<first>o)(n)"}
- wait_for: {port: 9, state: stopped}  # once
- wait_for: {port: 8000, state: drained, active_connection_states: [ESTABLISHED]}  # once
- wait_for: {port: 8000, state: stopped, timeout: 1}  # once, says: Timeout when waiting for 127.0.0.1:8000 to stop.
- wait_for: {port: 22, search_regex: OpenSSH}  # once
