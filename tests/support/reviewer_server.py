"""A reviewer's HTTP endpoint on loopback."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.sessions import reply


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append((self.path, self.headers, body))
        if self.path.endswith("/messages"):
            answer = {"content": [{"type": "thinking"}, {"type": "text", "text": server.text}]}
        else:
            answer = {"choices": [{"message": {"content": server.text}, "finish_reason": "stop"}]}
        payload = json.dumps(answer if server.body is None else server.body).encode()
        self.send_response(server.status)
        self.send_header("Location", f"{server.url}/elsewhere")
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        with suppress(OSError):
            for piece in [bytes([byte]) for byte in payload] if server.drip else [payload]:
                self.wfile.write(piece)
                time.sleep(server.drip)

    def log_message(self, *arguments):
        pass


@contextmanager
def reviewer_server():
    """Set `text`, or `status` and `body`, or `drip` (seconds a byte). `requests` has (path, headers, body)."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.requests, server.text, server.status, server.body, server.drip = [], reply("allow"), 200, None, 0
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
