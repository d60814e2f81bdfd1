"""An extension's files once compiled, before they are adapted to a browser."""

import posixpath
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

from manifest_adapters.records import MANIFEST_FILE, Finding
from orchestrator.build.blobs import Tree
from orchestrator.build.shipped_maps import shipped_map
from orchestrator.build.source import Source
from orchestrator.build.source_maps import Place, SourceMap


@dataclass(frozen=True)
class Compiled:
    """Keyed by packaged names. Sources are named from the manifest's folder, so they may start with `..`."""

    source: Source
    files: Tree
    origins: Mapping[str, str] = field(default_factory=dict)
    maps: Mapping[str, SourceMap] = field(default_factory=dict)
    bundled: Mapping[str, Sequence[str]] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()

    def place(self, packaged: str, line: int | None, column: int | None) -> Place:
        origin = self.origins.get(packaged, packaged)
        place: Place = (origin, line, column)
        if line is not None and (source_map := self.map_of(packaged)):
            if found := source_map.find(line, column):
                place = found.place
            elif packaged in self.maps:
                place = origin, None, None  # A line of our bundler's own making is no line of the entry file.
        return self.shown(place[0]), place[1], place[2]

    def shown(self, name: str) -> str:
        """A source's name, from the folder that the user named."""
        file = self.source.prefix + (self.source.manifest_name if name == MANIFEST_FILE else name)
        return posixpath.normpath(file) if "../" in file else file

    def map_of(self, packaged: str) -> SourceMap | None:
        return self.maps.get(packaged) or self._shipped_map(packaged)

    @cached_property
    def _shipped_map(self) -> Callable[[str], SourceMap | None]:
        return cache(partial(shipped_map, blobs=self.files.blobs, source=self.source))
