"""A model that follows a script, on a loopback server that speaks the providers' real wire protocols.

with ScriptedModel(call("write_file", path="a.js", content="1"), say("Done.")) as model:
    run("-C", folder, "ask", "Write a.js", **model.variables)
assert "Wrote a.js" in model.requests[1].results[-1]
"""

import json
import tempfile
import threading
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.model_protocols import PROTOCOLS, Request

KEY = "scripted-0123456789abcdefghijklmn"


@dataclass(frozen=True)
class Step:
    """One answer. A call is a name and its arguments, which are sent as they are when they are a string.

    `ending` is "whole", "length" (out of tokens), "drop" (the connection breaks), "cut" (it closes cleanly but early)
    "error" (the stream reports one) or "hang" (until the server stops). `thought` is reasoning, which comes signed.
    With a `status`, `text` is the error's message. `tokens=None` reports no usage.
    """

    text: str = ""
    calls: tuple = ()
    ending: str = "whole"
    status: int = 200
    headers: dict = field(default_factory=dict)
    tokens: int | None = 7
    thought: str = ""

    def __add__(self, other):
        return replace(
            other, text=self.text + other.text, calls=self.calls + other.calls, thought=self.thought + other.thought
        )


def say(text, **how):
    return Step(text, **how)


def think(thought):
    return Step(thought=thought)


def call(tool, raw=None, /, **arguments):
    return Step(calls=((tool, json.dumps(arguments) if raw is None else raw),))


def fail(status, message="It went wrong.", **headers):
    """Asks for a retry at once, so that no test waits."""
    return Step(message, status=status, headers={"Retry-After": "0", **headers})


def hang(text=""):
    return Step(text, ending="hang")


class ScriptedModel:
    """A step may be a function from the `Request` to a step. `then` answers once the script has run out.

    Like a provider, it refuses a request in which a tool call lacks its result. That, or a failed assertion in a
    step, is raised when the `with` block ends.
    """

    def __init__(self, *steps, protocol="openai", then=None):
        self.steps = list(steps)
        self.protocol = protocol
        self.then = then
        self.requests = []
        self.faults = []
        self.hanging = threading.Event()
        self.stopping = threading.Event()

    def script(self, *steps):
        self.steps += steps

    @property
    def variables(self):
        """With an allowance of its own, so that no test spends the developer's."""
        return {
            "ORCHESTRATOR_MODEL": f"{self.protocol}:scripted",
            "ORCHESTRATOR_MODEL_URL": self.url if self.protocol == "anthropic" else f"{self.url}/v1",
            "ORCHESTRATOR_MODEL_KEY": KEY,
            "ORCHESTRATOR_DATA": self._data.name,
        }

    def __enter__(self):
        self._data = tempfile.TemporaryDirectory()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()
        self._data.cleanup()
        if self.faults:
            raise self.faults[0]

    def answer(self, request, protocol):
        self.requests.append(request)
        try:
            request.check()
            protocol.check(request)
            assert self.steps or self.then, "the script has run out"
            step = self.steps.pop(0) if self.steps else self.then
            return step(request) if callable(step) else step
        except Exception as fault:
            self.faults.append(fault)
            return fail(400, repr(fault))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        model, protocol = self.server.model, PROTOCOLS[self.path.partition("?")[0]]
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        step = model.answer(Request(headers, body, list(protocol.read(body))), protocol)
        self.close_connection = True
        try:
            if step.status == 200:
                self._stream(step, list(protocol.events(step, f"call_{len(model.requests)}_")))
            else:
                self._head(step, "application/json")
                self._chunk(json.dumps({"type": "error", "error": {"type": "error", "message": step.text}}))
                self._chunk("")
        except OSError:
            pass  # The client has hung up, as it does on Ctrl-C.

    def _stream(self, step, events):
        self._head(step, "text/event-stream")
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self._chunk(f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n")
        if step.ending == "hang":
            self.server.model.hanging.set()
            self.server.model.stopping.wait()
        elif step.ending != "drop":
            self._chunk("")

    def _head(self, step, kind):
        self.send_response(step.status)
        fixed = {"Content-Type": kind, "Transfer-Encoding": "chunked", "Connection": "close"}
        for name, value in {**fixed, **step.headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def _chunk(self, text):
        data = text.encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def log_message(self, *_):
        pass
