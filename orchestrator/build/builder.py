"""Builds one extension, for any browser, as often as asked."""

import threading
from collections.abc import Callable, Mapping
from pathlib import Path

from manifest_adapters.records import Browser
from orchestrator.build.blobs import BlobCache
from orchestrator.build.compiled import Compiled
from orchestrator.build.package import Build, build_for
from orchestrator.build.source import Location, locate, read_located
from orchestrator.errors import BuildError


class Builder:
    """Its methods block, and may be called from several threads."""

    def __init__(self, path: Path, env: Mapping[str, str], progress: Callable[[str], None] = lambda _: None) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._caches: dict[Location, BlobCache] = {}
        self._latest: dict[tuple[Browser, bool], Build] = {}

    def build(self, browser: Browser, adapting: bool | None) -> Build:
        """The build of the files as they are now. Raises BuildError.

        Adaptation is on for a folder and off for an archive, unless `adapting` says otherwise.
        """
        with self._lock:
            location = locate(self._path, browser)
            adapting = not location.is_archive if adapting is None else adapting
            source = read_located(location, self._caches.setdefault(location, BlobCache()))
            known = self._latest.get((browser, adapting))
            if known is None or known.source.digest != source.digest:
                known = self._latest[browser, adapting] = build_for(Compiled(source, source.files), browser, adapting)
            return known

    def is_current(self, build: Build) -> bool:
        """Whether the files would still give a package that runs as `build` does."""
        try:
            return self.build(build.browser, build.adapting).identity == build.identity
        except BuildError:
            return False

    def close(self) -> None:
        self._latest.clear()
        self._caches.clear()
