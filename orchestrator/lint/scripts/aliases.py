"""What the expression in an error stands for, when the script reaches an API through a variable."""

import re
from collections.abc import Iterator

import tree_sitter_javascript
from tree_sitter import Node

from manifest_adapters.firefox.imports.syntax import text_of
from orchestrator.build.blobs import Blob
from orchestrator.lint.scripts.names import MOST_STEPS, Names, member_name
from orchestrator.lint.scripts.script import Script, field, unwrapped

_LARGEST_SCRIPT = 3_000_000
_LINES_AROUND = 3
_EXPRESSION = re.compile(r"(?:^|[ '])([A-Za-z_$][\w$]*(?:\??\.[\w$]+)*)(?:' as it)? is (?:undefined|not a function)")
# Chromium names only the property that it could not read.
_PROPERTY = re.compile(r"Cannot read properties of undefined \(reading '([\w$]+)'\)")
_GLOBALS = ("globalThis", "self", "window")


def lacking_value(message: str, blob: Blob, line: int, column: int) -> tuple[str, ...]:
    """Written out from a global, such as `chrome`, `sidePanel`. Empty if the script does not show that."""
    expression, read = _EXPRESSION.search(message), _PROPERTY.search(message)
    names = re.findall(r"[\w$]+", expression[1]) if expression else [read[1]] if read else []
    if not names or not (parsed := blob.fact(_parsed)):
        return ()
    script, bindings = parsed
    near = (one for one in script.named(names[0]) if abs(one.start_point.row + 1 - line) <= _LINES_AROUND)
    holders = _variables(near) if expression else _objects(near)
    by_distance = sorted(
        holders, key=lambda one: (abs(one.end_point.row + 1 - line), abs(one.end_point.column - column))
    )
    path = _path_of(by_distance[0], bindings, MOST_STEPS) if by_distance else ()
    return path and (*path, *names[1:])


def _variables(nodes: Iterator[Node]) -> Iterator[Node]:
    return (node for node in nodes if node.type == "identifier")


def _objects(nodes: Iterator[Node]) -> Iterator[Node]:
    members = (node.parent for node in nodes if node.type == "property_identifier" and node.parent)
    return (holder for member in members if (holder := field(member, "object")))


def _path_of(node: Node | None, names: Names, steps: int) -> tuple[str, ...]:
    if node is None or not steps:
        return ()
    if (api := names.api_of(node)) is not None:
        return ("chrome", *api)
    node = unwrapped(node)
    if name := member_name(node):
        above = _path_of(field(node, "object"), names, steps - 1)
        return above and ((name,) if above[-1] in _GLOBALS else (*above, name))
    if node.type != "identifier":
        return ()
    if (binding := names.binding_of(node)) is None:
        return (text_of(node),)
    if value := names.definition_of(node):
        return _path_of(value, names, steps - 1)
    key, source = names.taken_from(binding)
    above = _path_of(source, names, steps - 1)
    return above and ((key,) if above[-1] in _GLOBALS else (*above, key))


def _parsed(code: bytes) -> tuple[Script, Names] | None:
    if len(code) > _LARGEST_SCRIPT:
        return None
    script = Script(code, tree_sitter_javascript.language)
    return script, Names(script)
