"""Which files belong to a suite, so that no package holds them. A fault in the settings hides none of them."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from orchestrator.errors import UsageError
from orchestrator.workspace.package_patterns import project_folders
from orchestrator.workspace.settings import SETTINGS_FILE, SUITE_KEYS, read_toml

IN_THE_SUITE = f"it is part of the test suite in {SETTINGS_FILE}"

_NAMES_NO_FILE = ("url", "body", "headers", "method")
_REFERENCE = re.compile(rb"""(?:\b(?:src|href|poster)\s*=\s*["']?|\burl\(\s*["']?)([^"'>)?#\n]{1,300})""", re.I)


@dataclass(frozen=True)
class SuiteNames:
    named: frozenset[str] = frozenset()
    assets: frozenset[str] = frozenset()
    """What its saved pages load from beside themselves. The extension may use such a file too."""


def suite_names(folder: Path) -> SuiteNames:
    """Of each workspace that holds `folder`, by their paths from `folder`."""
    folder = Path(os.path.realpath(folder))
    found = [(key, file) for top in project_folders(folder) for key, file in _named_files(top)]
    named = (path for _, file in found for path in (file, os.path.realpath(file)))
    assets = (asset for key, file in found if key == "pages" for asset in _assets_of(file))
    return SuiteNames(*(frozenset(os.path.relpath(path, folder) for path in paths) for paths in (named, assets)))


def suite_stamps(workspace: Path) -> list[tuple[str, int, int]]:
    """They change when the suite or one of its files does."""
    names, stamps = suite_names(workspace), []
    for name in sorted({SETTINGS_FILE, *names.named, *names.assets} if names.named or _table(workspace) else ()):
        with suppress(OSError):
            status = (workspace / name).stat()
            stamps.append((name, status.st_mtime_ns, status.st_size))
    return stamps


def files_matching(workspace: Path, pattern: str) -> Iterator[str]:
    """Only `*` and `**` are special, since a file may well be named `[id].txt`. Neither matches a hidden name."""
    found = _below(workspace, [part for part in pattern.split("/") if part not in ("", ".")])
    return (path.relative_to(workspace).as_posix() for path in found)


def _below(path: Path, parts: Sequence[str]) -> Iterator[Path]:
    """`glob` would take `**` through links, which may lead out of the workspace or in a circle."""
    with suppress(OSError):
        if not parts:
            yield from [path] if os.path.lexists(path) and not path.is_dir() else []
        elif parts[0] == "**":
            yield from _below(path, parts[1:] or ["*"])
            for folder in _entries(path, "*"):
                if folder.name != "node_modules" and not folder.is_symlink():
                    yield from _below(folder, parts) if folder.is_dir() else ()
        else:
            for entry in _entries(path, parts[0]) if "*" in parts[0] else [path / parts[0]]:
                yield from _below(entry, parts[1:])


def _entries(folder: Path, pattern: str) -> list[Path]:
    escaped = "*".join(map(glob.escape, re.split(r"\*+", pattern)))
    return [folder / name for name in glob.iglob(escaped, root_dir=folder)]  # noqa: PTH207


def _table(workspace: Path) -> dict[str, Any]:
    try:
        return {key: value for key, value in read_toml(workspace / SETTINGS_FILE).items() if key in SUITE_KEYS}
    except (UsageError, OSError):
        return {}


def _named_files(workspace: Path) -> Iterator[tuple[str, Path]]:
    for key, value in _table(workspace).items():
        for written in _texts(value):
            pattern = written.strip().replace("\\", "/")
            if not pattern.startswith("/") and ".." not in pattern.split("/") and "\0" not in pattern:
                yield from ((key, workspace / name) for name in files_matching(workspace, pattern))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        yield from (text for one in value for text in _texts(one))
    elif isinstance(value, dict):
        yield from _texts([one for key, one in value.items() if key not in _NAMES_NO_FILE])


def _assets_of(page: Path) -> Iterator[Path]:
    """Those that it names, and the folder that a browser's Save Page As makes."""
    with suppress(OSError):
        named = (page.parent / name for name in _references(page, page.stat().st_mtime_ns))
        yield from filter(os.path.isfile, named)
        yield from filter(os.path.isfile, (page.parent / f"{page.stem}_files").rglob("*"))


@lru_cache(maxsize=64)
def _references(page: Path, _modified: int) -> frozenset[str]:
    written = (unquote(one.decode(errors="replace")).strip() for one in _REFERENCE.findall(page.read_bytes()))
    return frozenset(name.lstrip("/") for name in written if ":" not in name and ".." not in name and "." in name)
