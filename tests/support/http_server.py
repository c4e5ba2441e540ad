"""A web server on loopback for the app to call: http_server.py ADDRESS PORT [CERTIFICATE].

It prints each request as a line of JSON, and answers with the same line. The query changes that:
status=N, to=LOCATION, size=BYTES of body, head=BYTES of headers, cut (short of its length), drip (a
body without end), gzip, encoding=NAME (only claimed), and fail=N (a 503 for the first N requests). /loop redirects to itself.
"""
import gzip
import json
import socket
import ssl
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlsplit

served = count()


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        query = dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True))
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        seen = {"method": self.command, "path": self.path, "body": sent.decode()}
        line = json.dumps(seen | {name.lower(): value for name, value in self.headers.items()}) + "\n"
        sys.stdout.write(line)
        sys.stdout.flush()

        location = "/loop" if self.path == "/loop" else query.get("to")
        status = int(query.get("status", 302 if location else 200))
        body = b"x" * int(query["size"]) if "size" in query else line.encode()
        self.send_response(503 if next(served) < int(query.get("fail", 0)) else status)
        if location:
            self.send_header("Location", location)
        for _ in range(int(query.get("head", 0)) // 1000):
            self.send_header("X-Filler", "x" * 1000)
        if "gzip" in query:
            body = gzip.compress(body)
            self.send_header("Content-Encoding", "gzip")
            self.send_header("Content-Length", str(len(body)))
        if "encoding" in query:
            self.send_header("Content-Encoding", query["encoding"])
        if "cut" in query:
            self.send_header("Content-Length", str(len(body) + 1))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)
        while "drip" in query:
            self.wfile.write(b"x")
            time.sleep(0.02)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def server_bind(self):
        """Skips the look-up of the machine's name that HTTPServer makes."""
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(self.server_address)


server = Server((sys.argv[1], int(sys.argv[2])), Handler)
if len(sys.argv) > 3:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[3])
    server.socket = context.wrap_socket(server.socket, server_side=True)
print("Ready", file=sys.stderr, flush=True)
server.serve_forever()
