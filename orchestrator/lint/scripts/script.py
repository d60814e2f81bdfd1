"""One JavaScript or TypeScript file, parsed."""

import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from manifest_adapters.firefox.imports.syntax import parts_of, string_value, text_of
from orchestrator.build.kinds import SCRIPT_SOURCES, SCRIPTS
from orchestrator.lint.extension import Extension

FROM_SERVER = re.compile(r"\s*(https?:)?//", re.IGNORECASE)

_WORTH_PARSING = re.compile(rb"""(?:chrome|browser)\b|importScripts|(?:import|from)[\s(]*["'`](?:https?:)?//""")
_URL_STRING = re.compile(rb"""["'`](?:https?:)?//""")
_IN_IDENTIFIER = re.compile(rb"[\w$]")
_TRANSPARENT = ("parenthesized_expression", "non_null_expression", "as_expression", "satisfies_expression")


class Script:
    def __init__(self, code: bytes, grammar: Callable[[], object]) -> None:
        self.code = code
        self.root = Parser(_language(grammar)).parse(code).root_node
        self._named: dict[str, list[Node]] = {}

    def named(self, name: str) -> list[Node]:
        """Each identifier and property of this name. Searching the bytes is far quicker than walking the tree."""
        if name not in self._named:
            spans = (found.span() for found in re.finditer(re.escape(name.encode()) + rb"(?![\w$])", self.code))
            whole = (span for span in spans if not (span[0] and _IN_IDENTIFIER.match(self.code, span[0] - 1)))
            nodes = (self.root.descendant_for_byte_range(*span) for span in whole)
            self._named[name] = [node for node in nodes if node and "identifier" in node.type and text_of(node) == name]
        return self._named[name]

    @cached_property
    def remote_imports(self) -> list[tuple[str, int]]:
        """Each URL on a server that the script imports, with its offset."""
        starts = (found.start() for found in _URL_STRING.finditer(self.code))
        quotes = (self.root.descendant_for_byte_range(start, start + 1) for start in starts)
        strings = (quote.parent for quote in quotes if quote and not quote.is_named and quote.parent)
        return [(url, each.start_byte) for each in strings if _is_imported(each) and (url := string_value(each))]


def scripts_of(extension: Extension) -> Iterator[tuple[str, Script]]:
    for name, blob in extension.shipped(SCRIPTS + SCRIPT_SOURCES).items():
        read = _tsx if name.endswith(".tsx") else _typescript if name.endswith("ts") else _javascript
        if script := blob.fact(read):
            yield name, script


def field(node: Node, name: str) -> Node | None:
    return node.child_by_field_name(name)


def unwrapped(node: Node) -> Node:
    """Without the parentheses and type assertions around it."""
    while node.type in (*_TRANSPARENT, "type_assertion") and (parts := parts_of(node)):
        node = parts[-1 if node.type == "type_assertion" else 0]
    return node


def wrapped(node: Node) -> Node:
    """With the parentheses and type assertions around it."""
    while (parent := node.parent) and parent.type in (*_TRANSPARENT, "type_assertion"):
        node = parent
    return node


def _is_imported(string: Node) -> bool:
    holder = string.parent
    if holder and holder.type == "arguments" and holder.parent:
        return text_of(field(holder.parent, "function")) in ("import", "importScripts", "self.importScripts")
    return holder is not None and field(holder, "source") == string


@cache
def _language(grammar: Callable[[], object]) -> Language:
    return Language(grammar())


def _reader(grammar: Callable[[], object]) -> Callable[[bytes], Script | None]:
    return lambda code: Script(code, grammar) if _WORTH_PARSING.search(code) else None


_javascript = _reader(tree_sitter_javascript.language)
_typescript = _reader(tree_sitter_typescript.language_typescript)
_tsx = _reader(tree_sitter_typescript.language_tsx)
