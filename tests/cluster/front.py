"""A proxy in front of the S3 server, where a test can see requests and interfere with them."""

import http.client
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def in_front_of(port, interfere):
    """`interfere(request)` may return a status and headers to answer with, or "no reply"."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def forward(self):
            action = interfere(self)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if isinstance(action, tuple):
                self.answer(action[0], {"Content-Length": 0, **action[1]}.items(), b"")
                return
            server = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
            server.request(self.command, self.path, body, dict(self.headers))
            reply = server.getresponse()
            data = reply.read()
            server.close()
            if action != "no reply":
                headers = {k: v for k, v in reply.getheaders() if k != "Transfer-Encoding"}
                self.answer(reply.status, {"Content-Length": len(data), **headers}.items(), data)
            self.close_connection = True

        def answer(self, status, headers, data):
            self.send_response_only(status)
            for name, value in {**dict(headers), "Connection": "close"}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_port}"
        proxy.shutdown()
