"""The globals that a classic script declares."""

from dataclasses import dataclass

from tree_sitter import Node

from manifest_adapters.firefox.imports.syntax import Script, parts_of, text_of, walk

_FUNCTIONS = ("function_declaration", "generator_function_declaration")
_NO_GLOBALS_INSIDE = (
    *_FUNCTIONS,
    "class_declaration",
    "expression_statement",
    "lexical_declaration",
    "parenthesized_expression",
    "variable_declaration",
    "arrow_function",
    "class_body",
    "function_expression",
    "generator_function",
    "method_definition",
)
_ASSIGNED = """
    (assignment_expression left: [(identifier) @found (member_expression property: (_) @found)])
    (augmented_assignment_expression left: (identifier) @found)
"""


@dataclass(frozen=True)
class Declarations:
    """`variables` includes `for (var ... of)` loops. `block_functions` is empty in strict code: they stay local."""

    strict: bool
    variables: tuple[Node, ...]
    functions: tuple[Node, ...]
    block_functions: tuple[Node, ...]
    lexicals: tuple[Node, ...]

    @property
    def var_names(self) -> set[str]:
        return {name for node in self.variables + self.functions for name in names_bound_by(node)}

    @property
    def lexical_names(self) -> set[str]:
        return {name for node in self.lexicals for name in names_bound_by(node)}

    @property
    def block_function_names(self) -> set[str]:
        return {name for node in self.block_functions for name in names_bound_by(node)}


def declarations_in(script: Script) -> Declarations:
    statements = parts_of(script.root)
    strict = _is_strict(statements)
    in_scope = list(walk(script.root, not_into=_NO_GLOBALS_INSIDE))
    functions = tuple(node for node in statements if node.type in _FUNCTIONS)
    top_level = {node.id for node in functions}
    return Declarations(
        strict=strict,
        variables=tuple(filter(_declares_var, in_scope)),
        functions=functions,
        block_functions=tuple(
            node
            for node in in_scope
            if not strict and node.id not in top_level and node.type == "function_declaration" and not _is_async(node)
        ),
        lexicals=tuple(node for node in statements if node.type in ("lexical_declaration", "class_declaration")),
    )


def assigned_names(script: Script) -> set[str]:
    """Every variable or property name that is assigned, in any scope."""
    return set(map(text_of, script.find(_ASSIGNED)))


def names_bound_by(declaration: Node) -> list[str]:
    names = []
    pending = [declaration]
    while pending:
        node = pending.pop()
        if node.type in ("identifier", "shorthand_property_identifier_pattern"):
            names.append(text_of(node))
        elif target := next(filter(None, map(node.child_by_field_name, ("name", "left", "value"))), None):
            pending.append(target)
        else:
            pending.extend(reversed(parts_of(node)))
    return names


def _declares_var(node: Node) -> bool:
    if node.type == "for_in_statement":
        return text_of(node.child_by_field_name("kind")) == "var"
    return node.type == "variable_declaration"


def _is_async(function: Node) -> bool:
    return function.children[0].type == "async"


def _is_strict(statements: list[Node]) -> bool:
    for statement in statements:
        parts = parts_of(statement)
        if statement.type != "expression_statement" or [part.type for part in parts] != ["string"]:
            return False
        if text_of(parts[0])[1:-1] == "use strict":
            return True
    return False
