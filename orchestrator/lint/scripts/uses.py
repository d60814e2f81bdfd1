"""The places where a script reaches into `chrome` or `browser`."""

from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from manifest_adapters.firefox.imports.syntax import parts_of, text_of
from orchestrator.lint.scripts.names import MOST_STEPS, ROOTS, Api, Names, ancestors, member_name
from orchestrator.lint.scripts.script import Script, field, wrapped

_TYPES = ("nested_identifier", "nested_type_identifier", "type_query")


@dataclass(frozen=True)
class Use:
    """`relied_on` holds the length of each start of `api` whose absence would throw here."""

    node: Node
    api: Api
    relied_on: frozenset[int]
    is_assigned: bool


def uses_in(script: Script, names: Names) -> Iterator[Use]:
    pending, seen = list(ROOTS), set(ROOTS)
    while pending:
        for name in script.named(pending.pop()):
            start = name.parent if name.type == "property_identifier" else name
            api = names.api_of(start)
            if start is None or api is None or (api and start != name):
                continue
            use, end = _follow(start, api)
            if use.api and not (end.parent and end.parent.type in _TYPES):
                yield use
            aliases = set(_declared_from(end)) - seen
            seen |= aliases
            pending += sorted(aliases)


def _follow(start: Node, api: Api) -> tuple[Use, Node]:
    relied_on = set()
    end = wrapped(start)
    while (holder := end.parent) and len(api) < MOST_STEPS:
        is_member = field(holder, "object") == end
        is_called = end in (field(holder, "function"), field(holder, "constructor"))
        pattern = field(holder, "name") if holder.type == "variable_declarator" else None
        is_taken_apart = pattern is not None and pattern.type == "object_pattern"
        is_optional = any(child.type in ("optional_chain", "?.") for child in holder.children[:3])
        if (is_member or is_called or is_taken_apart) and not is_optional:
            relied_on.add(len(api))
        if not (is_member and (name := member_name(holder))):
            break
        api, end = (*api, name), wrapped(holder)
    is_assigned = holder is not None and "assignment_expression" in holder.type and field(holder, "left") == end
    return Use(start, api, frozenset(relied_on), is_assigned), end


def _declared_from(value: Node) -> list[str]:
    """The names that may be aliases of a value. `Names` has the last word on each."""
    for above in ancestors(value):
        if above.type == "variable_declarator" and (target := field(above, "name")):
            parts = parts_of(target) if target.type == "object_pattern" else [target]
            return [text_of(field(part, "value") or part) for part in parts]
        if above.type not in ("binary_expression", "parenthesized_expression", "ternary_expression", "as_expression"):
            break
    return []
