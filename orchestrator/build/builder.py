"""Builds one extension, for any browser, as often as asked."""

import threading
from collections.abc import Callable, Mapping
from pathlib import Path

from manifest_adapters.records import Browser
from orchestrator.build.essence import essence_of
from orchestrator.build.package import Build, build_for
from orchestrator.build.source import read_source
from orchestrator.errors import BuildError


class Builder:
    """Its methods block, and may be called from several threads."""

    def __init__(self, path: Path, env: Mapping[str, str], progress: Callable[[str], None] = lambda _: None) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._latest: dict[tuple[Browser, bool | None], Build] = {}

    def build(self, browser: Browser, adapting: bool | None) -> Build:
        """The build of the files as they are now. Raises BuildError."""
        with self._lock:
            source = read_source(self._path)
            known = self._latest.get((browser, adapting))
            if known is None or known.source.digest != source.digest:
                known = self._latest[browser, adapting] = build_for(source, browser, adapting)
            return known

    def is_current(self, build: Build) -> bool:
        """Whether the files would still give a package that runs as `build` does."""
        try:
            return essence_of(read_source(self._path).files) == build.essence
        except BuildError:
            return False

    def close(self) -> None:
        self._latest.clear()
