"""The little that the import rules need from tree-sitter."""

import codecs
import re
from collections.abc import Collection, Iterator
from functools import cache

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser, Query, QueryCursor

_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_SIMPLE_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_LANGUAGE = Language(tree_sitter_javascript.language())


class Script:
    """A classic script. A BOM and a hashbang are legal only at its very start, so they are disarmed."""

    def __init__(self, data: bytes) -> None:
        source = data.removeprefix(codecs.BOM_UTF8)
        self.source = b"//" + source[2:] if source.startswith(b"#!") else source
        self.root = Parser(_LANGUAGE).parse(self.source).root_node

    def find(self, query: str) -> list[Node]:
        """The nodes that a query captures as `@found`, in the order of the text."""
        nodes = QueryCursor(_compile(query)).captures(self.root).get("found", [])
        return sorted(nodes, key=lambda node: node.start_byte)


@cache
def _compile(query: str) -> Query:
    return Query(_LANGUAGE, query)


def text_of(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def parts_of(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra] if node else []


def end_of(node: Node) -> int:
    """Where a node's code ends: tree-sitter may count a comment after it as part of it."""
    while code := [child for child in node.children if not child.is_extra]:
        node = code[-1]
    return node.end_byte


def walk(root: Node, *, not_into: Collection[str]) -> Iterator[Node]:
    # No recursion: generated code nests deeper than Python's stack.
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        if node.type not in not_into:
            pending.extend(reversed(node.named_children))


def string_value(node: Node) -> str | None:
    """The value of a string, or of a template with no substitution."""
    if node.type not in ("string", "template_string"):
        return None
    if any(part.type == "template_substitution" for part in node.named_children):
        return None
    return _ESCAPE.sub(_unescape, text_of(node)[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescape(match: re.Match[str]) -> str:
    digits = match[1] or match[2] or match[3]
    return chr(int(digits, 16)) if digits else _SIMPLE_ESCAPES.get(match[4], match[4])
