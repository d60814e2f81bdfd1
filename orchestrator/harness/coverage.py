"""Which of the author's functions have run."""

import asyncio
import codecs
import threading
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass

from engines.coverage import RanFunctions, Span, utf16_length
from orchestrator.build.functions import Function, authors_functions, bundles_without_a_map
from orchestrator.build.package import Build

# The browsers' builds share their scripts, so the second finds them parsed.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Coverage:
    functions: frozenset[Function] = frozenset()
    ran: frozenset[Function] = frozenset()
    without_a_map: frozenset[str] = frozenset()
    """Bundles that are counted as they stand, which may be with their libraries."""

    def __or__(self, other: "Coverage") -> "Coverage":
        return Coverage(
            self.functions | other.functions, self.ran | other.ran, self.without_a_map | other.without_a_map
        )

    def by_file(self) -> dict[str, list[Function]]:
        files: dict[str, list[Function]] = {}
        for function in sorted(self.functions):
            files.setdefault(function.file, []).append(function)
        return files


async def coverage_of(build: Build, ran: RanFunctions) -> Coverage:
    """A large bundle takes seconds, in which the other browser and signals must still be served."""
    so_far = RanFunctions()
    so_far.update(ran)
    counted: Future[Coverage] = Future()

    def count() -> None:
        with _ONE_AT_A_TIME:
            if counted.set_running_or_notify_cancel():
                try:
                    counted.set_result(_counted(build, so_far))
                except Exception as error:
                    counted.set_exception(error)

    # Not `to_thread`, whose threads the process waits for when it is told to end.
    threading.Thread(target=count, daemon=True).start()
    return await asyncio.wrap_future(counted)


def _counted(build: Build, ran: RanFunctions) -> Coverage:
    scripts = authors_functions(build)
    found: set[Function] = set()
    for script, functions in scripts.items():
        spans = [*ran.in_files.get(script, ()), *_injected_from(build, script, ran)]
        # A page that names no charset has its scripts read as one character for each byte.
        as_text = {one.span: function for one, function in functions.items()}
        as_bytes = {one.span_in_bytes: function for one, function in functions.items()}
        readings = [set(_matching(reading, spans)) for reading in (as_text, as_bytes)]
        found |= max(readings, key=len)
    every = frozenset(one for functions in scripts.values() for one in functions.values())
    return Coverage(every, frozenset(found), frozenset(bundles_without_a_map(build)))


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
