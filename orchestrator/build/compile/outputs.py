"""The files that compiling adds to a package or replaces there, and the names that they get."""

import json
import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from urllib.parse import quote

from manifest_adapters.paths import split_url
from orchestrator.build.blobs import Blob
from orchestrator.build.compile import snippets
from orchestrator.build.compile.file_resolver import FileResolver, vendored
from orchestrator.build.compile.jobs import Bundle
from orchestrator.build.compile.project import Project
from orchestrator.build.kinds import SCRIPTS, stem_of
from orchestrator.build.source_maps import SourceMap

Edit = tuple[int, int, bytes]

_STRICT = b'"use strict";'


@dataclass(frozen=True)
class Shipped:
    """`style` is the CSS that a script imports, which whatever loads the script must load too."""

    name: str
    style: str | None = None


class Outputs:
    def __init__(self, project: Project, resolver: FileResolver) -> None:
        self._project = project
        self._resolver = resolver
        self.files: dict[str, Blob] = {}
        self.origins: dict[str, str] = {}
        self.maps: dict[str, SourceMap] = {}
        self.bundled: dict[str, Sequence[str]] = {}
        self.edited: dict[str, Blob] = {}
        self.kept: set[str] = set()
        """The author's files that something loads as they stand."""

    def add(self, source: str, wanted: str, bundle: Bundle, *, carries_style: bool) -> Shipped:
        code, source_map = bundle.code, bundle.map
        if carries_style and bundle.style:
            code, source_map = edited(code, [_style_ahead(code, bundle.style)]), source_map and source_map.moved_down(1)
        suffix = ".css" if wanted.endswith(".css") else ".js"
        name = self._place(code, wanted, suffix, source)
        self.origins[name] = self._project.name_of(self._resolver.path_of(source))
        self.bundled[name] = [self._project.name_of(path) for path in bundle.inputs]
        self.files.update(bundle.assets)
        if source_map:
            self.maps[name] = source_map
        if not bundle.style or carries_style:
            return Shipped(name)
        return Shipped(name, self._place(bundle.style, f"{stem_of(name)}.css", ".css", None))

    def edit(self, name: str, original: Blob, edits: Sequence[Edit]) -> None:
        if edits:
            self.edited[name] = edited(original, edits)

    def _place(self, content: Blob, wanted: str, suffix: str, source: str | None) -> str:
        stem = stem_of(wanted)
        for name in chain([wanted, f"{stem}.bundle{suffix}"], (f"{stem}.bundle-{n}{suffix}" for n in count(2))):
            if name in self.files:
                if self.files[name].digest == content.digest:
                    return name
            elif (name == source and name not in self.kept) or not self._is_taken(name, source):
                self.files[name] = content
                return name
        raise AssertionError

    def _is_taken(self, name: str, source: str | None) -> bool:
        # A Sass file has the first claim on the name of its CSS.
        sass = f"{stem_of(name)}.scss"
        return self._resolver.holds(name) or (name.endswith(".css") and sass != source and self._resolver.holds(sass))


def compiled_name(source: str, asked: str) -> str:
    if asked.endswith((*SCRIPTS, ".css")):
        return vendored(asked)
    return stem_of(source) + (".css" if source.endswith(("css", ".sass")) else ".js")


def respelled(url: str, name: str, *, is_url: bool = True) -> str:
    """The same way to the same folder, ending in the file that is shipped."""
    path, query = split_url(url) if is_url else (url, "")
    folder, slash, _ = vendored(path).rpartition("/")
    file = posixpath.basename(name)
    return folder + slash + (quote(file, safe="@+~") if is_url else file) + query


def edited(original: Blob, edits: Iterable[Edit]) -> Blob:
    known = original.fact(_editions)
    key = tuple(sorted(edits))
    if key not in known:
        content = original.read()
        for start, end, text in reversed(key):
            content = content[:start] + text + content[end:]
        known.clear()
        known[key] = Blob.of(content)
    return known[key]


def _editions(_: bytes) -> dict[tuple[Edit, ...], Blob]:
    return {}


def _style_ahead(code: Blob, style: Blob) -> Edit:
    call = b"%s(%s);\n" % (snippets.expression("add-style.js"), json.dumps(style.read().decode()).encode())
    return 0, 0, _STRICT + call if code.read().startswith(_STRICT) else call
