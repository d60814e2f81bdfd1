"""Copies a starter into an empty workspace, whole or not at all."""

import os
from contextlib import ExitStack, suppress
from pathlib import Path

from orchestrator.errors import Refusal
from orchestrator.starters.catalog import Starter
from orchestrator.text import shown
from orchestrator.workspace import exclusions

_GIT_SETTINGS = (".gitignore", ".gitattributes")
# Packages leave these out too, but they show that a project is already here.
_SIGNS_OF_A_PROJECT = (exclusions.DEPENDENCIES, exclusions.SECRETS, exclusions.PRIVATE_KEY)
_MOST_NAMED = 3


def check_empty(workspace: Path) -> None:
    held = sorted(shown(entry.name) for entry in workspace.iterdir() if not _is_housekeeping(entry.name))
    if held:
        more = f" and {len(held) - _MOST_NAMED} more" if len(held) > _MOST_NAMED else ""
        raise Refusal(
            "workspace-not-empty",
            f"A starter needs an empty workspace, and this one holds {', '.join(held[:_MOST_NAMED])}{more}: "
            "make a new folder, and name it with -C.",
        )


def copy_starter(starter: Starter, workspace: Path) -> list[str]:
    """Returns the files written. The user's own .gitignore is kept."""
    names = [name for name in _files_in(starter.folder) if not _is_users_own(workspace / name)]
    # The manifest goes last, so that a running preview never builds half a project.
    names.sort(key=lambda name: name.name == "manifest.json")
    try:
        with ExitStack() as undo:
            for name in names:
                _create(workspace / name, (starter.folder / name).read_bytes(), undo)
            undo.pop_all()
    except OSError as error:
        raise Refusal(
            "unwritable", f"{shown(workspace)} cannot be written ({error.strerror}): mend that, or use another folder."
        ) from error
    return sorted(name.as_posix() for name in names)


def _is_housekeeping(name: str) -> bool:
    return name in _GIT_SETTINGS or exclusions.reason_for_name(name) not in (None, *_SIGNS_OF_A_PROJECT)


def _is_users_own(path: Path) -> bool:
    return path.name in _GIT_SETTINGS and os.path.lexists(path)


def _files_in(folder: Path) -> list[Path]:
    """In a checkout, previewing a starter where it lies leaves state in its folder."""
    names = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return [name for name in names if not any(map(exclusions.reason_for_name, name.parts))]


def _create(path: Path, content: bytes, undo: ExitStack) -> None:
    for folder in reversed(path.parents):
        if not folder.is_dir():
            folder.mkdir()
            undo.callback(_remove_if_empty, folder)
    with path.open("xb") as file:
        undo.callback(path.unlink)
        file.write(content)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
