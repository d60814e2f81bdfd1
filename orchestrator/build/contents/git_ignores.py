"""What git ignores. In a repository git itself says; elsewhere, or with no git, the .gitignore files are read."""

import os
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from orchestrator.build.blobs import Stamp, stamp_of
from orchestrator.workspace.package_patterns import ignore_spec, project_folders

IGNORED = "git ignores it"

_GIT_SECONDS = 60
_LARGEST_FILE = 1_000_000
# A repository's own settings could name a program as its file monitor.
_LIST_IGNORED = "git -c core.fsmonitor=false ls-files -z --others --ignored --exclude-standard --directory"
# A hook has these set, for a repository that may not be the one we ask about.
_FOR_ONE_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


@dataclass(frozen=True)
class _Rules:
    """For one folder's entries: git's own list of ignored paths, or else each .gitignore file, the nearest first."""

    listed: frozenset[str] | None = None
    files: tuple[tuple[str, tuple[str, ...]], ...] = ()


class GitIgnores:
    """A name counts from `folder`, and that of a folder ends in a slash.

    An outer project that ignores `folder` as a whole says nothing about its parts, so then only its own files count.
    """

    def __init__(self, folder: Path) -> None:
        self._top = os.path.realpath(folder)
        self._rules: dict[str, _Rules] = {}
        self._ignored: dict[str, bool] = {}
        outermost, *inner = reversed([str(each) for each in project_folders(Path(self._top))])
        found = self._rules_in(outermost, _Rules())
        for each in inner:
            found = self._rules_in(each, _Rules() if _matches(found, f"{each}/") else found)
        self._rules[self._top] = found

    def covers(self, name: str) -> bool:
        if name not in self._ignored:
            parent = name.removesuffix("/").rpartition("/")[0]
            self._ignored[name] = (bool(parent) and self.covers(f"{parent}/")) or _matches(
                self._rules_for(parent), f"{self._top}/{name}"
            )
        return self._ignored[name]

    def _rules_for(self, folder: str) -> _Rules:
        path = f"{self._top}/{folder}" if folder else self._top
        if path not in self._rules:
            self._rules[path] = self._rules_in(path, self._rules_for(folder.rpartition("/")[0]))
        return self._rules[path]

    def _rules_in(self, folder: str, outer: _Rules) -> _Rules:
        if os.path.lexists(f"{folder}/.git"):
            outer = _Rules(_ask_git(folder, about=max(folder, self._top, key=len)))
        lines = () if outer.listed is not None else _lines_of(Path(folder, ".gitignore"))
        return _Rules(None, ((f"{folder}/", lines), *outer.files)) if lines else outer


def outer_stamps(folder: Path) -> list[Stamp | None]:
    """These change when git's answer may, for a reason that the folder's own files do not show."""
    names = (".gitignore", ".git/index", ".git/info/exclude")
    return [_stamp(holder / name) for holder in project_folders(Path(os.path.realpath(folder))) for name in names]


def _stamp(file: Path) -> Stamp | None:
    with suppress(OSError):
        return stamp_of(file.stat())
    return None


def _matches(rules: _Rules, path: str) -> bool:
    if rules.listed is not None:
        return path in rules.listed
    answers = (ignore_spec(lines).check_file(path.removeprefix(folder)).include for folder, lines in rules.files)
    return next((answer for answer in answers if answer is not None), False)


def _ask_git(top: str, about: str) -> frozenset[str] | None:
    """None if git is missing, or will not read this repository."""
    env = {name: value for name, value in os.environ.items() if name not in _FOR_ONE_REPOSITORY}
    try:
        answer = subprocess.run(
            [*_LIST_IGNORED.split(), "--", f":(literal){os.path.relpath(about, top)}"],
            cwd=top,
            env={**env, "GIT_CEILING_DIRECTORIES": str(Path(top).parent)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GIT_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return frozenset(f"{top}/{os.fsdecode(path)}" for path in answer.stdout.split(b"\0") if path)


def _lines_of(file: Path) -> tuple[str, ...]:
    with suppress(OSError):
        if file.is_file() and file.stat().st_size <= _LARGEST_FILE:
            return tuple(file.read_text("utf-8-sig", "replace").splitlines())
    return ()
