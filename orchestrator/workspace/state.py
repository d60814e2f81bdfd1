"""The `.orchestrator/` folder of running state. Every command imports this, so it stays light."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from orchestrator.errors import Refusal

STATE_FOLDER = ".orchestrator"


def state_folder(workspace: Path) -> Path:
    """In the user's cache instead, when the workspace cannot be written."""
    folder = workspace / STATE_FOLDER
    if folder.is_symlink() or folder.is_file():
        raise Refusal("unsafe-path", f"{folder} is not a folder of its own: remove it.")
    if folder.is_dir() or os.access(workspace, os.W_OK):
        return folder
    import hashlib

    from engines.discover import cache_dir

    return cache_dir() / "workspaces" / hashlib.sha256(bytes(workspace)).hexdigest()[:16]


def make_state_folder(workspace: Path) -> Path:
    folder = state_folder(workspace)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (folder / ".gitignore").exists():
        write_private(folder / ".gitignore", "*\n")
    return folder


def write_private(path: Path, content: str | Mapping[str, object]) -> None:
    """Mode 0600, whole or not at all, and never through a link."""
    import tempfile

    descriptor, name = tempfile.mkstemp(dir=path.parent)
    try:
        with os.fdopen(descriptor, "w") as draft:
            draft.write(content if isinstance(content, str) else json.dumps(content))
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
