"""What a script's names stand for: `chrome`, `browser`, and the simple aliases of these and their parts."""

from collections.abc import Iterator

from tree_sitter import Node

from manifest_adapters.firefox.imports.syntax import parts_of, string_value, text_of
from orchestrator.lint.scripts.script import Script, field, unwrapped

Api = tuple[str, ...]
"""The names after `chrome.`; empty for `chrome` itself."""

ROOTS = ("chrome", "browser")
FUNCTIONS = frozenset(
    {
        "arrow_function",
        "function_declaration",
        "function_expression",
        "generator_function",
        "generator_function_declaration",
        "method_definition",
    }
)
MOST_STEPS = 24

_GLOBALS = ("globalThis", "self", "window")
_SCOPES = FUNCTIONS | {"catch_clause", "for_in_statement", "for_statement", "program", "statement_block", "switch_body"}
_BINDS_ANY_PART = ("array_pattern", "formal_parameters", "import_clause", "namespace_import", "rest_pattern")
_BINDING_FIELD = {
    "arrow_function": "parameter",
    "assignment_pattern": "left",
    "catch_clause": "parameter",
    "class_declaration": "name",
    "for_in_statement": "left",
    "function_declaration": "name",
    "optional_parameter": "pattern",
    "pair_pattern": "value",
    "required_parameter": "pattern",
    "variable_declarator": "name",
}


class Names:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._bindings: dict[str, dict[int, Node]] = {}
        self._reassigned: set[str] = set()

    def api_of(self, node: Node | None, steps: int = MOST_STEPS) -> Api | None:
        """None for an expression that is not seen to be a part of `chrome`."""
        if node is None or not steps:
            return None
        node = unwrapped(node)
        if node.type == "identifier":
            return self._api_named(node, steps - 1)
        if (name := member_name(node)) and (holder := field(node, "object")):
            if name in ROOTS and text_of(unwrapped(holder)) in _GLOBALS:
                return ()
            above = self.api_of(holder, steps - 1)
            return None if above is None else (*above, name)
        if node.type == "ternary_expression" or text_of(field(node, "operator")) in ("||", "??"):
            sides = ("consequence", "alternative") if node.type == "ternary_expression" else ("left", "right")
            first, second = (self.api_of(field(node, side), steps // 2) for side in sides)
            return first if first == second else None
        return None

    def binding_of(self, name: Node) -> Node | None:
        """The identifier that declares this one, in the nearest scope that has one."""
        bindings = self._declared(text_of(name))
        if not bindings:
            return None
        return next((bindings[scope.id] for scope in ancestors(name) if scope.id in bindings), None)

    def definition_of(self, name: Node) -> Node | None:
        """The function or the value that a name is given, if it is given only one."""
        binding = self.binding_of(name)
        if binding is None or binding.parent is None or text_of(name) in self._reassigned:
            return None
        holder = binding.parent
        if holder.type == "function_declaration":
            return holder
        return field(holder, "value") if holder.type == "variable_declarator" else None

    def taken_from(self, binding: Node) -> tuple[str, Node | None]:
        """The key and the value in `const {key: name} = value`. Any other binding has no value."""
        holder = binding.parent
        is_renamed = holder is not None and holder.type == "pair_pattern"
        key, pattern = (field(holder, "key"), holder.parent) if holder and is_renamed else (binding, holder)
        declarator = pattern.parent if pattern and pattern.type == "object_pattern" else None
        if not declarator or declarator.type != "variable_declarator" or text_of(binding) in self._reassigned:
            return "", None
        return text_of(key), field(declarator, "value")

    def _api_named(self, name: Node, steps: int) -> Api | None:
        binding = self.binding_of(name)
        is_root = text_of(name) in ROOTS
        if binding is None or binding.parent is None:
            return () if is_root else None
        holder = binding.parent
        if value := self.definition_of(name):
            # `var browser = browser || chrome` reads the global that it declares again.
            is_own_value = value.start_byte <= name.start_byte < value.end_byte
            return () if is_root and is_own_value else self.api_of(value, steps)
        if holder.type in ("import_clause", "namespace_import"):
            statement = next((each for each in ancestors(holder) if each.type == "import_statement"), holder)
            return () if "webextension-polyfill" in text_of(field(statement, "source")) else None
        key, source = self.taken_from(binding)
        above = self.api_of(source, steps)
        return None if above is None else (*above, key)

    def _declared(self, name: str) -> dict[int, Node]:
        if name not in self._bindings:
            self._bindings[name] = {}
            for node in self._script.named(name):
                if (holder := node.parent) is None:
                    continue
                if "assignment_expression" in holder.type and field(holder, "left") == node:
                    self._reassigned.add(name)
                elif _is_binding(node, holder) and (scope := _scope_of(holder)):
                    self._bindings[name][scope.id] = node
        return self._bindings[name]


def member_name(node: Node) -> str | None:
    """`b` for `a.b` and for `a["b"]`."""
    if node.type == "member_expression":
        return text_of(field(node, "property"))
    index = field(node, "index") if node.type == "subscript_expression" else None
    return string_value(index) if index else None


def ancestors(node: Node) -> Iterator[Node]:
    while (parent := node.parent) is not None:
        yield (node := parent)


def _is_binding(name: Node, holder: Node) -> bool:
    if name.type == "shorthand_property_identifier_pattern" or holder.type in _BINDS_ANY_PART:
        return True
    if holder.type == "import_specifier":
        return parts_of(holder)[-1] == name
    return holder.type in _BINDING_FIELD and field(holder, _BINDING_FIELD[holder.type]) == name


def _scope_of(holder: Node) -> Node | None:
    if holder.type in _SCOPES and holder.type != "function_declaration":
        return holder
    scopes = _SCOPES
    for above in ancestors(holder):
        if above.type == "ambient_declaration":  # TypeScript's `declare` only gives the global a type.
            return None
        if above.type == "variable_declaration":
            scopes = FUNCTIONS | {"program"}
        if above.type in scopes:
            return above
    return None
