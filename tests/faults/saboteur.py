"""Runs inside orchestrator, and kills one of its own processes, or fills its disk, at an exact moment.

An extension's description gives the orders, such as `driver at eyes`. The victim is frozen, the rung's call is made, and
only then is it killed, so that it always dies with a question unanswered.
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

from engines.chromium.cdp import Connection
from engines.chromium.engine import ChromiumEngine
from engines.chromium.surfaces import Opener
from engines.firefox.engine import FirefoxEngine
from orchestrator.build.builder import Builder
from orchestrator.build.compile.sidecar import Sidecar

# A browser is cleared of one extension while the next is built.
RUNG_OF_CALL = {"install": "install", "activity": "errors", "visit": "eyes", "open": "hands", "reset": "build"}
FROZEN_SECONDS = 0.1
LATE_SECONDS = 1.5

SIGNS = {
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


def find(victim, engine):
    if victim in ("daemon", "disk"):
        return [psutil.Process()]
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if SIGNS[victim, engine](" ".join(process.cmdline()).strip()):
                found.append(process)
    return found


def send(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def fill(folder):
    assert shutil.disk_usage(folder).total < 500_000_000, "Only a test's own small disk may be filled."
    with suppress(OSError), (folder / "ballast").open("ab", buffering=0) as ballast:
        while True:
            ballast.write(bytes(1_000_000))


class Saboteur:
    def __init__(self, log):
        self.log = Path(log)
        self.orders = {}
        self.done = set()
        self.presses = []

    def strike(self, engine, rung, orders):
        """Each order is carried out once, unless it begins with `always`."""
        for order in orders.split(", "):
            victim, _, when = order.removeprefix("always ").partition(" at ")
            if when != rung or (engine, order) in self.done or not (processes := find(victim, engine)):
                continue
            if not order.startswith("always"):
                self.done.add((engine, order))
            with self.log.open("a") as log:
                log.write(f"{engine}: {order}\n")
            if victim == "daemon":
                os.kill(os.getpid(), signal.SIGKILL)
            if victim == "disk":
                fill(Path(os.environ["TMPDIR"]))
                return False
            send(processes, signal.SIGSTOP)
            threading.Timer(FROZEN_SECONDS, send, [processes, signal.SIGKILL]).start()
            return True
        return False

    def wrap_call(self, kind, name):
        call = getattr(kind, name)

        @wraps(call)
        async def sabotaged(engine, *arguments):
            if name == "install":
                self.orders[engine.family] = arguments[0].manifest.get("description", "")
            self.strike(engine.family, RUNG_OF_CALL[name], self.orders.get(engine.family, ""))
            return await call(engine, *arguments)

        setattr(kind, name, sabotaged)

    def wrap_navigation(self):
        """The driver has passed this one on, so what is left unanswered is the page's own reply."""
        call = Connection.send

        async def sabotaged(connection, method, **params):
            answer = await call(connection, method, **params)
            if '"Page.navigate"' in params.get("message", ""):
                self.strike("chromium", "eyes", self.orders.get("chromium", ""))
            return answer

        Connection.send = sabotaged

    def wrap_button(self):
        """As on a busy machine, the press takes effect long after it was taken."""
        press = Opener.press_button

        async def press_late(opener):
            await asyncio.sleep(LATE_SECONDS)
            await press(opener)

        async def sabotaged(opener):
            if self.orders.get("chromium") != "slow button":
                return await press(opener)
            with self.log.open("a") as log:
                log.write("chromium: slow button\n")
            self.presses.append(asyncio.create_task(press_late(opener)))
            return None

        Opener.press_button = sabotaged

    def wrap_start(self, kind, orders):
        start = kind.start

        async def ambush(engine):
            while not self.strike(engine, "launch", self.orders.get(engine, orders)):
                await asyncio.sleep(0.05)

        async def sabotaged(engine, *arguments):
            waiting = asyncio.create_task(ambush(engine.family))
            try:
                return await start(engine, *arguments)
            finally:
                waiting.cancel()

        kind.start = sabotaged

    def wrap_builds(self, orders):
        ask, is_current = Sidecar.ask, Builder.is_current

        def sabotaged_ask(sidecar, request):
            self.strike("chromium", "build", orders)
            return ask(sidecar, request)

        def sabotaged_is_current(builder, build):
            if self.strike(build.family, "handoff", build.manifest.get("description", "")):
                time.sleep(FROZEN_SECONDS * 2)
            return is_current(builder, build)

        Sidecar.ask, Builder.is_current = sabotaged_ask, sabotaged_is_current


def arm(log, early_orders):
    """`early_orders` are for the moments before any extension is installed: the first launch, and compiling."""
    saboteur = Saboteur(log)
    saboteur.wrap_builds(early_orders)
    for kind in (ChromiumEngine, FirefoxEngine):
        saboteur.wrap_start(kind, early_orders)
        for name in RUNG_OF_CALL:
            if (kind, name) != (ChromiumEngine, "visit"):
                saboteur.wrap_call(kind, name)
    saboteur.wrap_navigation()
    saboteur.wrap_button()
