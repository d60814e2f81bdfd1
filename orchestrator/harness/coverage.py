"""Which of the author's functions have run."""

import codecs
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from engines.coverage import RanFunctions, Span, utf16_length
from orchestrator.build.functions import Function, authors_functions
from orchestrator.build.package import Build


@dataclass(frozen=True)
class Coverage:
    functions: frozenset[Function] = frozenset()
    ran: frozenset[Function] = frozenset()

    def __or__(self, other: "Coverage") -> "Coverage":
        return Coverage(self.functions | other.functions, self.ran | other.ran)

    def by_file(self) -> dict[str, list[Function]]:
        files: dict[str, list[Function]] = {}
        for function in sorted(self.functions):
            files.setdefault(function.file, []).append(function)
        return files


def coverage_of(build: Build, ran: RanFunctions) -> Coverage:
    scripts = authors_functions(build)
    found: set[Function] = set()
    for script, functions in scripts.items():
        spans = [*ran.in_files.get(script, ()), *_injected_from(build, script, ran)]
        # A page that names no charset has its scripts read as one character for each byte.
        as_text = {one.span: function for one, function in functions.items()}
        as_bytes = {one.span_in_bytes: function for one, function in functions.items()}
        readings = [set(_matching(reading, spans)) for reading in (as_text, as_bytes)]
        found |= max(readings, key=len)
    return Coverage(frozenset(one for functions in scripts.values() for one in functions.values()), frozenset(found))


def _injected_from(build: Build, script: str, ran: RanFunctions) -> Iterator[Span]:
    if not any(ran.injected.values()):
        return
    code = build.files[script].removeprefix(codecs.BOM_UTF8).decode(errors="replace")
    for text, spans in ran.injected.items():
        if (index := code.find(text)) >= 0:
            offset = utf16_length(code[:index])
            yield from ((start + offset, end + offset) for start, end in spans)


def _matching(functions: Mapping[Span, Function], spans: Iterable[Span]) -> Iterator[Function]:
    """Of those that end together, as `a => b => c` do, a span is the innermost that has begun at its start."""
    starts_by_end: dict[int, list[int]] = {}
    for start, end in functions:
        starts_by_end.setdefault(end, []).append(start)
    for start, end in spans:
        if begun := [one for one in starts_by_end.get(end, ()) if one <= start]:
            yield functions[max(begun), end]
