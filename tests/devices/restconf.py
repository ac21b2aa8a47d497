"""A stand-in for a device's RESTCONF interface. It keeps what is put at each path, and logs each request."""

import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

stored = {}


class Device(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with open("/srv/heard/firewall", "a") as log:
            print(self.command, self.path, self.headers["Authorization"], body, file=log)
        if self.command == "PUT":
            stored[self.path] = body
        content = stored.get(self.path, b"{}")
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_PUT = answer


HTTPServer(("127.0.0.1", int(sys.argv[1])), Device).serve_forever()
