"""How a command finds the workspace's preview. The preview holds a lock for as long as it lives."""

import fcntl
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from orchestrator import __version__
from orchestrator.workspace.state import write_private

ADDRESS_FILE = "preview.json"
DISCOVERY_FILE = "devtools.json"
LIFE_LOCK = "preview.lock"
START_LOCK = "preview-start.lock"
LOG_FILE = "preview.log"

# Two installs of one version may still differ in what they can import.
THIS_VERSION = f"{__version__} {sys.prefix}"


@dataclass(frozen=True)
class Address:
    """`token` is the user's own. It allows what the HTTP API's token does not."""

    pid: int
    port: int
    token: str
    version: str = THIS_VERSION

    def publish(self, folder: Path) -> None:
        write_private(folder / ADDRESS_FILE, {"format": 1, **asdict(self)})


def read_address(folder: Path) -> Address | None:
    """None unless a preview is alive and has said where. A file left by a dead one is never believed."""
    if not is_running(folder):
        return None
    try:
        stored = json.loads((folder / ADDRESS_FILE).read_bytes())
        return Address(stored["pid"], stored["port"], stored["token"], stored["version"])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def is_running(folder: Path) -> bool:
    if not folder.is_dir():
        return False
    try:
        with locked(folder / LIFE_LOCK, fcntl.LOCK_SH | fcntl.LOCK_NB):
            return False
    except BlockingIOError:
        return True


@contextmanager
def locked(path: Path, how: int = fcntl.LOCK_EX) -> Iterator[None]:
    """`flock` itself, since importing a lock library would cost each command a fifth of its time."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)
