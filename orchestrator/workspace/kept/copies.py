"""The stores by name, and copying them from one folder to another."""

import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

HISTORY, HISTORY_LOCK, TURN_LOCK = "history.db", "history.lock", "turn.lock"
PUBLISH, PUBLISH_LOCK = "publish.json", "publish.lock"
SHARES, SERVER_LOCK = "shares", "server.lock"
TERMINAL = "terminal-history.json"
GIVEN_FILES = "given-files.json"
STORES = (HISTORY, PUBLISH, SHARES, TERMINAL, GIVEN_FILES)


def stores_in(folder: Path) -> list[str]:
    """A link is none, since a cloned project may have brought one that leads anywhere."""
    return [name for name in STORES if os.path.lexists(folder / name) and not (folder / name).is_symlink()]


def files_of(folder: Path, store: str) -> list[Path]:
    """From `folder`, without links, and without locks, which are their holders' alone."""
    paths = [one for part in _parts_of(folder, store) for one in (part, *part.rglob("*"))]
    files = (one for one in paths if one.is_file() and not one.is_symlink() and one.suffix != ".lock")
    return [one.relative_to(folder) for one in files]


def copy_missing(source: Path, target: Path) -> list[str]:
    """Names the stores that `target` lacked. None is put in place until all have been copied."""
    missing = [store for store in stores_in(source) if not os.path.lexists(target / store)]
    with tempfile.TemporaryDirectory(dir=target) as name:
        draft = Path(name)
        for file in (file for store in missing for file in files_of(source, store)):
            (draft / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source / file, draft / file)
            with (draft / file).open("rb") as copy:
                os.fsync(copy.fileno())
        for part in (part for store in missing for part in _parts_of(draft, store)):
            part.replace(target / part.name)
    return missing


def remove(folder: Path, stores: Iterable[str]) -> None:
    for part in (part for store in stores for part in reversed(_parts_of(folder, store))):
        if part.is_dir():
            shutil.rmtree(part)
        else:
            part.unlink()


def _parts_of(folder: Path, store: str) -> list[Path]:
    """After a kill, SQLite needs its journal to undo a write that was half done."""
    return [part for part in (folder / f"{store}-journal", folder / store) if part.exists() and not part.is_symlink()]
