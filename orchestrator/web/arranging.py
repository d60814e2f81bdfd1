"""Creating, moving and deleting the workspace's files. Each is one checkpoint."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from orchestrator.errors import Refusal
from orchestrator.history.api import History
from orchestrator.history.checkpoints import named
from orchestrator.text import shown
from orchestrator.web.documents import read_document, save_document
from orchestrator.web.paths import is_listed, reach


def create(workspace: Path, name: str, text: str) -> str:
    """Returns its path as the tree lists it."""
    path = _unused(workspace, name)
    with _recorded(workspace, f"Created {shown(path.relative_to(workspace))}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(text.encode(errors="replace"))
    return path.relative_to(workspace).as_posix()


def overwrite(workspace: Path, name: str, text: str) -> str:
    """The same for a text file that is there already."""
    listed = _existing(workspace, name).relative_to(workspace).as_posix()
    with _recorded(workspace, f"Replaced {shown(listed)}"):
        save_document(workspace, listed, text, read_document(workspace, listed).version)
    return listed


def move(workspace: Path, name: str, to: str) -> str:
    """A `to` that ends in a slash is the folder to move it into."""
    old = _existing(workspace, name)
    new = _unused(workspace, f"{to}{old.name}".lstrip("/") if to.endswith("/") else to)
    if new.is_relative_to(old):
        raise Refusal("cannot-write", f"{shown(name)} cannot be moved into itself.")
    with _recorded(workspace, f"Moved {shown(name)} to {shown(new.relative_to(workspace))}"):
        new.parent.mkdir(parents=True, exist_ok=True)
        old.rename(new)
    return new.relative_to(workspace).as_posix()


def delete(workspace: Path, name: str, *, for_good: bool) -> None:
    """Unless `for_good`, it refuses what no checkpoint would hold."""
    path = _existing(workspace, name)
    is_folder = path.is_dir() and not path.is_symlink()
    if not for_good:
        kept = History(workspace).files()
        inside = (one for one in path.rglob("*") if one.is_symlink() or not one.is_dir()) if is_folder else [path]
        if lost := sorted({one.relative_to(workspace).as_posix() for one in inside} - kept.keys()):
            raise Refusal("not-kept", f"No checkpoint holds {named(lost)}, so it could not be restored.")
    with _recorded(workspace, f"Deleted {shown(name)}"):
        shutil.rmtree(path) if is_folder else path.unlink()


def _entry(workspace: Path, name: str) -> Path:
    """A link itself, and not what it leads to."""
    written = Path(name.strip())
    if written.name in ("", "..") or written.is_absolute() or name.rstrip().endswith("/") or "\0" in name:
        raise Refusal("bad-arguments", "Give a file's path from the top of the workspace, such as lib/notes.js.")
    path = reach(workspace, str(written.parent)) / written.name
    if not all(map(is_listed, path.relative_to(workspace).parts)):
        raise Refusal("not-allowed", f"The tree does not list {shown(name)}, so it does not change it.")
    return path


def _existing(workspace: Path, name: str) -> Path:
    if not os.path.lexists(path := _entry(workspace, name)):
        raise Refusal("not-found", f"There is no {shown(name)}.")
    return path


def _unused(workspace: Path, name: str) -> Path:
    path = _entry(workspace, name)
    if os.path.isdir(path):  # noqa: PTH112
        raise Refusal("cannot-write", f"{shown(name)} is a folder: choose another name, or a path inside it.")
    if os.path.lexists(path):
        raise Refusal("exists", f"{shown(name)} exists already: choose another name.")
    nearest = next(parent for parent in path.parents if os.path.lexists(parent))
    if not nearest.is_dir():
        raise Refusal("cannot-write", f"{shown(nearest.relative_to(workspace))} is a file, so it cannot hold another.")
    return path


@contextmanager
def _recorded(workspace: Path, message: str) -> Iterator[None]:
    with History(workspace).author_changes(message):
        # Caught here, or the history would take it for a fault of its own store.
        try:
            yield
        except OSError as error:
            raise Refusal("cannot-write", f"That could not be done: {error.strerror}.") from error
