"""Runs one installer as a child process, with a deadline."""

import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path

import psutil

from engines import posix
from engines.errors import SetupFailed
from engines.scratch import Scratch

Progress = Callable[[str], None]

TIMEOUT = 900.0
HEARTBEAT = 10.0


def run_installer(
    title: str,
    command: Sequence[str | Path],
    env: Mapping[str, str],
    progress: Progress,
    cwd: Path | None = None,
    *,
    system: bool = False,
) -> None:
    """It ends with us even if we are killed, but not a `system` one: sudo needs our terminal, and apt must finish."""
    # A file and not a pipe: a service that a package starts would hold a pipe open for ever.
    with tempfile.TemporaryFile("w+", errors="replace") as log, closing(Scratch()) as scratch:
        try:
            process = subprocess.Popen(
                command,
                env=env,
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **(posix.OUR_GROUP if system else posix.OWN_GROUP),
            )
        except OSError as error:
            raise SetupFailed(f"{title} could not start: {error.strerror}") from error
        try:
            if not system:
                scratch.adopt(process.pid)
            _wait(title, process, progress)
        finally:
            if process.poll() is None:
                _end_tree(process)
        if process.returncode:
            log.seek(0)
            raise SetupFailed(f"{title}: {_cause(log.read()) or f'exit status {process.returncode}'}")


def _wait(title: str, process: subprocess.Popen[bytes], progress: Progress) -> None:
    started = time.monotonic()
    while True:
        with suppress(subprocess.TimeoutExpired):
            process.wait(min(HEARTBEAT, TIMEOUT))
            return
        elapsed = time.monotonic() - started
        if elapsed >= TIMEOUT:
            raise SetupFailed(f"{title} did not finish within {TIMEOUT:g} s")
        progress(f"Still waiting for {title} ({elapsed:.0f} s)")


def _end_tree(process: subprocess.Popen[bytes]) -> None:
    root = psutil.Process(process.pid)
    tree = [root, *root.children(recursive=True)]
    # Politely first, because sudo passes on SIGTERM but cannot pass on SIGKILL.
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for member in tree:
            with suppress(psutil.Error):
                end(member)
        _, tree = psutil.wait_procs(tree, timeout=3)
    process.poll()


def _cause(output: str) -> str:
    """The first line that names an error, else the last: installers end on stack frames and general advice."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    named = [line for line in lines if re.match(r"E: |[\w.]*Error: ", line)]
    return "".join(named[:1] or lines[-1:])[:300].rstrip(".")
