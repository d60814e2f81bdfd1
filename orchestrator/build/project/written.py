"""Which extension a command has just written, told from the files before it and after it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from manifest_adapters.records import Family
from orchestrator.build.listing import MANIFEST
from orchestrator.build.project.monorepo import top_of
from orchestrator.build.project.outputs import best_for, is_extension, is_named_as_output
from orchestrator.workspace.exclusions import reason_for_name

_ARCHIVES = (".zip", ".xpi")
_CACHES = {".cache", ".parcel-cache", ".turbo", ".yarn", ".pnpm-store", ".next", ".nx"}
_LEVELS_TO_REPOSITORY = 3

# The change time also moves for a copy that keeps its original's modification time.
_Stamp = tuple[int, int, int, int]


class Written:
    """Made before the command starts. `look` is called once it has written something."""

    def __init__(self, project: Path) -> None:
        self._project = project.resolve()
        self._scope = _scope_of(self._project)
        self._before = self._now = dict(_stamps_in(str(self._scope)))
        self.files: list[Path] = []

    def look(self) -> None:
        self._now = dict(_stamps_in(str(self._scope)))
        self.files = [Path(path) for path, stamp in self._now.items() if self._before.get(path) != stamp]

    def folder_for(
        self, family: Family, source: Path | None, *, is_for_it_alone: bool, for_development: bool = False
    ) -> Path | None:
        """`source` is the folder of the author's own manifest. None if the command wrote no extension of its own."""
        source = source.resolve() if source else None
        folders = [Path(path).parent for path in self._now if path.endswith(os.sep + MANIFEST)]
        folders = [folder for folder in folders if not self._project.is_relative_to(folder) and is_extension(folder)]
        fresh = [folder for folder in folders if self._is_output(folder, source)]
        fresh = [folder for folder in fresh if folder.is_relative_to(self._project)] or fresh
        fresh = [folder for folder in fresh if is_named_as_output(folder, self._project)] or fresh
        candidates = fresh
        if not is_for_it_alone and not any(map(self._is_all_written, fresh)):
            # A build that skips unchanged files may have had nothing to write for this browser.
            candidates = [folder for folder in folders if any(folder.parent == one.parent for one in fresh)]
            candidates = [one for one in candidates if one in fresh or is_named_as_output(one, self._project)]
        return best_for(family, candidates, self._project, for_development=for_development, preferred=fresh)

    def archives(self) -> list[Path]:
        return [file for file in self.files if file.suffix in _ARCHIVES and file.is_relative_to(self._project)]

    def has_files_in(self, folder: Path) -> bool:
        real = folder.resolve()
        return any(file.is_relative_to(real) for file in self.files)

    def _is_output(self, folder: Path, source: Path | None) -> bool:
        """Builds also write among the sources: a bundle, or a version into the manifest."""
        if is_named_as_output(folder, self._project):
            return self.has_files_in(folder)
        return folder / MANIFEST in self.files and (folder != source or self._is_all_written(folder))

    def _is_all_written(self, folder: Path) -> bool:
        start = f"{folder}{os.sep}"
        return all(self._before.get(path) != stamp for path, stamp in self._now.items() if path.startswith(start))


def _scope_of(project: Path) -> Path:
    """Some builds write above their own folder, to the top of the workspace or the repository."""
    if (top := top_of(project)) != project:
        return top
    near = (project, *project.parents[:_LEVELS_TO_REPOSITORY])
    return next((folder for folder in near if (folder / ".git").exists() and folder != Path.home()), project)


def _stamps_in(folder: str) -> Iterator[tuple[str, _Stamp]]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if not reason_for_name(entry.name) and entry.name not in _CACHES:
                    yield from _stamps_in(entry.path)
            else:
                with suppress(FileNotFoundError):
                    info = entry.stat(follow_symlinks=False)
                    yield entry.path, (info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns)
