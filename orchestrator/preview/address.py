"""How a command finds the workspace's preview. The preview holds a lock for as long as it lives."""

import json
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

from engines.posix import is_locked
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
    return folder.is_dir() and is_locked(folder / LIFE_LOCK)
