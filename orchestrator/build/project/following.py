"""`dev --build`: the project's own watcher, or else its build again after each save."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from manifest_adapters.records import Family
from orchestrator.build.project.layout import locate_in
from orchestrator.build.project.outputs import source_times
from orchestrator.build.project.own_build import OwnBuild
from orchestrator.errors import BuildError
from orchestrator.workspace.build_table import read_build_table
from orchestrator.workspace.settings import Output

_FIRST_OUTPUT_SECONDS = 120


class FollowedBuild:
    """`outputs` blocks while a build runs, so nobody reads a folder that is half written."""

    def __init__(
        self, root: Path, families: Sequence[Family], env: Mapping[str, str], progress: Callable[[str], None]
    ) -> None:
        self._root = root
        self._families = families
        self._own = OwnBuild(root, env, progress)
        self._watchers = {one for family, one in read_build_table(root).watch.items() if family in families}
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
        return {path: at for path, at in source_times(self._root).items() if path not in self._written_by_builds}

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
        self._own.install()
        began, children = time.time(), [self._own.start(command) for command in sorted(self._watchers)]
        for child in children:
            threading.Thread(target=self._own.follow, args=(child,), daemon=True).start()
        while time.time() - began < _FIRST_OUTPUT_SECONDS and all(child.poll() is None for child in children):
            if len(found := self._written_since(began)) == len(self._families):
                return found
            time.sleep(0.2)
        return BuildError("build-failed", "The project's watcher wrote no extension. Check `watch` under [build].")

    def _written_since(self, moment: float) -> tuple[Output, ...]:
        try:
            found = {family: locate_in(self._root, family, for_development=True) for family in self._families}
            return tuple(
                Output(self._root, family, one.root, one.shown_as)
                for family, one in found.items()
                if (one.root / one.manifest).stat().st_mtime >= moment - 1
            )
        except (BuildError, OSError):
            return ()
