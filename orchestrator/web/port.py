"""A browser keeps unsaved text under the page's port, so the next preview asks for the same one."""

import json
from pathlib import Path

from orchestrator.workspace.state import make_state_folder, state_folder, write_private

_FILE = "code.json"


def remember_port(workspace: Path, port: int) -> None:
    write_private(make_state_folder(workspace) / _FILE, {"format": 1, "port": port})


def last_port(workspace: Path) -> int:
    """0, for any port, where the Code tab has never been opened."""
    try:
        return int(json.loads((state_folder(workspace) / _FILE).read_bytes())["port"])
    except (OSError, ValueError, KeyError, TypeError):
        return 0
