"""Where an expression's value comes from: through variables, parameters, returns and named properties.

Lint's `Names` indexes every use of a name in a file, which takes seconds for one letter in a minified bundle.
This looks only into the scopes around the expression.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

from tree_sitter import Node

from manifest_adapters.firefox.imports.syntax import parts_of, string_value, text_of, walk
from orchestrator.lint.scripts.names import FUNCTIONS, ancestors, member_name
from orchestrator.lint.scripts.script import field, unwrapped, wrapped
from orchestrator.review.code.package import Package

UNKNOWN = "…"

_DEEPEST, _MOST_STEPS, _MOST_MATCHES, _MOST_TEXTS = 14, 400, 300, 12
# A property or a global function is followed by its name alone. A shorter name, such as `url`, is too common for that.
_TELLING_LENGTH = 6
_DECLARATIONS = ("lexical_declaration", "variable_declaration")
_BLOCKS = ("program", "statement_block", "switch_case", "for_statement")
_EACH_ITEM = ("map", "forEach", "flatMap")


@dataclass(frozen=True)
class Text:
    """A string that an expression may be, with `UNKNOWN` for each part that cannot be read. `node` is its start."""

    value: str
    node: Node


def arguments_of(call: Node) -> list[Node]:
    return parts_of(field(call, "arguments"))


def callee_name(call: Node) -> str:
    """`b` for `b()`, `a.b()` and `new a.b()`."""
    callee = field(call, "function") or field(call, "constructor")
    return (member_name(unwrapped(callee)) or text_of(callee)) if callee else ""


def receiver_of(call: Node) -> Node | None:
    """`a` for `a.b()`."""
    callee = field(call, "function")
    return field(unwrapped(callee), "object") if callee else None


def call_of(name: Node) -> Node | None:
    """The call of which this is the function's or the method's name."""
    callee = wrapped(name.parent if name.type in ("property_identifier", "import") and name.parent else name)
    call = callee.parent
    return call if call and callee in (field(call, "function"), field(call, "constructor")) else None


def assigned_to(name: Node) -> Node | None:
    """The value in `name = value` or `a.name = value`."""
    target = name.parent if name.type == "property_identifier" and name.parent else name
    holder = target.parent
    is_assigned = holder and holder.type == "assignment_expression" and field(holder, "left") == target
    return field(holder, "right") if holder and is_assigned else None


def key_of(pair: Node) -> str:
    key = field(pair, "key")
    return (string_value(key) or text_of(key)) if key else text_of(pair)


class Flow:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._declared: dict[int, dict[str, Node]] = {}
        self._found: dict[tuple[str, int], list[Node]] = {}
        self._steps = 0

    def values(self, node: Node) -> list[Node]:
        """The expressions that it may stand for. One that cannot be followed stands for itself."""
        self._steps = _MOST_STEPS
        return list(self._values(node, _DEEPEST))

    def texts(self, node: Node) -> list[Text]:
        self._steps = _MOST_STEPS
        return self._texts(node, _DEEPEST)

    def items(self, node: Node) -> list[Node]:
        """Those of each list that it may be."""
        return [item for value in self.values(node) if value.type == "array" for item in parts_of(value)]

    def binding_of(self, name: Node) -> Node | None:
        """The identifier that declares it."""
        scopes = (scope for scope in ancestors(name) if scope.type in (*_BLOCKS, *FUNCTIONS, "for_in_statement"))
        return next(filter(None, (self._names_in(scope).get(text_of(name)) for scope in scopes)), None)

    def _values(self, node: Node, depth: int) -> Iterator[Node]:
        node, self._steps = unwrapped(node), self._steps - 1
        sources = self._sources(node, depth - 1) if depth > 0 and self._steps > 0 else []
        if not sources:
            yield node
        for source in sources:
            yield from self._values(source, depth - 1)

    def _sources(self, node: Node, depth: int) -> list[Node]:
        operator = text_of(field(node, "operator"))
        if node.type in ("await_expression", "sequence_expression", "assignment_expression") or operator == "&&":
            return parts_of(node)[-1:]
        if node.type == "ternary_expression" or operator in ("||", "??"):
            return parts_of(node)[-2:]
        if node.type in ("identifier", "shorthand_property_identifier"):
            return self._of_variable(node, depth)
        if node.type == "call_expression" and callee_name(node) == "await":  # How the parser reads `await (a).b()`.
            return arguments_of(node)[-1:]
        if node.type == "call_expression" and (callee := field(node, "function")) and not member_name(callee):
            functions = (one for one in self._values(callee, depth) if one.type in FUNCTIONS)
            return [value for function in functions for value in returned_by(function)]
        if (name := member_name(node)) and (holder := field(node, "object")):
            return self._of_property(holder, name, depth)
        return []

    def _of_variable(self, name: Node, depth: int) -> list[Node]:
        binding = self.binding_of(name)
        if binding is None or (holder := binding.parent) is None:
            return self._global(text_of(name))
        if holder.type == "function_declaration":
            return [holder]
        scope = next(one for one in ancestors(binding) if one.type in (*FUNCTIONS, "program"))
        assignments = self._uses(rf"({re.escape(text_of(name))})\s*=[^=>]", binding, scope)
        given = [*filter(None, [field(holder, "value"), *map(assigned_to, assignments)])]
        # A minifier uses one variable for many things, so the last assignment ahead in the same function counts.
        function = _function_around(name)
        if ahead := [one for one in given if one.end_byte <= name.start_byte and _function_around(one) == function]:
            last_sure = max((index for index, one in enumerate(ahead) if not _may_be_skipped(one, name)), default=0)
            return ahead[last_sure:]
        given = [one for one in given if not one.start_byte <= name.start_byte < one.end_byte]
        if holder.type == "for_in_statement":
            return self._items(field(holder, "right"), depth)
        return given if holder.type == "variable_declarator" else [*given, *self._passed_for(binding, depth)]

    def _global(self, name: str) -> list[Node]:
        """One that another script declares at its top."""
        if len(name) < _TELLING_LENGTH:
            return []
        declarators = (one.parent for one in self._find(rf"({re.escape(name)})\s*=[^=>]"))
        at_top = (one for one in declarators if one and not _function_around(one))
        return [value for one in at_top if (value := field(one, "value"))]

    def _passed_for(self, parameter: Node, depth: int) -> list[Node]:
        defaults = []
        if parameter.parent and parameter.parent.type == "assignment_pattern":
            parameter, defaults = parameter.parent, parts_of(parameter.parent)[1:]
        function = _function_around(parameter)
        listed = parts_of(field(function, "parameters")) or [parameter] if function else []
        if function is None or parameter not in listed:
            return []
        index, holder = listed.index(parameter), wrapped(function).parent
        if holder and holder.type == "arguments" and holder.parent and index == 0:
            is_for_each = callee_name(holder.parent) in _EACH_ITEM
            return self._items(receiver_of(holder.parent), depth) if is_for_each else []
        return [*defaults, *(one for call in self._calls_of(function) for one in arguments_of(call)[index : index + 1])]

    def _items(self, node: Node | None, depth: int) -> list[Node]:
        lists = (one for one in self._values(node, depth) if one.type == "array") if node else ()
        return [item for one in lists for item in parts_of(one)]

    def _calls_of(self, function: Node) -> list[Node]:
        holder = wrapped(function).parent
        if holder is None or field(holder, "function") == wrapped(function):
            return [holder] if holder else []
        is_declared = function.type in ("function_declaration", "method_definition")
        named = field(function if is_declared else holder, "name") or field(holder, "key") or field(holder, "left")
        name = (member_name(named) or text_of(named)) if named else ""
        if named is None or not re.fullmatch(r"[\w$]+", name):
            return []
        pattern, around = rf"({re.escape(name)})\s*\(", _function_around(function)
        if named.type == "identifier" and (around or len(name) < _TELLING_LENGTH):
            *_, top = ancestors(function)
            names = self._uses(pattern, self.binding_of(named) or named, around or top)
        else:
            names = self._find(pattern) if len(name) >= _TELLING_LENGTH else []
        return list(filter(None, map(call_of, names)))

    def _of_property(self, holder: Node, name: str, depth: int) -> list[Node]:
        objects = [one for one in self._values(holder, depth // 2) if one.type == "object"]
        pairs = [pair for one in objects for pair in parts_of(one) if key_of(pair) == name]
        if pairs or len(name) < _TELLING_LENGTH or not re.search("script|sdk|cdn|loader", name, re.IGNORECASE):
            return [field(pair, "value") or pair for pair in pairs]
        keys = self._find(rf"({re.escape(name)})\s*[:=]")
        given = (
            field(key.parent, "value") if key.parent and key.parent.type == "pair" else assigned_to(key) for key in keys
        )
        return list(filter(None, given))

    def _texts(self, node: Node, depth: int) -> list[Text]:
        found = (text for value in self._values(node, depth) for text in self._spelt(value, depth - 1))
        return list(islice(found, _MOST_TEXTS))

    def _spelt(self, node: Node, depth: int) -> list[Text]:
        if (value := string_value(node)) is not None:
            return [Text(value, node)]
        if node.type in ("string_fragment", "escape_sequence"):
            return [Text(text_of(node), node)]
        parts = _pieces_of(node) if depth > 0 and self._steps > 0 else []
        if not parts:
            return [Text(UNKNOWN, node)]
        rest = ""
        for part in parts[1:]:
            rest += next((one.value for one in self._texts(part, depth // 2) if one.value != UNKNOWN), UNKNOWN)
        return [Text(first.value + rest, first.node) for first in self._texts(parts[0], depth)]

    def _uses(self, pattern: str, binding: Node, scope: Node) -> list[Node]:
        names = (one for one in self._find(pattern, scope) if one.type == "identifier")
        return [one for one in names if self.binding_of(one) == binding]

    def _find(self, pattern: str, scope: Node | None = None) -> list[Node]:
        key = pattern, scope.id if scope else 0
        if key not in self._found:
            self._found[key] = list(islice(self._package.find(pattern, within=scope), _MOST_MATCHES))
        return self._found[key]

    def _names_in(self, scope: Node) -> dict[str, Node]:
        if scope.id not in self._declared:
            self._declared[scope.id] = {text_of(name): name for name in _declared_in(scope)}
        return self._declared[scope.id]


def returned_by(function: Node) -> list[Node]:
    body = field(function, "body")
    if body is None or body.type != "statement_block":
        return [body] if body else []
    statements = (one for one in walk(body, not_into=FUNCTIONS) if one.type == "return_statement")
    return [value for statement in statements for value in parts_of(statement)]


def _function_around(node: Node) -> Node | None:
    return next((one for one in ancestors(node) if one.type in FUNCTIONS), None)


def _may_be_skipped(value: Node, use: Node) -> bool:
    """Whether it is assigned under a condition that the use is not under."""
    around = takewhile(lambda one: one.end_byte < use.start_byte, ancestors(value))
    return any(one.type in ("if_statement", "ternary_expression", "binary_expression") for one in around)


def _pieces_of(node: Node) -> list[Node]:
    """The parts that are joined to make a string or a URL."""
    if node.type == "template_string":
        return [one for part in parts_of(node) for one in parts_of(part)[:1] or [part]]
    if node.type == "binary_expression" and text_of(field(node, "operator")) == "+":
        return parts_of(node)
    if node.type == "call_expression" and callee_name(node) in ("concat", "toString") and (start := receiver_of(node)):
        rest = arguments_of(node)
        return rest if string_value(start) == "" else [start, *rest]
    if node.type == "new_expression" and callee_name(node) in ("URL", "Request"):
        path, base = arguments_of(node)[:1], arguments_of(node)[1:2] if callee_name(node) == "URL" else []
        return [*base, *path] if path and re.match(r"""["'`](?!\w+:|//|\$)""", text_of(path[0])) else path
    return parts_of(node)[:1] if member_name(node) == "href" else []


def _declared_in(scope: Node) -> Iterator[Node]:
    if scope.type in FUNCTIONS or scope.type == "for_in_statement":
        patterns = [field(scope, name) for name in ("parameters", "parameter", "left")]
    else:
        statements = [field(one, "declaration") or one for one in parts_of(scope)]
        declarators = (part for one in statements if one.type in _DECLARATIONS for part in parts_of(one))
        functions = (one for one in statements if one.type == "function_declaration")
        patterns = [field(one, "name") for one in (*declarators, *functions)]
    for pattern in filter(None, patterns):
        for name in walk(pattern, not_into=FUNCTIONS):
            is_default = name.parent is not None and name != pattern and field(name.parent, "right") == name
            if name.type in ("identifier", "shorthand_property_identifier_pattern") and not is_default:
                yield name
