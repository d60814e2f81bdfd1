"""A spare of each workspace's stores, in the user's data folder. It is read only when the stores themselves have gone.

Its files are hard links where the disk allows, so they take no room and no time.
"""

import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from engines.posix import identity_of
from orchestrator.workspace.access import data_folder
from orchestrator.workspace.kept.copies import files_of
from orchestrator.workspace.kept.owner import OWNER_FILE, Owner, owner_in, owners_under
from orchestrator.workspace.state import STATE_FOLDER

_ORPHAN_SECONDS = 30 * 24 * 3600


def update_spare(workspace: Path, folder: Path, stores: Iterable[str]) -> None:
    """After a write to these stores in `folder`, and under their lock. No command fails for want of a spare."""
    workspace = workspace.resolve()
    with suppress(OSError):
        if _spares().resolve().is_relative_to(workspace):
            return  # Each checkpoint would hold the history itself.
        owner = Owner(str(workspace), identity_of(workspace), str(folder.resolve()))
        spare = _spares() / owner.folder_name
        if owner_in(spare) != owner:
            spare.mkdir(mode=0o700, parents=True, exist_ok=True)
            owner.write(spare)
            _remove_orphans()
        for store in stores:
            files = files_of(folder, store)
            for gone in set(files_of(spare, store)).difference(files):
                (spare / gone).unlink()
            for file in files:
                # Git's own folder is safe enough that a copy of the whole history at each edit is not worth its time.
                _link_or_copy(folder / file, spare / file, may_copy=folder.name == STATE_FOLDER)


def spare_of(workspace: Path, *, git_may_remake: bool) -> tuple[Path, Owner] | None:
    """A new folder at an old path is another workspace, unless git may have deleted the old one with its stores."""
    spare = _spares() / Owner(str(workspace), identity := identity_of(workspace)).folder_name
    if (owner := owner_in(spare)) and (identity or _was_in(workspace, owner)):
        return spare, owner
    if git_may_remake:
        return next(
            ((spare, owner) for spare, owner in owners_under(_spares()).items() if _was_in(workspace, owner)), None
        )
    return None


def _was_in(workspace: Path, owner: Owner) -> bool:
    return Path(owner.stores) == workspace / STATE_FOLDER


def _spares() -> Path:
    return data_folder(os.environ) / "spares"


def _link_or_copy(source: Path, target: Path, *, may_copy: bool) -> None:
    if target.exists() and _stamp(target) == _stamp(source):
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{target.name}.{os.getpid()}~")
    try:
        try:
            draft.hardlink_to(source)
        except OSError:
            if not may_copy:
                target.unlink(missing_ok=True)
                return
            shutil.copy2(source, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _stamp(path: Path) -> tuple[int, int]:
    info = path.stat()
    return info.st_size, info.st_mtime_ns


def _remove_orphans() -> None:
    """A workspace that was only moved still has its stores, and gets a new spare when it is next used."""
    for spare, owner in owners_under(_spares()).items():
        missed = spare / "missed"
        if identity_of(Path(owner.path)) == owner.identity and Path(owner.path).is_dir():
            missed.unlink(missing_ok=True)
        elif not missed.exists() or missed.stat().st_mtime < (spare / OWNER_FILE).stat().st_mtime:
            missed.touch()
        elif time.time() - missed.stat().st_mtime > _ORPHAN_SECONDS:
            shutil.rmtree(spare)
