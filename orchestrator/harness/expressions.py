"""A user's JavaScript, wrapped to run in a scope of its own and to answer with JSON text."""

import json
from typing import Any

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from engines.base import script
from engines.errors import ScriptFailed

_PARSER = Parser(Language(tree_sitter_javascript.language()))


def wrap(source: str) -> str:
    """No `eval`, which an extension's CSP forbids. The value is that of the last statement, as in a console."""
    return f"(() => {{{script('engines', 'evaluate.js')}return answerOf;}})()(async () => {{{_body(source)}\n}})"


def unwrap(answer: str) -> Any:
    outcome = json.loads(answer)
    if "thrown" in outcome:
        raise ScriptFailed(outcome["thrown"])
    return outcome.get("value")


def _body(source: str) -> str:
    # An expression first, or `{a: 1}` would be read as a block.
    if not _parse(f"({source}\n)").has_error:
        return f"return ({source}\n);"
    statements = [node for node in _parse(source).named_children if node.type != "comment"]
    if not statements or statements[-1].type != "expression_statement":
        return source
    code, last = source.encode(errors="replace"), statements[-1].named_children[0]
    return f"{code[: last.start_byte].decode()};return ({code[last.start_byte : last.end_byte].decode()});"


def _parse(source: str) -> Node:
    return _PARSER.parse(source.encode(errors="replace")).root_node
