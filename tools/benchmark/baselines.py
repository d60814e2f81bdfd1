"""What we are measured against: the bare launch, and web-ext."""

import json
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil

from benchmark import bare_launch
from benchmark.timing import Measure, timed
from engines import discover
from engines.families import Family

WEB_EXT_VERSION = "10.9.0"
_PREFIX = Path(__file__).resolve().parents[2] / ".tools" / f"web-ext-{WEB_EXT_VERSION}"
# web-ext ignores an edit that follows a reload too closely.
_BETWEEN_EDITS = 2


def _program(name: discover.Program) -> str:
    return str(discover.find(name, os.environ))


def _trivial_extension(folder: Path, background: dict[str, object]) -> Path:
    folder.mkdir()
    manifest = {"manifest_version": 3, "name": "Trivial", "version": "1.0", "background": background}
    policy = {"content_security_policy": {"extension_pages": "script-src 'self'"}}
    (folder / "manifest.json").write_text(json.dumps(manifest | policy))
    (folder / "background.js").write_text("")
    return folder


def launching(scratch: Path) -> Measure:
    extension = _trivial_extension(
        scratch / "trivial", {"service_worker": "background.js", "scripts": ["background.js"]}
    )
    (scratch / "warm").mkdir()
    programs = [_program("chromium"), _program("firefox"), _program("geckodriver")]
    command = [sys.executable, "-P", bare_launch.__file__, *programs, str(extension), str(scratch / "warm")]

    def measure() -> float:
        began = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout and process.stdout.readline() == "installed\n"
            return time.perf_counter() - began

    return measure


def _web_ext() -> list[str]:
    node = Path(_program("node"))
    script = _PREFIX / "node_modules" / "web-ext" / "bin" / "web-ext.js"
    if not script.exists():
        install = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", _PREFIX, f"web-ext@{WEB_EXT_VERSION}"]
        path = os.pathsep.join([str(node.parent), os.environ["PATH"]])
        subprocess.run(list(map(str, install)), check=True, env={**os.environ, "PATH": path})
    return [str(node), str(script)]


def _quiet() -> dict[str, str]:
    return {**os.environ, "NO_UPDATE_NOTIFIER": "1"}


def web_ext_linting(folder: Path) -> Measure:
    """Its findings make it exit 1, which is still a whole run."""
    command = [*_web_ext(), "lint", "--source-dir", str(folder), "--output", "json"]
    return lambda: timed(lambda: json.loads(subprocess.run(command, env=_quiet(), capture_output=True).stdout))


@contextmanager
def web_ext_reloading(engine: Family, scratch: Path) -> Iterator[Measure]:
    """From a write until the edited background has run, which it tells by a request to loopback."""
    received: queue.Queue[tuple[str, float]] = queue.Queue()

    class Listener(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            received.put((self.path, time.perf_counter()))
            self.send_error(404)

        def log_message(self, *_: object, **__: object) -> None:
            pass

    background: dict[str, object] = (
        {"service_worker": "background.js"} if engine == "chromium" else {"scripts": ["background.js"]}
    )
    folder = _trivial_extension(scratch / f"web-ext-{engine}", background)
    with ThreadingHTTPServer(("127.0.0.1", 0), Listener) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def edit() -> str:
            path = f"/{time.time_ns()}"
            address = f"http://127.0.0.1:{server.server_port}{path}"
            (folder / "background.js").write_text(f"fetch({address!r}, {{ mode: 'no-cors' }});")
            return path

        def ran(path: str) -> float:
            while (request := received.get(timeout=60))[0] != path:
                pass
            return request[1]

        def measure() -> float:
            time.sleep(_BETWEEN_EDITS)
            began = time.perf_counter()
            return ran(edit()) - began

        first = edit()
        command = [*_web_ext(), "run", "--source-dir", str(folder), "--no-input", *_browser_flags(engine)]
        env = {**_quiet(), "TMPDIR": str(scratch)}
        with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, start_new_session=True) as process:
            try:
                ran(first)
                yield measure
            finally:
                _end_tree(process.pid)
                server.shutdown()


def _end_tree(pid: int) -> None:
    top = psutil.Process(pid)
    for process in [*top.children(recursive=True), top]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _browser_flags(engine: Family) -> list[str]:
    if engine == "firefox":
        preferences = [
            f"--pref={name}={str(value).lower()}" for name, value in bare_launch.firefox_preferences().items()
        ]
        return ["--firefox", _program("firefox"), "--arg=--headless", *preferences]
    flags = ["--headless", *bare_launch.chromium_flags(), *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    return ["--target", "chromium", "--chromium-binary", _program("chromium"), *(f"--arg={flag}" for flag in flags)]
