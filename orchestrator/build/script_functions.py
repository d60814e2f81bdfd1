"""The functions in a script's text."""

import codecs
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from engines.coverage import Span, offsets_in_utf16
from orchestrator.build.libraries import is_bundlers_function

_EXPRESSIONS = "(function_expression) (generator_function) (arrow_function)"
_DECLARATIONS = ("function_declaration", "generator_function_declaration", "method_definition")
FUNCTIONS = f"[{_EXPRESSIONS} {' '.join(f'({kind})' for kind in _DECLARATIONS)}] @found"
# Asking a node for its parent takes as long as the script has statements.
_VARIABLES = f"(variable_declarator name: (identifier) value: [{_EXPRESSIONS}]) @variable"
# tree-sitter lets no other thread run, nor a signal's handler, so it is given a part at a time.
_PART = 1 << 18

Position = tuple[int, int]
"""A line and a column, from 1. A column counts UTF-16 units, as the browsers and source maps do."""


@dataclass(frozen=True)
class Packaged:
    """`span` counts UTF-16 units. `body` is where its head ends, and `first_statement` where its own code begins."""

    span: Span
    span_in_bytes: Span
    start: Position
    body: Position
    first_statement: Position
    name: str
    is_declaration: bool
    is_bundlers: bool
    has_keyword: bool
    """It begins with `function`, and is no arrow or method."""


def functions_in(code: bytes) -> list[Packaged]:
    """In the order of the text."""
    code = code.removeprefix(codecs.BOM_UTF8)
    found = sorted(_found_in(code))
    line_starts = [0, *(one.end() for one in re.finditer(b"\n", code))]
    lines = {offset: bisect_right(line_starts, offset) for offsets, *_ in found for offset in offsets}
    units = offsets_in_utf16(code, {*lines, *(line_starts[line - 1] for line in lines.values())})

    def position(offset: int) -> Position:
        return lines[offset], units[offset] - units[line_starts[lines[offset] - 1]] + 1

    return [
        Packaged(
            (units[start], units[end]),
            (start, end),
            position(start),
            position(body),
            position(statement),
            name,
            is_declaration,
            is_bundlers_function(code, line_starts[lines[start] - 1], start),
            code.startswith((b"function", b"async function"), start),
        )
        for (start, end, body, statement), name, is_declaration in found
    ]


def _found_in(code: bytes) -> Iterator[tuple[tuple[int, int, int, int], str, bool]]:
    language, query = _query()
    root = Parser(language).parse(lambda offset, _: code[offset : offset + _PART]).root_node
    variables: dict[int, Node | None] = {}
    for start in range(0, len(code), _PART):
        cursor = QueryCursor(query)
        cursor.set_byte_range(start, start + _PART)
        captures = cursor.captures(root)
        for variable in captures.get("variable", ()):
            if value := variable.child_by_field_name("value"):
                variables[value.id] = variable.child_by_field_name("name")
        for node in captures.get("found", ()):
            if start <= node.start_byte < start + _PART:
                body = node.child_by_field_name("body") or node
                named = node.child_by_field_name("name") or variables.get(node.id)
                name = code[named.start_byte : named.end_byte] if named and "identifier" in named.type else b""
                offsets = node.start_byte, node.end_byte, body.start_byte, _first_statement(body).start_byte
                yield offsets, name.decode(errors="replace"), node.type in _DECLARATIONS


def _first_statement(body: Node) -> Node:
    cursor = body.walk()
    has_next = body.type == "statement_block" and cursor.goto_first_child()
    while has_next and (node := cursor.node):
        if node.is_named and not node.is_extra:
            return node
        has_next = cursor.goto_next_sibling()
    return body


@cache
def _query() -> tuple[Language, Query]:
    language = Language(tree_sitter_javascript.language())
    return language, Query(language, f"{FUNCTIONS} {_VARIABLES}")
