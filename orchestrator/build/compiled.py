"""An extension's files once compiled, before they are adapted to a browser."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from manifest_adapters.records import MANIFEST_FILE, Finding
from orchestrator.build.blobs import Tree
from orchestrator.build.source import Source
from orchestrator.build.source_maps import Place, SourceMap, shipped_map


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
        if line is not None:
            if ours := self.maps.get(packaged):
                # A line of the bundler's own making is no line of the entry file.
                place = ours.find(line, column) or (origin, None, None)
            elif theirs := shipped_map(packaged, self.files.blobs):
                place = theirs.find(line, column) or place
        file = self.source.prefix + (self.source.manifest_name if place[0] == MANIFEST_FILE else place[0])
        return posixpath.normpath(file) if "../" in file else file, place[1], place[2]
