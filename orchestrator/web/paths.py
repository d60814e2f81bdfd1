"""Which files the page lists, and which it may reach."""

import os
from collections import deque
from dataclasses import dataclass
from pathlib import Path

from orchestrator.build.limits import MAX_FILES
from orchestrator.errors import Refusal
from orchestrator.text import shown
from orchestrator.workspace import exclusions

_OUT_OF_REACH = {".orchestrator", ".git", ".hg", ".svn", ".jj"}
# Packages leave these out, but they are the author's to edit.
_LISTED_REASONS = (None, exclusions.SECRETS, exclusions.PRIVATE_KEY)
_LISTED_NAMES = ("orchestrator.toml", ".vscode")


@dataclass(frozen=True)
class FileList:
    """`complete` is false when the workspace holds more than an extension may."""

    paths: list[str]
    folders: list[str]
    complete: bool


def is_listed(name: str) -> bool:
    return name in _LISTED_NAMES or exclusions.reason_for_name(name) in _LISTED_REASONS


def list_files(workspace: Path) -> FileList:
    """Links to folders are not followed: what they hold is either listed already or outside."""
    paths: list[str] = []
    folders: list[str] = []
    unread = deque([""])
    while unread and len(paths) + len(unread) <= MAX_FILES:
        parent = unread.popleft()
        try:
            entries = [entry for entry in os.scandir(workspace / parent) if is_listed(entry.name)]
        except OSError:
            continue
        if parent and any(entry.name in exclusions.VIRTUAL_ENVIRONMENT_MARKERS for entry in entries):
            continue
        if parent:
            folders.append(parent.removesuffix("/"))
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                unread.append(f"{parent}{entry.name}/")
            elif not (entry.is_symlink() and os.path.isdir(entry)):  # noqa: PTH112
                paths.append(parent + entry.name)
    return FileList(sorted(paths[:MAX_FILES]), sorted(folders), not unread and len(paths) <= MAX_FILES)


def reach(workspace: Path, name: str) -> Path:
    """The real file that `name` stands for, whether or not it exists."""
    try:
        real = Path(os.path.realpath(workspace / name))
    except ValueError:
        raise Refusal("not-found", f"No file can be named {shown(name)}.") from None
    if not real.is_relative_to(workspace):
        raise Refusal("not-allowed", f"{shown(name)} leads outside the workspace, where this page does not reach.")
    for part in real.relative_to(workspace).parts:
        if part.casefold() in _OUT_OF_REACH:
            raise Refusal("not-allowed", f"{shown(name)} leads into {part}, where this page does not reach.")
    return real
