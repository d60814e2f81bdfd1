"""`dev --build`: the project's own watcher, or else its build again after each save."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from manifest_adapters.records import Family
from orchestrator.build.project.layout import locate_in, output_location
from orchestrator.build.project.location import Location
from orchestrator.build.project.monorepo import members_used_by
from orchestrator.build.project.outputs import owners_of, source_times
from orchestrator.build.project.own_build import OwnBuild
from orchestrator.build.project.written import Written
from orchestrator.errors import BuildError
from orchestrator.workspace.build_table import read_build_table
from orchestrator.workspace.settings import Output

_FIRST_OUTPUT_SECONDS = 120


class FollowedBuild:
    """`outputs` blocks while a build runs, so nobody reads a folder that is half written."""

    def __init__(
        self, root: Path, families: Sequence[Family], env: Mapping[str, str], progress: Callable[[str], None]
    ) -> None:
        self._families = families
        self._own = OwnBuild(root, env, progress)
        self._project = self._own.project
        self._followed = [self._project, *members_used_by(self._project)]
        self._table = read_build_table(self._project)
        self._watchers = {one for family, one in self._table.watch.items() if family in families}
        self._sources: dict[Path, int] | None = None
        self._written_by_builds: set[Path] = set()
        self._written_last_time: set[Path] | None = None
        self._latest: tuple[Output, ...] | BuildError = ()

    @property
    def has_watcher(self) -> bool:
        return bool(self._watchers)

    def close(self) -> None:
        self._own.close()

    def outputs(self) -> tuple[Output, ...]:
        if self._watchers:
            self._latest = self._latest or self._watched()
        elif self._sources != (now := self._edited_sources()):
            self._build(now)
        if isinstance(self._latest, BuildError):
            raise self._latest.with_traceback(None)
        return self._latest

    def _edited_sources(self) -> dict[Path, int]:
        times = {path: at for folder in self._followed for path, at in source_times(folder).items()}
        return {path: at for path, at in times.items() if path not in self._written_by_builds}

    def _build(self, before: dict[Path, int]) -> None:
        try:
            self._latest = self._own.run(self._families)
        except BuildError as error:
            self._latest = error
        # A file that changes during two builds running is the build's own. Any other is a save, and starts the next.
        written = {path for path, _ in self._edited_sources().items() - before.items()}
        self._written_by_builds |= written & (self._written_last_time or set())
        self._written_last_time = written
        self._sources = {path: at for path, at in before.items() if path not in self._written_by_builds}

    def _watched(self) -> tuple[Output, ...] | BuildError:
        self._own.prepare()
        written, shell = Written(self._project), self._own.shell
        began, children = time.time(), [shell.start(command, self._project) for command in sorted(self._watchers)]
        for child in children:
            threading.Thread(target=shell.follow, args=(child,), daemon=True).start()
        while time.time() - began < _FIRST_OUTPUT_SECONDS and all(child.poll() is None for child in children):
            if len(found := self._outputs_in(written)) == len(self._families):
                return found
            time.sleep(0.2)
        return BuildError("build-failed", "The project's watcher wrote no extension. Check `watch` under [build].")

    def _outputs_in(self, written: Written) -> tuple[Output, ...]:
        written.look()
        found = {family: self._watched_location(family, written) for family in self._families}
        return tuple(
            self._own.output_at(family, one)
            for family, one in found.items()
            if one and (one.root / one.manifest).resolve() in written.files
        )

    def _watched_location(self, family: Family, written: Written) -> Location | None:
        if family not in self._table.output:
            is_alone = len(self._watchers) > 1
            if folder := written.folder_for(family, None, is_for_it_alone=False, for_development=True):
                # With a watcher for each browser, Chromium's output may be the first to appear.
                is_the_others = is_alone and owners_of(folder, self._project.resolve()) not in ([], [family])
                return None if is_the_others else output_location(self._project.resolve(), folder)
        with suppress(BuildError):
            return locate_in(self._project, family, is_just_built=True)
        return None
