"""Whether any code could use an API. A wrong "no" is a false error, so whatever cannot be read counts as "yes"."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from tree_sitter import Node

from manifest_adapters.compat import members_of
from manifest_adapters.firefox.imports.syntax import string_value, text_of
from orchestrator.lint.scripts.names import FUNCTIONS, ROOTS, ancestors, member_name
from orchestrator.lint.scripts.script import field, unwrapped, wrapped
from orchestrator.review.code.flow import Flow, callee_name
from orchestrator.review.code.package import Package
from orchestrator.review.findings import Site

_MOST_SITES, _MOST_READ, _MOST_MENTIONS = 8, 300, 3000
_NOT_THE_BROWSERS = ("window", "self", "globalThis", "document", "location")
# What follows `.history` or `.cookies` when that is the page's history, a router's, or a list.
_NO_API_HAS = {
    *("back", "forward", "go", "length", "listen", "location", "pushState", "replaceState", "scrollRestoration"),
    *("filter", "forEach", "join", "map", "pop", "push", "replace", "shift", "slice", "splice", "state", "unshift"),
}
_PASSES_ON = ("binary_expression", "ternary_expression", "parenthesized_expression", "assignment_expression")


class Signs:
    def __init__(self, package: Package) -> None:
        self._package = package

    def of_namespace(self, name: str) -> tuple[list[Node], bool]:
        """The places that plainly use `chrome.NAME`, and whether any other code might."""
        plain, might = [], self.has_computed_names or self._is_in_other_code(name)
        nodes = list(islice(self._package.find(rf"({re.escape(name)})(?![\w$])"), _MOST_MENTIONS))
        might |= len(nodes) == _MOST_MENTIONS
        for node in nodes:
            if (access := _access_by(node, name)) is None:
                might |= _may_name_an_api(node, name)
                continue
            holder = _last_name(field(access, "object"))
            above = wrapped(access).parent
            member = member_name(above) if above and field(above, "object") == wrapped(access) else None
            is_member = member in members_of(name) if members_of(name) else member not in (None, *_NO_API_HAS)
            if holder in ROOTS or (holder not in _NOT_THE_BROWSERS and is_member):
                plain.append(above if above and member else access)
            elif holder not in _NOT_THE_BROWSERS and member not in _NO_API_HAS:
                might = True
        return plain, might

    def of_words(self, *patterns: str) -> list[Node]:
        """Where the code has any of these, outside the tables in which a polyfill lists every API."""
        nodes = (node for pattern in patterns for node in self._package.find(rf"{pattern}(?![\w$])"))
        return list(islice((node for node in nodes if not _is_a_key(node)), _MOST_READ))

    def sites(self, nodes: Iterable[Node]) -> tuple[Site, ...]:
        """One for each line. The author's own come before those of libraries."""
        found = {(site.file, site.line): site for site in map(self._package.site_of, islice(nodes, _MOST_SITES * 3))}
        return tuple(sorted(found.values(), key=lambda site: site.package is not None))[:_MOST_SITES]

    @cached_property
    def has_computed_names(self) -> bool:
        """As in `chrome[name]`, also through a variable, or in `path.reduce(step, chrome)`."""
        flow = Flow(self._package)
        for root in (node for name in ROOTS for node in self._package.find(rf"({name})(?![\w$])(?!\s*\??\.[\w$])")):
            if root.type not in ("identifier", "property_identifier") or _is_a_key(root):
                continue
            value = root.parent if root.type == "property_identifier" and root.parent else root
            while value.parent and value.parent.type in _PASSES_ON:
                value = value.parent
            if _is_indexed(value) or any(map(_is_indexed, self._aliases_of(value, flow))):
                return True
        return False

    def _aliases_of(self, value: Node, flow: Flow) -> Iterator[Node]:
        name = field(value.parent, "name") if value.parent and value.parent.type == "variable_declarator" else None
        if name and name.type == "identifier":
            scope = next((one for one in ancestors(name) if one.type in (*FUNCTIONS, "program")), None)
            uses = self._package.find(rf"({re.escape(text_of(name))})\s*(?:\?\.)?\[", within=scope)
            yield from (one for one in islice(uses, _MOST_READ) if flow.binding_of(one) == name)

    def _is_in_other_code(self, name: str) -> bool:
        files = self._package.build.files
        return any(name.encode() in files[file] for file in files if file.endswith(".wasm"))


def _access_by(node: Node, name: str) -> Node | None:
    """`a.NAME` or `a["NAME"]`."""
    above = node.parent if node.type == "property_identifier" else node.parent and node.parent.parent
    is_named = node.type in ("property_identifier", "string_fragment") and text_of(node) == name
    return above if is_named and above and member_name(above) == name else None


def _may_name_an_api(node: Node, name: str) -> bool:
    """It is taken out of an object, stands in a string by itself or in code, or could not be parsed."""
    if node.type == "string_fragment":
        is_api = re.search(rf"^{name}($|\.\w)|(chrome|browser)\.{name}\b", text_of(node))
        return bool(is_api) and not _is_a_key(node)
    holder = node.parent.type if node.parent else ""
    return node.type == "shorthand_property_identifier_pattern" or holder in ("pair_pattern", "ERROR")


def _is_a_key(node: Node) -> bool:
    key = node.parent if node.type == "string_fragment" and node.parent else node
    return key.parent is not None and key.parent.type == "pair" and field(key.parent, "key") == key


def _is_indexed(value: Node) -> bool:
    above = value.parent
    if above and above.type == "arguments" and above.parent:
        return callee_name(above.parent) == "reduce"
    index = field(above, "index") if above and field(above, "object") == value else None
    return index is not None and string_value(index) is None


def _last_name(node: Node | None) -> str:
    return (member_name(unwrapped(node)) or text_of(node)) if node else ""
