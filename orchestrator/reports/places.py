"""Where, in the repository, a note belongs."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from manifest_adapters.records import MANIFEST_FILE
from orchestrator.build.source import root_of
from orchestrator.notes import Note


@dataclass(frozen=True)
class Place:
    file: str | None = None
    line: int | None = None
    column: int | None = None


class Repository:
    def __init__(self, workspace: Path, env: Mapping[str, str]) -> None:
        self._workspace = workspace
        checkouts = [folder for folder in (workspace, *workspace.parents) if os.path.lexists(folder / ".git")]
        if job := env.get("GITHUB_WORKSPACE"):
            # A job may check out into a folder of its own; a checkout inside that one is a submodule.
            top = Path(job).resolve()
            self.root = next((folder for folder in reversed(checkouts) if folder.is_relative_to(top)), top)
        else:
            self.root = next(iter(checkouts), workspace)

    def place(self, written: str, note: Note) -> Place:
        """`written` is the extension's path. A note with no file of its own goes on the manifest or the archive."""
        path = self._workspace / written
        folder = root_of(path)
        base = self._workspace if note.kind == "scenario" else folder
        if note.file and (file := self._tracked(base / note.file)):
            return Place(file, note.line, note.line and note.column)
        fallbacks = (path, folder / MANIFEST_FILE, folder / "src" / MANIFEST_FILE)
        return Place(next(filter(None, map(self._tracked, fallbacks)), None))

    def _tracked(self, path: Path) -> str | None:
        # Not Path.is_file, which raises on a name that is too long, and a script can name itself anything.
        if not os.path.isfile(path) or not path.resolve().is_relative_to(self.root):  # noqa: PTH113
            return None
        return path.resolve().relative_to(self.root).as_posix()
