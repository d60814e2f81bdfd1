"""A script's ES imports: a quick reading that may find too many, and an exact one."""

import re
from dataclasses import dataclass

from manifest_adapters.firefox.imports.syntax import Script, parts_of, string_value

_KEYWORD = re.compile(rb"port(?:(?<=\bimport)|(?<=\bexport))\b")
_GAP = rb"(?:\s|/\*.*?\*/|//[^\n]*+)*+"
_BINDINGS = rb"(?:[\w$\x80-\xff]++" + _GAP + rb",?" + _GAP + rb")?(?:\{[^{}]*+\}|\*\s*+(?:as\s++[\w$\x80-\xff]++)?)?"
_STATIC = re.compile(
    _GAP + rb"(?:" + _BINDINGS + _GAP + rb"from" + _GAP + rb""")?["']([^"'\n]*+)["'](\s*+(?:with|assert)\s*+\{)?""",
    re.DOTALL,
)
_DYNAMIC = re.compile(rb"\s*+\(" + _GAP + rb"""["'`]([^"'`$\n]*+)["'`]\s*+(?:\)|(,))""", re.DOTALL)
_EXPORT = re.compile(rb"\s*+(?:[{*]|(?:default|const|let|var|function|class|async|enum|abstract)\b)")


@dataclass(frozen=True)
class Import:
    specifier: str
    line: int
    is_dynamic: bool
    has_attributes: bool

    @property
    def is_bare(self) -> bool:
        return re.match(r"\.{0,2}/|(https?|data|blob|chrome|[a-z]+-extension):", self.specifier) is None


@dataclass(frozen=True)
class Syntax:
    imports: tuple[Import, ...]
    has_exports: bool

    @property
    def is_module(self) -> bool:
        return self.has_exports or any(not found.is_dynamic for found in self.imports)


def apparent_syntax(code: bytes) -> Syntax:
    """Takes comments and strings for code too. It spares nearly every plain script from being parsed."""
    imports = []
    has_exports = False
    line, counted = 1, 0
    for keyword in _KEYWORD.finditer(code):
        end = keyword.end()
        is_export = code.startswith(b"ex", keyword.start() - 2)
        has_exports = has_exports or (is_export and _EXPORT.match(code, end) is not None)
        if found := _STATIC.match(code, end) or (None if is_export else _DYNAMIC.match(code, end)):
            line, counted = line + code.count(b"\n", counted, end), end
            imports.append(Import(found[1].decode(errors="replace"), line, found.re is _DYNAMIC, bool(found[2])))
    return Syntax(tuple(imports), has_exports)


def exact_syntax(code: bytes) -> Syntax:
    """For JavaScript only."""
    script = Script(code)
    imports = []
    for statement in script.root.named_children:
        is_linking = statement.type in ("import_statement", "export_statement")
        if is_linking and (source := statement.child_by_field_name("source")):
            has_attributes = re.match(rb"\s*(with|assert)\s*\{", script.source[source.end_byte : source.end_byte + 20])
            imports.append(Import(string_value(source) or "", source.start_point[0] + 1, False, bool(has_attributes)))
    for arguments in script.find("(call_expression function: (import) arguments: (arguments) @found)"):
        parts = parts_of(arguments)
        if parts and (specifier := string_value(parts[0])):
            imports.append(Import(specifier, arguments.start_point[0] + 1, True, len(parts) > 1))
    return Syntax(tuple(imports), any(node.type == "export_statement" for node in script.root.named_children))


def has_jsx(code: bytes) -> bool:
    if b"</" not in code and b"/>" not in code:
        return False
    return bool(Script(code).find("[(jsx_element) (jsx_self_closing_element)] @found"))
