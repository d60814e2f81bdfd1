"""The author's functions in a package: where each lies in its script, and where it was written."""

import re
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass

from tree_sitter import Node

from engines.coverage import Span, offsets_in_utf16
from manifest_adapters.code import Code
from manifest_adapters.firefox.imports.syntax import Script
from orchestrator.build.package import Build

FUNCTIONS = """[(function_declaration) (function_expression) (generator_function_declaration) (generator_function)
    (arrow_function) (method_definition)] @found"""
_NOT_THE_AUTHORS = re.compile(
    r"(^|/)(node_modules|bower_components|third[-_]?party|vendors?|tests?|__tests__)/|^\(?(webpack|vite)[/)]|<\w+[:>]"
    r"|[.-](min|config|test|spec)\.[cm]?[jt]sx?$|(^|/)(browser-polyfill|jquery)[^/]*$",
    re.IGNORECASE,
)
_FOR_NODE = re.compile(rb"""\A#!|^(import .* from |.* = require\()["'](node:\w+|fs|path|child_process)["']""", re.M)


@dataclass(frozen=True, order=True)
class Function:
    """As the author wrote it."""

    file: str
    line: int
    column: int
    name: str


@dataclass(frozen=True)
class Packaged:
    """`span` counts UTF-16 units, as the browsers do. Lines and columns count from 1."""

    span: Span
    span_in_bytes: Span
    line: int
    column: int
    name: str


def authors_functions(build: Build) -> dict[str, Mapping[Packaged, Function]]:
    """By packaged script."""
    found: dict[str, Mapping[Packaged, Function]] = {}
    for script in Code.of(build.compiled.files).paths:
        blob = build.compiled.files.blobs[script]
        if _NOT_THE_AUTHORS.search(script) or blob.fact(_is_for_node):
            continue
        places = {one: build.compiled.place(script, one.line, one.column) for one in blob.fact(functions_in)}
        found[script] = {
            one: Function(file, line, column or 0, one.name)
            for one, (file, line, column) in places.items()
            if line and not _NOT_THE_AUTHORS.search(file)
        }
    for copy, original in build.origins.items():
        if original in found:
            found[copy] = _in_copy(build.files.blobs[copy].fact(functions_in), found[original])
    return found


def _in_copy(copied: list[Packaged], original: Mapping[Packaged, Function]) -> dict[Packaged, Function]:
    """The adapter's copy keeps every line in its place, and may add functions ahead of a line's own."""
    by_line: dict[int, list[Function]] = {}
    for one, function in original.items():
        by_line.setdefault(one.line, []).append(function)
    return {one: by_line[one.line].pop() for one in reversed(copied) if by_line.get(one.line)}


def functions_in(code: bytes) -> list[Packaged]:
    script = Script(code)
    nodes = script.find(FUNCTIONS)
    line_starts = [0, *(found.end() for found in re.finditer(b"\n", script.source))]
    lines = [bisect_right(line_starts, node.start_byte) for node in nodes]
    offsets = {*(node.start_byte for node in nodes), *(node.end_byte for node in nodes)}
    units = offsets_in_utf16(script.source, offsets | {line_starts[line - 1] for line in lines})
    return [
        Packaged((start, units[node.end_byte]), node.byte_range, line, start - line_start + 1, _name_of(node))
        for node, line in zip(nodes, lines, strict=True)
        for start, line_start in [(units[node.start_byte], units[line_starts[line - 1]])]
    ]


def _name_of(node: Node) -> str:
    named = node.child_by_field_name("name")
    if not named and node.parent and node.parent.type == "variable_declarator":
        named = node.parent.child_by_field_name("name")
    return (named.text or b"").decode(errors="replace") if named and "identifier" in named.type else ""


def _is_for_node(code: bytes) -> bool:
    """A build script that lies among the extension's files."""
    return _FOR_NODE.search(code, 0, 2000) is not None
