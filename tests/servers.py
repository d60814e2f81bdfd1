"""Loopback servers that act as the user's own app and API."""

import base64
import hashlib
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.seen.append(self.path)
        self.server.answering.wait()
        if key := self.headers["Sec-WebSocket-Key"]:
            self.send_response(101)
            self.send_header("Upgrade", "websocket")
            self.send_header("Connection", "Upgrade")
            self.send_header(
                "Sec-WebSocket-Accept",
                base64.b64encode(hashlib.sha1((key + _WEBSOCKET_GUID).encode()).digest()).decode(),
            )
            self.end_headers()
            self.wfile.write(b"\x81\x05hello")
            self.rfile.read(2)
            self.close_connection = True
        else:
            self._send(b"<!doctype html><title>Own app</title><script>console.log('from the app')</script>")

    def do_POST(self):
        self.server.seen.append(self.path)
        self._send(b"echo " + self.rfile.read(int(self.headers["Content-Length"])))

    def _send(self, body):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Access-Control-Allow-Origin", "*")
        self.end_headers()
        self.wfile.write(body)

    def handle(self):
        # A browser may be gone by the time that a delayed answer is sent.
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


@dataclass
class OwnServer:
    url: str
    seen: list
    answering: threading.Event
    """While a test has cleared this, a GET waits for its answer."""

    @property
    def host(self):
        return self.url.partition("://")[2]


@contextmanager
def own_server(tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.seen, server.answering = [], threading.Event()
        server.answering.set()
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield OwnServer(f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}", server.seen, server.answering)
        finally:
            server.answering.set()
            server.shutdown()
