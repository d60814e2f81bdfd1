"""Which workspace a folder of stores belongs to."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from orchestrator.errors import Refusal
from orchestrator.workspace.state import write_private

FORMAT = 1
OWNER_FILE = "owner.json"


@dataclass(frozen=True)
class Owner:
    """`identity` outlasts a rename of the workspace, and no copy has it. It is empty on a disk that cannot give one.

    `stores` is where the stores lie, in a record that lies elsewhere.
    """

    path: str
    identity: str
    stores: str = ""

    @property
    def folder_name(self) -> str:
        return hashlib.sha256(os.fsencode(self.identity or self.path)).hexdigest()[:16]

    def write(self, folder: Path) -> None:
        write_private(folder / OWNER_FILE, {"format": FORMAT, **asdict(self)})


def owner_in(folder: Path) -> Owner | None:
    path = folder / OWNER_FILE
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise Refusal("newer-format", f"A newer orchestrator wrote {path}: upgrade orchestrator.")
        return Owner(str(stored["path"]), str(stored["identity"]), str(stored["stores"]))
    except (OSError, ValueError, KeyError, TypeError):
        return None


def owners_under(parent: Path) -> dict[Path, Owner]:
    """The most recently written first. A newer release's record is another workspace's concern."""
    found = []
    for record in parent.glob(f"*/{OWNER_FILE}"):
        try:
            if owner := owner_in(record.parent):
                found.append((record.stat().st_mtime_ns, record.parent, owner))
        except (Refusal, OSError):
            continue
    return {folder: owner for _, folder, owner in sorted(found, key=lambda row: row[0], reverse=True)}
