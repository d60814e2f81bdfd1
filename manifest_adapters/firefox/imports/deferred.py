"""A copy of a script that runs when it is asked to, with every line where it was.

The body goes into a function, where its declarations would be local. So each becomes an assignment to a global.
Functions must be hoisted without being moved: the body is gone through twice, first for them and then for the rest.

    let b = this.b; importScripts.register({...}, () => { for (const $hoisting of [true, false]) { if (!$hoisting) {
    var a = f();        void (a = f());
    function f() {}     } else { f = function f() {}; } if (!$hoisting) {
    const b = 2;        void (b = 2);
    }}});
"""

import json
from collections.abc import Iterator, Set

from tree_sitter import Node

from manifest_adapters.firefox.imports.declarations import Declarations, names_bound_by
from manifest_adapters.firefox.imports.syntax import Script, end_of, parts_of, text_of

# A page lets nothing redefine these, so they stay local to the file that declares them.
FIXED_IN_A_PAGE = frozenset({"document", "location", "top", "window"})

_Edit = tuple[int, int, str]
_HOISTING = "$hoisting"


def deferred_copy(
    path: str, script: Script, declared: Declarations, *, reserve: Set[str], shared: Set[str], replaceable: Set[str]
) -> bytes:
    """Of the script's lexical names, the copy declares those in `reserve` with `let` and those in `shared` with `var`.

    `replaceable` holds the names that some code may rebind.
    """
    while_hoisting = _unused_name(script)
    rewrites = [
        *((node, _as_assignment(node)) for node in declared.variables + declared.lexicals),
        *((node, _hoisted(node, while_hoisting, replaceable)) for node in declared.functions),
        *((node, _published(node)) for node in declared.block_functions),
    ]
    # In minified code one statement ends where the next starts, so edits are ordered by statement, not by offset.
    rewrites.sort(key=lambda rewrite: rewrite[0].start_byte)
    edits = [edit for _, statement_edits in rewrites for edit in statement_edits]
    header = _header(path, declared, reserve, shared)
    loop = f"for (const {while_hoisting} of [true, false]) {{ if (!{while_hoisting}) {{ "
    return (header + loop).encode() + _apply(edits, script.source) + b"\n}}});\n"


def describe(path: str, declared: Declarations) -> str:
    """The stand_in_file's record of a script. Written as JSON, a file's name cannot become code."""
    return json.dumps(
        {
            "path": path,
            "vars": sorted(declared.var_names - FIXED_IN_A_PAGE),
            "lexicals": sorted(declared.lexical_names - FIXED_IN_A_PAGE),
        }
    )


def _header(path: str, declared: Declarations, reserve: Set[str], shared: Set[str]) -> str:
    # Until its script runs, a reserved name must not hide the page's own, such as `chrome` or `crypto`.
    header = "".join(f"let {name} = this.{name}; " for name in sorted(reserve - FIXED_IN_A_PAGE))
    header += "".join(f"var {name}; " for name in sorted(shared - FIXED_IN_A_PAGE))
    # An arrow function keeps the top level's `this` and has no `arguments`.
    header += f"this.importScripts.register({describe(path, declared)}, () => {{ "
    if declared.strict:
        header += '"use strict"; '
    return header + "".join(
        f"var {name}; " for name in sorted((declared.var_names | declared.lexical_names) & FIXED_IN_A_PAGE)
    )


def _as_assignment(node: Node) -> Iterator[_Edit]:
    end = end_of(node)
    if node.type == "class_declaration":
        yield _insert(node.start_byte, f"{text_of(node.child_by_field_name('name'))} = ")
        yield _insert(end, ";")
    elif node.type == "for_in_statement":
        keyword = next(child for child in node.children if child.type == "var")
        yield keyword.start_byte, keyword.end_byte, ""
    elif declarators := parts_of(node):
        # `void` keeps a previous line that has no semicolon from calling the parentheses.
        yield node.children[0].start_byte, node.children[0].end_byte, "void ("
        for declarator in declarators:
            if node.type == "lexical_declaration" and not declarator.child_by_field_name("value"):
                yield _insert(end_of(declarator), " = void 0")
        has_semicolon = any(child.type == ";" for child in node.children)
        yield _insert(end_of(declarators[-1]), ")" if has_semicolon else ");")


def _hoisted(function: Node, while_hoisting: str, replaceable: Set[str]) -> Iterator[_Edit]:
    for name in filter(None, [function.child_by_field_name("name")]):
        yield _insert(function.start_byte, f"}} else {{ {text_of(name)} = ")
        # Inside a named function expression the name is a constant, where it should follow the global.
        # It is kept wherever that cannot show, because `scripting.executeScript` sends a function as its text.
        if text_of(name) in replaceable:
            yield name.start_byte, name.end_byte, ""
        yield _insert(end_of(function), f"; }} if (!{while_hoisting}) {{")


def _published(function: Node) -> Iterator[_Edit]:
    needs_block = function.parent is not None and function.parent.type in ("if_statement", "else_clause")
    for name in set(names_bound_by(function)) - FIXED_IN_A_PAGE:
        yield _insert(function.start_byte, "{ " if needs_block else "")
        yield _insert(end_of(function), f" this.{name} = {name};" + (" }" if needs_block else ""))


def _unused_name(script: Script) -> str:
    name = _HOISTING
    while name.encode() in script.source:
        name += "$"
    return name


def _insert(offset: int, text: str) -> _Edit:
    return offset, offset, text


def _apply(edits: list[_Edit], source: bytes) -> bytes:
    pieces, copied_to = [], 0
    for start, end, text in edits:
        pieces += [source[copied_to:start], text.encode()]
        copied_to = end
    return b"".join([*pieces, source[copied_to:]])
