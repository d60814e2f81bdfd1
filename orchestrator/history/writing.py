"""Changes the files on disk from one checkpoint's to another's. Running it again finishes an interrupted run."""

import errno
import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from orchestrator.history.files import Entry, Files, content_of, mode_of
from orchestrator.history.store import Store, digest_of

# Builds, the watcher and checkpoints all take a name that ends in a tilde for an editor's litter.
_DRAFT = ".orchestrator-restoring~"
_UNKNOWN = Entry("", 0)


def rewrite(store: Store, paths: Sequence[str], old: Files, new: Files) -> list[str]:
    """Returns the paths that were spared: they hold something that is in neither, which no checkpoint may have."""
    spared = []
    # Removals come first, since a file may give way to a folder, or a folder to a file.
    for name in sorted(paths, key=lambda name: name in new):
        path, found = store.workspace / name, None
        if not _in_the_way(store.workspace, name):
            if os.path.lexists(draft := path.with_name(_DRAFT)):
                draft.unlink()
            found = _entry_at(path)
        if found == new.get(name):
            continue
        if found != old.get(name):
            spared.append(name)
        elif name in new:
            _write(store, name, new[name])
        else:
            path.unlink()
    for name in paths:
        if name not in new and not _in_the_way(store.workspace, name):
            _remove_emptied_folders(store.workspace, name)
    return sorted(spared)


def _folders_of(workspace: Path, name: str) -> list[Path]:
    """Innermost first."""
    return [workspace / parent for parent in Path(name).parents[:-1]]


def _in_the_way(workspace: Path, name: str) -> Path | None:
    """A link or a file that stands where the path needs a folder."""
    for folder in reversed(_folders_of(workspace, name)):
        if os.path.lexists(folder) and not stat.S_ISDIR(folder.lstat().st_mode):
            return folder
    return None


def _entry_at(path: Path) -> Entry | None:
    try:
        info = path.lstat()
        if stat.S_ISREG(info.st_mode) or stat.S_ISLNK(info.st_mode):
            return Entry(digest_of(content_of(path, info)), mode_of(info))
    except FileNotFoundError:
        return None
    except PermissionError:
        return _UNKNOWN
    return None if stat.S_ISDIR(info.st_mode) else _UNKNOWN


def _write(store: Store, name: str, entry: Entry) -> None:
    path, content = store.workspace / name, store.content(entry.digest)
    if obstacle := _in_the_way(store.workspace, name):
        raise OSError(errno.ENOTDIR, "it is in the way of a folder", str(obstacle))
    if path.is_dir() and not path.is_symlink():
        _remove_empty_tree(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(_DRAFT)
    try:
        if entry.is_link:
            draft.symlink_to(os.fsdecode(content))
        else:
            with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                file.write(content)
                os.fchmod(file.fileno(), entry.mode & 0o777)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def _remove_empty_tree(folder: Path) -> None:
    for entry in folder.iterdir():
        if entry.is_symlink() or not entry.is_dir():
            raise OSError(errno.ENOTEMPTY, "no checkpoint holds it, and its folder must give way to a file", str(entry))
        _remove_empty_tree(entry)
    folder.rmdir()


def _remove_emptied_folders(workspace: Path, name: str) -> None:
    with suppress(OSError):
        for folder in _folders_of(workspace, name):
            with suppress(FileNotFoundError):
                folder.rmdir()
