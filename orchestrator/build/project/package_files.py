"""Reads a project's package.json, and walks its folders."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from manifest_adapters.shapes import as_object
from orchestrator.workspace.exclusions import reason_for_name

PACKAGE_FILE = "package.json"

_MOST_READ = 1 << 20
_OTHER_PEOPLES = re.compile(
    r"_*(tests?|e2e|specs?|fixtures?|examples?|samples?|templates?|docs?|vendor|third[_-]party)_*", re.IGNORECASE
)


def text_of(path: Path | None) -> str:
    with suppress(OSError):
        if path and path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(_MOST_READ)
    return ""


def package_json(root: Path) -> Mapping[str, Any]:
    with suppress(ValueError, RecursionError):
        return as_object(json.loads(text_of(root / PACKAGE_FILE)))
    return {}


def dependencies_of(root: Path) -> dict[str, str]:
    """The version that is asked for, by each package's name."""
    package = package_json(root)
    sections = (as_object(package.get(section)) for section in ("dependencies", "devDependencies"))
    return {name: str(version) for section in sections for name, version in section.items()}


def scripts_of(root: Path) -> Mapping[str, Any]:
    return as_object(package_json(root).get("scripts"))


def folders_in(folder: Path) -> list[Path]:
    """Without links, node_modules, version control data and the like."""
    with suppress(OSError), os.scandir(folder) as entries:
        below = (entry for entry in entries if entry.is_dir(follow_symlinks=False))
        return sorted(Path(entry.path) for entry in below if not reason_for_name(entry.name))
    return []


def folders_below(folder: Path, depth: int, *, with_samples: bool = False) -> Iterator[Path]:
    """Tests, examples and vendored code hold extensions that are not the project's, so those are passed over."""
    for child in folders_in(folder) if depth else ():
        if with_samples or not _OTHER_PEOPLES.fullmatch(child.name):
            yield child
            yield from folders_below(child, depth - 1, with_samples=with_samples)
