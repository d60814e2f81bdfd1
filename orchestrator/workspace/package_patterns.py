"""`exclude` and `include` in orchestrator.toml. They belong to the project, so every command packs the same files."""

import os
import posixpath
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.errors import BuildError, UsageError
from orchestrator.workspace.settings import PATTERN_LISTS, SETTINGS_FILE, pattern_lists, read_toml

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

EXCLUDED = f"`exclude` in {SETTINGS_FILE} names it"


@dataclass(frozen=True)
class _Patterns:
    """`lead` is the path from the settings file's folder to the folder that the names count from."""

    lead: str
    lines: tuple[str, ...]

    def match(self, name: str) -> bool:
        return any(ignore_spec(self.lines).match_file(path) for path in self._paths(name))

    def name_file(self, name: str) -> bool:
        lasts = tuple(last for line in self.lines if (last := line.rpartition("/")[2]).strip("*!") and line[0] != "!")
        return self.match(name) and ignore_spec(lasts).match_file(posixpath.basename(name))

    def reach_into(self, folder: str) -> bool:
        return any(line.lstrip("/").startswith(path) for line in self.lines for path in self._paths(f"{folder}/"))

    def _paths(self, name: str) -> Iterator[str]:
        if not name.startswith("../"):
            yield name
        # A pattern for the whole folder, such as `dist`, is meant for the source zip and not for the package in it.
        if self.lead and not ignore_spec(self.lines).match_file(f"{self.lead}manifest.json"):
            yield posixpath.normpath(self.lead + name) + "/" * name.endswith("/")


@dataclass(frozen=True)
class PackagePatterns:
    """A name counts from the folder that they were read for. That of a folder ends in a slash."""

    exclude: tuple[_Patterns, ...] = ()
    include: tuple[_Patterns, ...] = ()

    def excludes(self, name: str) -> bool:
        return any(patterns.match(name) for patterns in self.exclude)

    def includes(self, name: str) -> bool:
        return any(patterns.match(name) for patterns in self.include)

    def includes_by_name(self, name: str) -> bool:
        """A secret needs more than a pattern for its folder."""
        return any(patterns.name_file(name) for patterns in self.include)

    def includes_part_of(self, folder: str) -> bool:
        return self.includes(f"{folder}/") or any(patterns.reach_into(folder) for patterns in self.include)


def read_package_patterns(folder: Path) -> PackagePatterns:
    """From the settings in `folder`, and in the folders above it."""
    folder = Path(os.path.realpath(folder))
    found: dict[str, list[_Patterns]] = {key: [] for key in PATTERN_LISTS}
    for holder in project_folders(folder):
        lead = "" if holder == folder else f"{folder.relative_to(holder).as_posix()}/"
        for key, lines in _lists_in(holder / SETTINGS_FILE).items():
            found[key].append(_Patterns(lead, lines))
    return PackagePatterns(tuple(found["exclude"]), tuple(found["include"]))


def project_folders(folder: Path) -> Iterator[Path]:
    """The folder and those above it, as far as the top of its repository, and short of one that all users share."""
    for each in (folder, *folder.parents):
        with suppress(OSError):
            if each != folder and each.stat().st_mode & stat.S_ISVTX:
                return
        yield each
        if os.path.lexists(each / ".git"):
            return


@lru_cache(maxsize=256)
def ignore_spec(lines: tuple[str, ...]) -> "GitIgnoreSpec":
    """As git does, it passes over a line that is no pattern."""
    from pathspec import GitIgnoreSpec

    valid = []
    for line in lines:
        with suppress(ValueError, re.error):
            GitIgnoreSpec.from_lines([line], backend="simple")
            valid.append(line)
    return GitIgnoreSpec.from_lines(valid, backend="simple")


def _lists_in(file: Path) -> dict[str, tuple[str, ...]]:
    try:
        return pattern_lists(read_toml(file))
    except UsageError as error:
        # A fault that cannot concern the package is for the commands that read the other settings.
        with suppress(OSError):
            text = file.read_bytes().replace(b"\0", b"")
            if any(key.encode() in text for key in PATTERN_LISTS):
                raise BuildError(error.code, error.message, str(file)) from None
        return {}
    except OSError:
        return {}
