"""From a place in generated code back to the place that an author wrote, by a source map as ECMA-426 defines it."""

import json
import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from orchestrator.build.blobs import Blob
from orchestrator.build.libraries import starts_like_a_library

Place = tuple[str, int | None, int | None]

_DIGITS = {
    digit: value for value, digit in enumerate("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
}
_SEGMENT_OR_NEW_LINE = re.compile("[^,;]+|;")
_NO_SOURCE = -1
_TELLING_LENGTH = 24
_COLUMN_BITS = 32
_MOST_LINES_IN_ONE = 12


@dataclass(frozen=True)
class Mapped:
    """Where something was written. Lines and columns count from 1."""

    file: str
    line: int
    column: int | None
    is_third_party: bool

    @property
    def place(self) -> Place:
        return self.file, self.line, self.column


@dataclass(frozen=True)
class _Source:
    url: str | None
    is_third_party: bool


@dataclass(frozen=True)
class _Segments:
    """In the order of the generated code, in arrays because there can be millions. All counts are from 0."""

    sources: list[_Source] = field(default_factory=list)
    generated: "array[int]" = field(default_factory=lambda: array("q"))
    source: "array[int]" = field(default_factory=lambda: array("i"))
    line: "array[int]" = field(default_factory=lambda: array("i"))
    column: "array[int]" = field(default_factory=lambda: array("i"))


class SourceMap:
    """Decoded once, at the first look-up. One that is malformed finds nothing. Lines and columns count from 1.

    `name_source` gives a source's path, or None for one that is no file, such as a bundler's runtime.
    """

    def __init__(self, content: Blob, name_source: Callable[[str], str | None], lines_above: int = 0) -> None:
        self._content = content
        self._name_source = name_source
        self._lines_above = lines_above
        self._names: dict[str, str | None] = {}
        self._whole_line = cache(self._find_line)

    def moved_down(self, lines: int) -> "SourceMap":
        return SourceMap(self._content, self._name_source, lines)

    @property
    def is_usable(self) -> bool:
        return bool(self._segments.generated)

    def find(self, line: int, column: int | None) -> Mapped | None:
        if column:
            index = bisect_right(self._segments.generated, self._position(line, column)) - 1
            return self._mapped(index) if index in self._on_line(line) else None
        return self._whole_line(line)

    def find_start(self, start: tuple[int, int], end: tuple[int, int]) -> Mapped | None:
        """Of the text from one line and column to another, only if the map speaks of that text itself.

        A bundler's own code often has no segment, and `find` would give it the place of whatever came before.
        """
        generated = self._segments.generated
        index = bisect_left(generated, self._position(*start))
        if index < len(generated) and generated[index] < self._position(*end):
            return self._mapped(index)
        # Some maps give only lines or statements, so a line that is not minified is taken to be the author's.
        # A segment that only repeats the one before it says nothing of its own line.
        found = self.find(*start)
        if found and self._whole_line(start[0]) and (index < 2 or self._mapped(index - 2) != found):
            return replace(found, column=(found.column or 1) + self._position(*start) - generated[index - 1])
        return None

    @property
    def _segments(self) -> _Segments:
        return self._content.fact(_decoded)

    def _position(self, line: int, column: int) -> int:
        return ((line - 1 - self._lines_above) << _COLUMN_BITS) + column - 1

    def _on_line(self, line: int) -> range:
        return range(*(bisect_left(self._segments.generated, self._position(one, 1)) for one in (line, line + 1)))

    def _find_line(self, line: int) -> Mapped | None:
        segments, lines = self._segments, set()
        mapped = []
        for index in self._on_line(line):
            if segments.source[index] != _NO_SOURCE:
                mapped.append(index)
                lines.add(segments.line[index])
                if segments.source[index] != segments.source[mapped[0]] or len(lines) > _MOST_LINES_IN_ONE:
                    return None  # A minified line could be anywhere.
        # An indented line starts with a segment that carries on from the line before.
        if len(mapped) > 1 and segments.generated[mapped[0]] == self._position(line, 1):
            del mapped[0]
        found = self._mapped(mapped[0]) if mapped else None
        return found and replace(found, column=None)

    def _mapped(self, index: int) -> Mapped | None:
        segments = self._segments
        if (number := segments.source[index]) == _NO_SOURCE or (url := segments.sources[number].url) is None:
            return None
        if url not in self._names:
            self._names[url] = self._name_source(url)
        if not (name := self._names[url]):
            return None
        is_third_party = segments.sources[number].is_third_party
        return Mapped(name, segments.line[index] + 1, segments.column[index] + 1, is_third_party)


def column_in_original(copy: bytes, original: bytes, line: int | None, column: int | None) -> int | None:
    """For a copy that keeps every line in its place, but adds to some."""
    if not line or not column:
        return None
    ours, theirs = ("".join(text.decode(errors="replace").split("\n")[line - 1 : line]) for text in (copy, original))
    if ours == theirs:
        return column
    for length in range(_TELLING_LENGTH, 3, -1):
        if (text := ours[column - 1 : column - 1 + length]) and theirs.count(text) == 1:
            return theirs.index(text) + 1
    return None


def _decoded(content: bytes) -> _Segments:
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        segments = _Segments()
        # A map may begin with a line that keeps it from being run as a script.
        document = json.loads(content.partition(b"\n")[2] if content.startswith(b")]}") else content)
        for part, line, column in _parts(document, 0, 0):
            _add(segments, part, line, column)
        return _in_order(segments)
    return _Segments()


def _parts(document: Any, line: int, column: int) -> Iterator[tuple[Any, int, int]]:
    """The plain maps of an index map, each with the place at which it starts."""
    if "sections" not in document:
        yield document, line, column
        return
    for section in document["sections"]:
        down, across = section["offset"]["line"], section["offset"]["column"]
        start = line + down, across if down else column + across
        # A section ends the last segment of the one before it.
        yield {"sources": [], "mappings": "A"}, *start
        yield from _parts(section["map"], *start)


def _add(segments: _Segments, document: Any, first_line: int, first_column: int) -> None:
    first_source, count = len(segments.sources), len(document["sources"])
    segments.sources.extend(_sources_of(document))
    line_start = first_line << _COLUMN_BITS
    position = line_start + first_column
    source = line = column = 0
    steps_of: dict[str, list[int]] = {}
    for found in _SEGMENT_OR_NEW_LINE.finditer(document["mappings"]):
        if (text := found[0]) == ";":
            position = line_start = line_start + (1 << _COLUMN_BITS)
            continue
        steps = steps_of.get(text) or steps_of.setdefault(text, _numbers(text))
        position += steps[0]
        if is_mapped := len(steps) > 1:
            source, line, column = source + steps[1], line + steps[2], column + steps[3]
            is_mapped = 0 <= source < count and line >= 0 and column >= 0
        if position >= line_start:
            segments.generated.append(position)
            segments.source.append(first_source + source if is_mapped else _NO_SOURCE)
            segments.line.append(line)
            segments.column.append(column)


def _sources_of(document: Any) -> Iterator[_Source]:
    root = document.get("sourceRoot") or ""
    root += "/" if root and not root.endswith("/") else ""
    ignored = set(document.get("ignoreList", document.get("x_google_ignoreList")) or ())
    contents = dict(enumerate(document.get("sourcesContent") or ()))
    for index, url in enumerate(document["sources"]):
        is_library = isinstance(content := contents.get(index), str) and starts_like_a_library(content)
        yield _Source(None if url is None else root + url, index in ignored or is_library)


def _in_order(segments: _Segments) -> _Segments:
    """A line's segments may come in any order. Of several at one place, the last that has a source is kept."""
    generated, source = segments.generated, segments.source
    if all(map(int.__lt__, generated, memoryview(generated)[1:])):
        return segments
    kept = array("q")
    is_sorted = all(map(int.__le__, generated, memoryview(generated)[1:]))
    for index in range(len(generated)) if is_sorted else sorted(range(len(generated)), key=generated.__getitem__):
        if not kept or generated[kept[-1]] != generated[index]:
            kept.append(index)
        elif source[index] != _NO_SOURCE:
            kept[-1] = index
    columns = (generated, source, segments.line, segments.column)
    return _Segments(segments.sources, *(array(one.typecode, map(one.__getitem__, kept)) for one in columns))


def _numbers(segment: str) -> list[int]:
    """Base64 VLQ: five bits a digit, the lowest first, and the sign in the lowest bit of all."""
    numbers = []
    value = shift = 0
    for digit in map(_DIGITS.__getitem__, segment):
        value |= (digit & 31) << shift
        shift += 5
        if value >> _COLUMN_BITS:
            raise ValueError("A number has more than 32 bits.")
        if digit < 32:
            numbers.append(-(value >> 1) if value & 1 else value >> 1)
            value = shift = 0
    if shift:
        raise ValueError("A number has no last digit.")
    return numbers
