"""The `.out/` folder. Nothing is written there through a link."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from orchestrator.errors import Refusal
from orchestrator.text import shown

OUT = ".out"


@contextmanager
def out_folder(workspace: Path) -> Iterator[Path]:
    folder = workspace / OUT
    try:
        make_own_folder(folder)
        if not os.path.lexists(folder / ".gitignore"):
            with replacing(folder / ".gitignore") as file:
                file.write(b"*\n")
        yield folder
    except OSError as error:
        raise Refusal(
            "unwritable", f"{shown(folder)} cannot be written ({error.strerror}): mend that, and try again."
        ) from error


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """The file appears whole or not at all. A link in its place is replaced, not followed."""
    if path.is_dir() and not path.is_symlink():
        raise Refusal("unsafe-path", f"{shown(path)} is a folder, where a file is to go: remove it.")
    # Not `tempfile`, whose files only their owner may read. Builds, the watcher and checkpoints pass over a tilde.
    draft = path.with_name(f".draft-{secrets.token_hex(8)}~")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def rewrite_source(path: Path, content: bytes) -> None:
    """For a file of the author's, which keeps its mode."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        if path.exists():
            os.fchmod(file.fileno(), stat.S_IMODE(path.stat().st_mode))
        file.write(content)


def make_own_folder(folder: Path) -> None:
    if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
        raise Refusal("unsafe-path", f"{shown(folder)} is not a folder of its own: remove it.")
    folder.mkdir(exist_ok=True)
