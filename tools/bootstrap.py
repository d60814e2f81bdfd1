"""Creates or updates .venv. environment.sh calls it, with the standard library alone, when the stamp is stale."""

import compileall
import fcntl
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
STAMP = VENV / "installed-from"
HEARTBEAT_SECONDS = 10


def main(purpose: str, inputs: bytes) -> None:
    (ROOT / ".tools").mkdir(exist_ok=True)
    with (ROOT / ".tools" / "venv.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print("Waiting for another run that is setting up .venv", flush=True)
            fcntl.flock(lock, fcntl.LOCK_EX)
        stamp = purpose.encode() + b"\n" + inputs
        if not is_usable():
            advice = "install Python's venv module (on Debian: apt-get install python3-venv)"
            step(f"Creating {VENV}", [sys.executable, "-I", "-m", "venv", "--clear", VENV], advice, lock.fileno())
        if STAMP.exists() and STAMP.read_bytes() in (stamp, b"dev\n" + inputs):
            return
        STAMP.unlink(missing_ok=True)
        project = ".[dev]" if purpose == "dev" else ".[agent]"
        pip = [PYTHON, "-I", "-m", "pip", "install", "-qq", "--disable-pip-version-check"]
        command = [*pip, "--constraint", "constraints.txt", "--editable", project]
        step(
            "Installing the Python packages, which takes a minute or two",
            command,
            "see pip's message above",
            lock.fileno(),
        )
        # pip does this for any install but an editable one.
        for package in ("orchestrator", "engines", "manifest_adapters"):
            compileall.compile_dir(ROOT / package, quiet=2)
        STAMP.write_bytes(stamp)


def is_usable() -> bool:
    """Not when it is missing or half made, has lost its Python, or was moved: its scripts hold absolute paths."""
    try:
        return subprocess.run([VENV / "bin" / "pip", "--version"], capture_output=True).stdout.count(bytes(VENV)) > 0
    except OSError:
        return False


def step(title: str, command: Sequence[object], advice: str, lock: int) -> None:
    print(title, flush=True)
    # The child shares the lock, so it stays held if this process is killed and pip goes on.
    with subprocess.Popen(list(map(str, command)), cwd=ROOT, pass_fds=[lock]) as child:
        began = time.monotonic()
        while child.returncode is None:
            try:
                child.wait(HEARTBEAT_SECONDS)
            except subprocess.TimeoutExpired:
                print(f"  still at it ({time.monotonic() - began:.0f} s)", flush=True)
    if child.returncode:
        print(f"setup-failed: {title} failed: {advice}.")
        sys.exit(3)


if __name__ == "__main__":
    try:
        main(sys.argv[1], os.fsencode(sys.argv[2]))
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        print(f"setup-failed: Cannot set up {VENV} ({error.strerror}): use a checkout that you can write to.")
        sys.exit(3)
