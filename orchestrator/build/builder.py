"""Builds one extension, for any browser, as often as asked."""

import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from manifest_adapters.records import Family
from orchestrator.build.compile.compiler import Compiler
from orchestrator.build.package import Build, build_for
from orchestrator.build.project.location import location_of
from orchestrator.build.source import Location, locate
from orchestrator.errors import BuildError
from orchestrator.workspace.settings import Output


class Builder:
    """Its methods block, and may be called from several threads. `disabled_rules` may change between builds."""

    def __init__(
        self,
        path: Path,
        env: Mapping[str, str],
        progress: Callable[[str], None] = lambda _: None,
        disabled_rules: tuple[str, ...] = (),
        outputs: Callable[[], Sequence[Output]] = tuple,
    ) -> None:
        """`outputs` gives what the project's own build has just made, and may run that build."""
        self.outputs = outputs
        self.disabled_rules = disabled_rules
        self._path = path
        self._env = env
        self._progress = progress
        self._lock = threading.Lock()
        self._compilers: dict[Location, Compiler] = {}
        self._latest: dict[tuple[Family, bool], Build] = {}

    def build(self, family: Family, adapting: bool | None) -> Build:
        """The build of the files as they are now. Raises BuildError, or BrowserUnavailable for want of Node.

        Adaptation is on for a folder and off for an archive, unless `adapting` says otherwise.
        """
        with self._lock:
            made = (one for one in self.outputs() if (one.project, one.family) == (self._path, family))
            location = next(map(location_of, made), None) or locate(self._path, family)
            adapting = not location.is_archive if adapting is None else adapting
            if location not in self._compilers:
                self._compilers[location] = Compiler(location, self._env, self._progress)
            compiled = self._compilers[location].compile()
            known = self._latest.get((family, adapting))
            if known is None or known.compiled is not compiled or known.disabled_rules != self.disabled_rules:
                known = self._latest[family, adapting] = build_for(compiled, family, adapting, self.disabled_rules)
            return known

    def is_current(self, build: Build) -> bool:
        """Whether the files would still give a package that runs as `build` does."""
        try:
            return self.build(build.family, build.adapting).identity == build.identity
        except BuildError:
            return False

    def close(self) -> None:
        """Ends the compiler's process. Builds stay readable, and a later `build` starts afresh."""
        with self._lock:
            for compiler in self._compilers.values():
                compiler.close()
            self._compilers.clear()
            self._latest.clear()
