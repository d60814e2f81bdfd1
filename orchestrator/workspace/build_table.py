"""`[build]` in a project's orchestrator.toml: how it is built, where that cannot be told from its package.json."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from engines.families import FAMILIES, Family
from orchestrator.errors import UsageError
from orchestrator.workspace.settings import PATTERN_LISTS, SETTINGS_FILE, read_toml

_NAMES: Mapping[str, Family] = {"chromium": "chromium", "chrome": "chromium", "firefox": "firefox"}
_FORM = "command and output, each a text, under [build] for both browsers or under [build.chromium] and [build.firefox]"


@dataclass(frozen=True)
class BuildTable:
    """No command runs without `--build`. `watch` keeps the output up to date, for `dev --build`."""

    command: dict[Family, str] = field(default_factory=dict)
    output: dict[Family, str] = field(default_factory=dict)
    watch: dict[Family, str] = field(default_factory=dict)


def read_build_table(root: Path) -> BuildTable:
    found = BuildTable()
    # A browser's own value comes last, and so wins.
    for path, value in sorted(_values(read_toml(root / SETTINGS_FILE).get("build", {})), key=lambda one: len(one[0])):
        keys, names = [word for word in path if word not in _NAMES], [word for word in path if word in _NAMES]
        if len(keys) != 1 or keys[0] not in vars(found) or len(names) > 1 or not (isinstance(value, str) and value):
            raise UsageError("bad-setting", f"{'.'.join(['build', *path])} in {SETTINGS_FILE} is wrong. Give {_FORM}.")
        if keys == ["output"] and (PurePosixPath(value).is_absolute() or ".." in PurePosixPath(value).parts):
            raise UsageError("bad-setting", f"The build's output in {SETTINGS_FILE} must be inside the project.")
        vars(found)[keys[0]].update(dict.fromkeys([_NAMES[name] for name in names] or FAMILIES, value))
    return found


def usable_build_table(root: Path) -> BuildTable:
    """Empty if it is wrong, so that the project can still be opened to mend it. `--build` and `verify` refuse it."""
    try:
        return read_build_table(root)
    except UsageError:
        return BuildTable()


def has_other_settings(root: Path) -> bool:
    """Raises for a `[build]` that is wrong."""
    try:
        others = read_toml(root / SETTINGS_FILE).keys() - {"build", *PATTERN_LISTS}
    except UsageError:
        return True
    read_build_table(root)
    return bool(others)


def _values(table: Any, path: tuple[str, ...] = ()) -> list[tuple[tuple[str, ...], Any]]:
    if not isinstance(table, dict):
        return [(path, table)]
    return [found for key, value in table.items() for found in _values(value, (*path, key))]
