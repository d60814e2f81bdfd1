"""The workspace's files as a checkpoint sees them. A link is recorded as a link, and never followed."""

import os
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from orchestrator.build import limits
from orchestrator.build.blobs import has_settled, stamp_of
from orchestrator.errors import BuildError, Refusal
from orchestrator.history.store import Store
from orchestrator.text import shown
from orchestrator.workspace import exclusions
from orchestrator.workspace.settings import SETTINGS_FILE


class Entry(NamedTuple):
    """A link's content is its target. A tuple, since thousands are compared at each edit."""

    digest: str
    mode: int

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)


Files = Mapping[str, Entry]


def differing(old: Files, new: Files) -> list[str]:
    return sorted({path for path, _ in old.items() ^ new.items()})


def is_recorded(path: str) -> bool:
    """As far as its name can tell."""
    return all(map(_is_recorded_name, path.split("/")))


@lru_cache(limits.MAX_FILES)
def _is_recorded_name(name: str) -> bool:
    return name not in ("", ".", "..") and (name == SETTINGS_FILE or not exclusions.reason_for_name(name))


def mode_of(info: os.stat_result) -> int:
    return stat.S_IFLNK if stat.S_ISLNK(info.st_mode) else stat.S_IFREG | info.st_mode & 0o777


def content_of(path: Path, info: os.stat_result) -> bytes:
    if stat.S_ISLNK(info.st_mode):
        return os.readlink(bytes(path))  # noqa: PTH115 (a Path would tidy the target)
    # It may have become a link or a pipe since it was listed.
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return file.read() or b""


def scan(store: Store) -> Files:
    """What is on disk now, with every content kept. A file whose stat is unchanged is not read again."""
    began = time.time_ns()
    known = {os.fsdecode(path): rest for path, *rest in store.db.execute("SELECT path, stamp, digest FROM stamps")}
    files = {}
    for name, info in _listed(store).items():
        stamp = stamp_of(info)
        known_stamp, digest = known.pop(name, (None, ""))
        if known_stamp == str(stamp):
            files[name] = Entry(digest, mode_of(info))
            continue
        with _passing_over(store, name):
            content = content_of(store.workspace / name, info)
            if stat.S_ISREG(info.st_mode) and exclusions.is_private_key(name, [content]):
                continue
            files[name] = Entry(store.keep(content), mode_of(info))
            if has_settled(stamp, began):
                row = os.fsencode(name), str(stamp), files[name].digest
                store.db.execute("REPLACE INTO stamps VALUES (?, ?, ?)", row)
    for name in known:
        store.db.execute("DELETE FROM stamps WHERE path = ?", [os.fsencode(name)])
    return files


def _listed(store: Store) -> dict[str, os.stat_result]:
    found: dict[str, os.stat_result] = {}
    budget, folders = limits.Budget(), [""]
    try:
        while folders:
            parent = folders.pop()
            for name, info in _entries(store, parent):
                if stat.S_ISDIR(info.st_mode):
                    budget.add_folder()
                    folders.append(f"{parent}{name}/")
                elif stat.S_ISREG(info.st_mode) or stat.S_ISLNK(info.st_mode):
                    budget.add_file(info.st_size)
                    found[parent + name] = info
    except BuildError:
        raise Refusal(
            "limit-exceeded",
            f"The workspace is over a checkpoint's limit of {limits.MAX_FILES:,} files or "
            f"{limits.MAX_BYTES / 1e6:g} MB: move what the extension does not need out of it.",
        ) from None
    secrets = _linked_secrets(store.workspace)
    return {name: info for name, info in found.items() if not f"{name}/".startswith(secrets)} if secrets else found


def _linked_secrets(workspace: Path) -> tuple[str, ...]:
    """What `.env` links to is that file under another name. Each path ends in a slash."""
    return tuple(
        os.path.relpath(os.path.realpath(entry), os.path.realpath(workspace)) + "/"
        for entry in list(os.scandir(workspace))
        if entry.is_symlink() and exclusions.reason_for_name(entry.name) in (exclusions.SECRETS, exclusions.PRIVATE_KEY)
    )


def _entries(store: Store, parent: str) -> Iterator[tuple[str, os.stat_result]]:
    entries = []
    with _passing_over(store, parent or "."):
        entries = list(os.scandir(store.workspace / parent))
    if parent and any(entry.name in exclusions.VIRTUAL_ENVIRONMENT_MARKERS for entry in entries):
        return
    for entry in entries:
        if _is_recorded_name(entry.name):
            try:
                yield entry.name, entry.stat(follow_symlinks=False)
            except OSError as error:
                _pass_over(store, parent + entry.name, error)


@contextmanager
def _passing_over(store: Store, name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        _pass_over(store, name, error)


def _pass_over(store: Store, name: str, error: OSError) -> None:
    # One that has gone was an editor's temporary file.
    if not isinstance(error, FileNotFoundError):
        store.tell(f"{shown(name)} cannot be read ({error.strerror}), so checkpoints leave it out.")
