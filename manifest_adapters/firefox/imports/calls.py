"""Finding `importScripts` calls, and the URLs that can be read from them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from manifest_adapters.firefox.imports.syntax import Script, parts_of, string_value, text_of
from manifest_adapters.paths import is_remote

_MENTIONS = """
    ((identifier) @found (#eq? @found "importScripts"))
    ((shorthand_property_identifier) @found (#eq? @found "importScripts"))
    ((shorthand_property_identifier_pattern) @found (#eq? @found "importScripts"))
    (pair_pattern key: (_) @found (#eq? @found "importScripts"))
    ((member_expression property: (_) @name) @found (#eq? @name "importScripts"))
    ((subscript_expression index: (string (string_fragment) @name)) @found (#eq? @name "importScripts"))
"""
_GET_URL = re.compile(r"((self|globalThis)\.)?(chrome|browser)\??\.runtime\??\.getURL")
# `typeof importScripts` and `self.importScripts && ...` only ask where the code runs.
_FEATURE_TESTS = ("unary_expression", "binary_expression")
_MAX_NESTING = 50


@dataclass(frozen=True)
class Import:
    """One argument of a call. `url` is None when it is computed, or when the function itself is passed on."""

    url: str | None
    line: int


def imports_in(script: Script) -> Iterator[Import]:
    if b"importScripts" not in script.source:
        return
    for mention in script.find(_MENTIONS):
        user = mention.parent
        while user and user.type == "parenthesized_expression":
            user = user.parent
        if user is None or user.type in _FEATURE_TESTS or _is_condition(mention, user):
            continue
        is_call = user.type == "call_expression"
        arguments = parts_of(user.child_by_field_name("arguments")) if is_call else [mention]
        for argument in arguments:
            yield from (Import(url, argument.start_point[0] + 1) for url in _possible_urls(argument, 0))


def _is_condition(mention: Node, user: Node) -> bool:
    condition = user.child_by_field_name("condition")
    return condition is not None and condition.start_byte <= mention.start_byte < condition.end_byte


def _possible_urls(node: Node, depth: int) -> list[str | None]:
    if depth > _MAX_NESTING:
        return [None]
    parts = parts_of(node)
    if node.type in ("parenthesized_expression", "spread_element", "array", "ternary_expression"):
        options = parts[1:] if node.type == "ternary_expression" else parts
        return [url for option in options for url in _possible_urls(option, depth + 1)]
    if node.type == "binary_expression" and text_of(node.child_by_field_name("operator")) == "+":
        pieces = [url for part in parts for url in _possible_urls(part, depth + 1)]
        return ["".join(map(str, pieces)) if len(pieces) == len(parts) and None not in pieces else None]
    if node.type == "call_expression" and _GET_URL.fullmatch("".join(text_of(parts[0]).split())):
        paths = [url for part in parts_of(parts[-1])[:1] for url in _possible_urls(part, depth + 1)]
        return [path if path is None or is_remote(path) else f"/{path.lstrip('/')}" for path in paths]
    return [string_value(node)]
