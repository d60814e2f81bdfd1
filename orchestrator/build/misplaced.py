"""Says where the manifest is when it is not where it should be."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from manifest_adapters.records import Family
from orchestrator.build.listing import MANIFEST
from orchestrator.build.project.commands import build_command, command_to_type, script_command
from orchestrator.build.project.outputs import built_folders
from orchestrator.errors import BuildError, NotBuilt
from orchestrator.text import shown
from orchestrator.workspace.exclusions import reason_for_name

_LOOKALIKE = re.compile(r"manifest([._ -].*)?\.json[c5]?(\.\w+)?|manifest(\.txt)?", re.IGNORECASE)
_MOST_NAMED = 3


def is_misnamed_manifest(name: str) -> bool:
    return name != MANIFEST and _LOOKALIKE.fullmatch(name) is not None


def extensions_below(folder: Path) -> list[Path]:
    projects = [*_folders_with_manifest(folder, "*"), *(src.parent for src in _folders_with_manifest(folder, "*/src"))]
    return [path for path in dict.fromkeys(projects) if not (reason_for_name(path.name) or path.is_symlink())]


def no_manifest_in_folder(folder: Path) -> BuildError:
    built, below = built_folders(folder), extensions_below(folder)
    misnamed = [path for path in sorted([*folder.glob("*"), *folder.glob("src/*")]) if is_misnamed_manifest(path.name)]
    if misnamed and not built:
        advice = f"rename or copy {_alternatives([path.relative_to(folder) for path in misnamed])} to {MANIFEST}"
    elif built or below:
        advice = f"point at {_alternatives(built or below)} instead"
    elif os.path.lexists(folder / "package.json"):
        advice = "run the project's own build, then point at the folder that it writes"
    else:
        advice = "point at the folder that holds the extension's manifest"
    return BuildError("no-manifest", f"{shown(folder)} has no {MANIFEST} at its top or in src/: {advice}.")


def not_built(folder: Path, family: Family = "chromium", sign: str | None = None) -> NotBuilt:
    """`sign` says what shows it, such as a missing file."""
    if command := build_command(folder, family) or script_command(folder, family):
        advice = f"give --build, or run `{shown(command_to_type(folder, command))}` there"
    else:
        advice = "run its build, or name that as `command` under [build] in orchestrator.toml and give --build"
    return NotBuilt("not-built", f"{shown(folder)} has not been built{f' ({sign})' if sign else ''}: {advice}.")


def no_manifest_in_archive(archive: Path, names: Iterable[str]) -> BuildError:
    paths = sorted(map(PurePosixPath, names), key=lambda path: (len(path.parts), path))
    if holders := [f"{path.parent}/" for path in paths if path.name == MANIFEST and "node_modules" not in path.parts]:
        advice = f"unpack it and point at {_alternatives(holders)}"
    elif misnamed := [path for path in paths if is_misnamed_manifest(path.name)]:
        advice = f"rename {_alternatives(misnamed)} to {MANIFEST} and pack it again"
    else:
        advice = "pack the contents of the folder that holds the extension's manifest"
    return BuildError("no-manifest", f"{shown(archive)} has no {MANIFEST} at its top: {advice}.")


def _folders_with_manifest(folder: Path, pattern: str) -> list[Path]:
    return sorted(path for path in folder.glob(pattern) if os.path.lexists(path / MANIFEST))


def _alternatives(choices: Sequence[object]) -> str:
    named = " or ".join(map(shown, choices[:_MOST_NAMED]))
    return named if len(choices) <= _MOST_NAMED else f"{named} (or {len(choices) - _MOST_NAMED} more)"
