"""A back end to try sf-metered with: back_end.py [PORT]. It says the prompt's words over and over."""
import json
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle, islice


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        order = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        try:
            for word in islice(cycle(order["prompt"].split()), order["maxTokens"]):
                line = json.dumps({"token": word}).encode() + b"\n"
                self.wfile.write(b"%x\r\n%s\r\n" % (len(line), line))
                time.sleep(0.1)
            self.wfile.write(b"0\r\n\r\n")
        except ConnectionError:
            self.close_connection = True


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8081), Handler).serve_forever()
