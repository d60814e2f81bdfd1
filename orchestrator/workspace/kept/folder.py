"""A workspace's stores lie in git's own folder, which git never cleans, or with no repository in `.orchestrator/`.

Either goes wherever the project is moved or copied. When the right place changes, the stores are brought there.
"""

import os
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from engines.posix import identity_of, is_locked, locked, user_id
from orchestrator.workspace.kept import copies
from orchestrator.workspace.kept.copies import stores_in
from orchestrator.workspace.kept.owner import OWNER_FILE, Owner, owner_in, owners_under
from orchestrator.workspace.kept.spare import spare_of, update_spare
from orchestrator.workspace.state import make_state_folder, state_folder

_HELD_FOR_LONG = (copies.TURN_LOCK, copies.PUBLISH_LOCK, f"{copies.SHARES}/*/{copies.SERVER_LOCK}")
_ADDRESS = "stores"
"""In `.orchestrator/`, for a workspace that can be moved or copied without git's folder: where its stores are."""


@dataclass(frozen=True)
class _Place:
    workspace: Path
    state: Path
    folder: Path
    owner: Owner
    is_below_git: bool = False
    """The workspace is a subfolder or a linked worktree, so git's folder is not inside it."""


@dataclass(frozen=True)
class _Origin:
    """Stores that are to be brought over. They are also left where they are, unless they are this workspace's alone."""

    folder: Path
    is_ours: bool


def kept_folder(workspace: Path, *, create: bool = False) -> Path:
    """Without `create`, a workspace that has stored nothing gets no folder."""
    place = _place_of(workspace.resolve())
    origin = _origin_for(place)
    if origin and origin.is_ours and _is_in_use(origin.folder):
        update_spare(place.workspace, origin.folder, copies.STORES)
        return origin.folder
    if origin or (owner_in(place.folder) != place.owner and (create or stores_in(place.folder))):
        try:
            _settle(place)
        except OSError:
            # With a full disk or no right to write, what is stored can still be read where it is.
            for folder in (place.folder, place.state):
                if stores_in(folder):
                    return folder
            raise
    _leave_address(place)
    return place.folder


def _place_of(workspace: Path) -> _Place:
    state, identity = state_folder(workspace), identity_of(workspace)
    if git := _git_folder(workspace):
        # The path counts from git's folder, so it holds in a copy of the repository, and on another disk.
        owner, home = Owner(os.path.relpath(workspace, git), identity), git / "orchestrator"
        known = owners_under(home)
        found = [folder for folder, one in known.items() if identity and one.identity == identity]
        found += [folder for folder, one in known.items() if one.path == owner.path]
        if found or os.access(git, os.W_OK):
            folder = found[0] if found else home / owner.folder_name
            return _Place(workspace, state, folder, owner, git.parent != workspace)
    return _Place(workspace, state, state, Owner(str(workspace), identity))


def _git_folder(workspace: Path) -> Path | None:
    for top in (workspace, *workspace.parents):
        with suppress(OSError, ValueError):
            git = top / ".git"
            if git.is_file():
                git = top / os.fsdecode(git.read_bytes().removeprefix(b"gitdir:").strip())
            if (git / "HEAD").is_file():
                # Like git, we trust no repository that another user has put above the folder.
                is_trusted = git.stat().st_uid in (workspace.stat().st_uid, user_id())
                return git.resolve() if is_trusted and not (git / "orchestrator").is_symlink() else None
    return None


def _origin_for(place: _Place) -> _Origin | None:
    held = stores_in(place.folder)
    if set(stores_in(place.state)).difference(held):
        return _Origin(place.state, is_ours=True)
    if held or owner_in(place.folder):
        return None
    spare = spare_of(place.workspace, git_may_remake=place.is_below_git)
    if spare and _belongs_to(place, earlier := Path(spare[1].stores)) and stores_in(earlier):
        return _Origin(earlier, is_ours=True)
    if (address := owner_in(place.state / _ADDRESS)) and owner_in(named := Path(address.stores)) and stores_in(named):
        return _Origin(named, _belongs_to(place, named))
    return _Origin(spare[0], is_ours=False) if spare and stores_in(spare[0]) else None


def _belongs_to(place: _Place, folder: Path) -> bool:
    owner = owner_in(folder)
    return bool(owner and owner.identity and owner.identity == place.owner.identity)


def _is_in_use(folder: Path) -> bool:
    """A turn, a `publish` or a server of links goes on using the folder that it began with."""
    return any(is_locked(lock) for pattern in _HELD_FOR_LONG for lock in folder.glob(pattern))


def _settle(place: _Place) -> None:
    if place.folder == place.state:
        make_state_folder(place.workspace)
    place.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(place.folder / "owner.lock"):
        # Another process may have done it meanwhile.
        if origin := _origin_for(place):
            _bring_over(origin, place.folder)
        elif place.is_below_git and not stores_in(place.folder):
            with suppress(OSError):
                make_state_folder(place.workspace)
        place.owner.write(place.folder)
        update_spare(place.workspace, place.folder, copies.STORES)


def _bring_over(origin: _Origin, folder: Path) -> None:
    can_lock = os.access(origin.folder, os.W_OK)
    with locked(origin.folder / copies.HISTORY_LOCK) if can_lock else nullcontext():
        brought = copies.copy_missing(origin.folder, folder)
        if origin.is_ours and can_lock:
            (origin.folder / OWNER_FILE).unlink(missing_ok=True)
            copies.remove(origin.folder, brought)


def _leave_address(place: _Place) -> None:
    """It does not bring `.orchestrator/` back, whose files would then stand in the way of `git stash pop`."""
    address = replace(place.owner, stores=str(place.folder))
    if place.is_below_git and place.folder.is_dir() and owner_in(place.state / _ADDRESS) != address:
        with suppress(OSError):
            if not (place.state / _ADDRESS).is_symlink():
                (place.state / _ADDRESS).mkdir(exist_ok=True)
                address.write(place.state / _ADDRESS)
