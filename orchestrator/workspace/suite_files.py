"""The files that the suite names. A cloned project chooses them, so none may be outside the workspace, or a secret."""

import os
from collections.abc import Sequence
from pathlib import Path

from orchestrator.errors import Refusal
from orchestrator.workspace.access import Access
from orchestrator.workspace.suite import bad_setting
from orchestrator.workspace.suite_names import files_matching


def suite_path(workspace: Path, name: str, where: str) -> Path:
    """The real path, at which there need be no file. `where` is the setting, for a message."""
    _require_relative(name, where)
    if not Path(os.path.realpath(workspace / name)).is_relative_to(os.path.realpath(workspace)):
        raise bad_setting(where, f"names {name}, which a link takes outside the workspace: copy the file in.")
    try:
        return Access(workspace, os.environ).readable(name)
    except Refusal as refusal:
        raise bad_setting(where, f"cannot name {name}. {refusal.message}") from None


def suite_file(workspace: Path, name: str, where: str) -> Path:
    path = suite_path(workspace, name, where)
    if not os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises for a name that is too long.)
        raise bad_setting(where, f"names {name}, which is not a file.")
    return path


def matching_files(workspace: Path, patterns: Sequence[str], key: str) -> dict[str, Path]:
    """By name, in the order of the patterns and then of the names. A file that two patterns match counts once."""
    found: dict[Path, str] = {}
    for pattern in patterns:
        _require_relative(pattern, key)
        if not (names := sorted(files_matching(workspace, pattern))):
            folder = f' For the files in that folder, write "{pattern.rstrip("/")}/*".'
            advice = folder if os.path.isdir(workspace / pattern) else ""  # noqa: PTH112
            raise bad_setting(key, f"names {pattern}, which matches no file.{advice}")
        for name in names:
            found.setdefault(suite_file(workspace, name, key), name)
    return {name: path for path, name in found.items()}


def _require_relative(name: str, where: str) -> None:
    if name.startswith(("/", "~/")) or ".." in name.split("/"):
        raise bad_setting(where, f"names {name}: give a path inside the workspace, from its top and with no `..`.")
