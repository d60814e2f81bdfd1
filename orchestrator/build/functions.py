"""The author's functions in a package: where each lies in its script, and where it was written."""

import codecs
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from manifest_adapters.code import Code
from orchestrator.build.blobs import Blob
from orchestrator.build.compiled import Compiled
from orchestrator.build.libraries import HEAD_LENGTH, Bundling, is_authors_path, starts_like_a_library
from orchestrator.build.package import Build
from orchestrator.build.script_functions import Packaged, functions_in
from orchestrator.build.source_maps import SourceMap

_MANY = 300
_FOR_NODE = re.compile(rb"""\A#!|^(import .* from |.* = require\()["'](node:\w+|fs|path|child_process)["']""", re.M)


@dataclass(frozen=True, order=True)
class Function:
    """As the author wrote it.

    `own_line` runs only if the function does, or is 0 if there is no such line. The line on which a callback
    begins is not one: it runs when the callback is handed over.
    """

    file: str
    line: int
    column: int
    name: str
    own_line: int = field(default=0, compare=False)


def authors_functions(build: Build) -> dict[str, Mapping[Packaged, Function]]:
    """By packaged script."""
    compiled = build.compiled
    found: dict[str, Mapping[Packaged, Function]] = {}
    for script in _candidates(compiled):
        source_map = _usable_map(compiled, script)
        found[script] = _by_map(compiled, script, source_map) if source_map else _as_they_stand(compiled, script)
    for copy, original in build.origins.items():
        if original in found:
            found[copy] = _in_copy(build.files.blobs[copy].fact(functions_in), compiled, original, found[original])
    return found


def bundles_without_a_map(build: Build) -> list[str]:
    compiled = build.compiled

    def is_bundle(blob: Blob) -> bool:
        count = len(blob.fact(functions_in))
        # Rollup leaves no mark on what it does not minify.
        return bool(count and blob.fact(_bundling).is_bundle) or (bool(compiled.source.built_by) and count > _MANY)

    scripts = (script for script in _candidates(compiled) if not _usable_map(compiled, script))
    return [compiled.shown(script) for script in scripts if is_bundle(compiled.files.blobs[script])]


def _candidates(compiled: Compiled) -> list[str]:
    def is_left_out(script: str) -> bool:
        head = compiled.files.blobs[script].fact(_head)
        is_built = compiled.source.is_finished or script in compiled.maps
        is_library = script not in compiled.maps and starts_like_a_library(_text(head), may_be_a_bundle=is_built)
        return is_library or not is_authors_path(script) or bool(_FOR_NODE.search(head, 0, 2000))

    return [script for script in Code.of(compiled.files).paths if not is_left_out(script)]


def _usable_map(compiled: Compiled, script: str) -> SourceMap | None:
    source_map = compiled.map_of(script)
    return source_map if source_map and (script in compiled.maps or source_map.is_usable) else None


def _by_map(compiled: Compiled, script: str, source_map: SourceMap) -> dict[Packaged, Function]:
    found = {}
    shown: dict[str, str | None] = {}
    for one in compiled.files.blobs[script].fact(functions_in):
        start = None if one.is_bundlers else source_map.find_start(one.start, one.body)
        if not start or start.is_third_party:
            continue
        # esbuild wraps a whole module in an arrow or a method, which it maps to the module's start.
        if (start.line, start.column) == (1, 1) and not (one.name or one.has_keyword):
            continue
        if start.file not in shown:
            shown[start.file] = compiled.shown(start.file) if _is_authors_source(compiled, start.file) else None
        if file := shown[start.file]:
            inner = source_map.find(*one.first_statement)
            inner_line = inner.line if inner and inner.file == start.file else 0
            found[one] = Function(file, start.line, start.column or 0, one.name, _own_line(one, start.line, inner_line))
    return found


def _is_authors_source(compiled: Compiled, name: str) -> bool:
    blob = compiled.source.files.blobs.get(name)
    return is_authors_path(name) and not (blob and starts_like_a_library(_text(blob.fact(_head))))


def _as_they_stand(compiled: Compiled, script: str) -> dict[Packaged, Function]:
    blob, file = compiled.files.blobs[script], compiled.place(script, None, None)[0]
    bundling = blob.fact(_bundling)
    return {
        one: Function(file, *one.start, one.name, _own_line(one, one.start[0], one.first_statement[0]))
        for one in blob.fact(functions_in)
        if bundling.is_authors(one.span_in_bytes[0]) and not (bundling.is_bundle and one.is_bundlers)
    }


def _own_line(function: Packaged, first_line: int, line_of_first_statement: int) -> int:
    if function.is_declaration:
        return first_line
    return line_of_first_statement if line_of_first_statement > first_line else 0


def _in_copy(
    copied: list[Packaged], compiled: Compiled, original: str, authors: Mapping[Packaged, Function]
) -> dict[Packaged, Function]:
    """The adapter's copy keeps every line in its place, and may add functions ahead of a line's own."""
    by_line: dict[int, list[Packaged]] = {}
    for one in compiled.files.blobs[original].fact(functions_in):
        by_line.setdefault(one.start[0], []).append(one)
    pairs = ((one, by_line[one.start[0]].pop()) for one in reversed(copied) if by_line.get(one.start[0]))
    return {one: authors[same] for one, same in pairs if same in authors}


def _bundling(code: bytes) -> Bundling:
    return Bundling.of(code.removeprefix(codecs.BOM_UTF8))


def _head(code: bytes) -> bytes:
    return code[:HEAD_LENGTH]


def _text(head: bytes) -> str:
    return head.decode(errors="replace")
