"""A loopback server for a model of a store, which can be made to go wrong at any step."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Request:
    step: str
    headers: Message
    query: dict
    body: bytes

    @property
    def json(self):
        assert self.headers.get_content_type() == "application/json"
        return json.loads(self.body)

    @property
    def parts(self):
        assert self.headers.get_content_type() == "multipart/form-data"
        pieces = (b"\r\n" + self.body).split(b"\r\n--" + self.headers.get_boundary().encode())[1:-1]
        split = (piece.partition(b"\r\n\r\n") for piece in pieces)
        return {re.search(rb' name="(\w+)"', head)[1].decode(): content for head, _, content in split}


@dataclass
class Fault:
    """`reply` is an answer, or a function from the request to one; None hangs up. `acts` if the step is still done."""

    reply: object = None
    acts: bool = False
    times: int = 1
    skip: int = 0


@dataclass
class Store:
    """`routes` has each step's method and path. A step is a method that returns (status, body[, headers])."""

    url: str = ""
    requests: list = field(default_factory=list)
    faults: dict = field(default_factory=dict)

    def seen(self, step):
        return [request for request in self.requests if request.step == step]

    def answer(self, method, target, headers, body):
        parts = urlsplit(target)
        for step, route in self.routes.items():
            if found := re.fullmatch(route, f"{method} {unquote(parts.path)}"):
                return self._take(Request(step, headers, dict(parse_qsl(parts.query)), body), found.groups())
        return 404, b"<h1>Not Found</h1>"

    def _take(self, request, arguments):
        def act():
            return self.check_access(request) or getattr(self, request.step)(request, *arguments)

        self.requests.append(request)
        fault = self.faults.get(request.step)
        if fault is None or not fault.skip < len(self.seen(request.step)) <= fault.skip + fault.times:
            return act()
        if fault.acts:
            act()
        return fault.reply(request) if callable(fault.reply) else fault.reply


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length or not (reply := self.server.store.answer(self.command, self.path, self.headers, body)):
            return
        status, content, *headers = reply
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Length": len(content), **dict(*headers)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    do_POST = do_PUT = do_PATCH = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def serving(store):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.store, store.url = store, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield store
        finally:
            server.shutdown()


class Elsewhere(Store):
    """Another host, which gives `content` to anyone."""

    routes = {"anything": ".*"}  # noqa: RUF012
    content = b""

    def check_access(self, _request):
        return None

    def anything(self, _request):
        return 200, self.content
