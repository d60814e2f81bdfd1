"""Runs inside orchestrator, and kills one of its own processes, or fills its disk, at an exact moment.

An extension's description lists the faults, such as `driver at eyes`. The target is frozen, the rung's call is made,
and only then is it killed, so that it always dies with a call unanswered.
"""

import asyncio
import os
import shutil
import signal
import threading
import time
from contextlib import suppress
from functools import wraps
from pathlib import Path

import psutil

from engines.chromium.engine import ChromiumEngine
from engines.chromium.pipe import Pipe
from engines.chromium.surfaces import Opener
from engines.firefox.engine import FirefoxEngine
from orchestrator.build.builder import Builder
from orchestrator.build.compile.sidecar import Sidecar

# A browser is cleared of one extension while the next is built.
RUNG_OF_CALL = {"install": "install", "activity": "errors", "visit": "eyes", "open": "hands", "reset": "build"}
FROZEN_SECONDS = 0.1
LATE_SECONDS = 1.5

MATCHES_COMMAND_LINE = {
    ("browser", "chromium"): lambda line: (
        "--user-data-dir" in line and "--type=" not in line and "crashpad" not in line
    ),
    ("browser", "firefox"): lambda line: "--marionette " in line,
    ("driver", "chromium"): lambda line: "run-driver" in line,
    ("driver", "firefox"): lambda line: "--connect-existing" in line,
    ("extension-process", "chromium"): lambda line: "--extension-process" in line,
    ("extension-process", "firefox"): lambda line: "-contentproc" in line and line.endswith(" tab"),
    ("node", "chromium"): lambda line: "sidecar.js" in line,
    ("esbuild", "chromium"): lambda line: "esbuild" in line and "--service" in line,
}


def find(target, engine):
    if target in ("daemon", "disk"):
        return [psutil.Process()]
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if MATCHES_COMMAND_LINE[target, engine](" ".join(process.cmdline()).strip()):
                found.append(process)
    return found


def send(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def fill(folder):
    assert shutil.disk_usage(folder).total < 500_000_000, "Only a test's own small disk may be filled."
    with suppress(OSError), (folder / "filler").open("ab", buffering=0) as filler:
        while True:
            filler.write(bytes(1_000_000))


class Injector:
    def __init__(self, log):
        self.log = Path(log)
        self.faults = {}
        self.done = set()
        self.presses = []

    def inject(self, engine, rung, faults):
        """Each fault is injected once, unless it begins with `always`."""
        for fault in faults.split(", "):
            target, _, when = fault.removeprefix("always ").partition(" at ")
            if when != rung or (engine, fault) in self.done or not (processes := find(target, engine)):
                continue
            if not fault.startswith("always"):
                self.done.add((engine, fault))
            with self.log.open("a") as log:
                log.write(f"{engine}: {fault}\n")
            if target == "daemon":
                os.kill(os.getpid(), signal.SIGKILL)
            if target == "disk":
                fill(Path(os.environ["TMPDIR"]))
                return False
            send(processes, signal.SIGSTOP)
            threading.Timer(FROZEN_SECONDS, send, [processes, signal.SIGKILL]).start()
            return True
        return False

    def wrap_call(self, kind, name):
        call = getattr(kind, name)

        @wraps(call)
        async def wrapped(engine, *arguments):
            if name == "install":
                self.faults[engine.family] = arguments[0].manifest.get("description", "")
            self.inject(engine.family, RUNG_OF_CALL[name], self.faults.get(engine.family, ""))
            return await call(engine, *arguments)

        setattr(kind, name, wrapped)

    def wrap_navigation(self):
        """Injects once the navigation has been sent, so the unanswered call is the page's own."""
        request = Pipe.request

        def wrapped(pipe, method, *arguments):
            reply = request(pipe, method, *arguments)
            if method == "Page.navigate":
                self.inject("chromium", "eyes", self.faults.get("chromium", ""))
            return reply

        Pipe.request = wrapped

    def wrap_button(self):
        """As on a busy machine, the press takes effect long after the call returned."""
        press = Opener.press_button

        async def press_late(opener):
            await asyncio.sleep(LATE_SECONDS)
            await press(opener)

        async def wrapped(opener):
            if self.faults.get("chromium") != "slow button":
                return await press(opener)
            with self.log.open("a") as log:
                log.write("chromium: slow button\n")
            self.presses.append(asyncio.create_task(press_late(opener)))
            return None

        Opener.press_button = wrapped

    def wrap_start(self, kind, faults):
        start = kind.start

        async def inject_once_started(engine):
            while not self.inject(engine, "launch", self.faults.get(engine, faults)):
                await asyncio.sleep(0.05)

        async def wrapped(engine, *arguments):
            waiting = asyncio.create_task(inject_once_started(engine.family))
            try:
                return await start(engine, *arguments)
            finally:
                waiting.cancel()

        kind.start = wrapped

    def wrap_builds(self, faults):
        ask, is_current = Sidecar.ask, Builder.is_current

        def wrapped_ask(sidecar, request):
            self.inject("chromium", "build", faults)
            return ask(sidecar, request)

        def wrapped_is_current(builder, build):
            if self.inject(build.family, "handoff", build.manifest.get("description", "")):
                time.sleep(FROZEN_SECONDS * 2)
            return is_current(builder, build)

        Sidecar.ask, Builder.is_current = wrapped_ask, wrapped_is_current


def install(log, early_faults):
    """`early_faults` are for the moments before any extension is installed: the first launch, and compiling."""
    injector = Injector(log)
    injector.wrap_builds(early_faults)
    for kind in (ChromiumEngine, FirefoxEngine):
        injector.wrap_start(kind, early_faults)
        for name in RUNG_OF_CALL:
            if (kind, name) != (ChromiumEngine, "visit"):
                injector.wrap_call(kind, name)
    injector.wrap_navigation()
    injector.wrap_button()
