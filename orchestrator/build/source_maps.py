"""From a place in generated code back to the place that an author wrote."""

import base64
import json
import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any
from urllib.parse import unquote, unquote_to_bytes

from orchestrator.build.blobs import Blob
from orchestrator.build.links.urls import target_of

Place = tuple[str, int | None, int | None]
_Segment = tuple[int, int, int, int]

_DIGITS = {
    digit: value for value, digit in enumerate("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
}
_MAP_COMMENT = re.compile(rb"^//[#@] sourceMappingURL=(\S+)\s*\Z", re.MULTILINE)
_BUNDLER_SCHEME = re.compile(r"(?!file:)[\w-]+://(?:@[^/]*/)?[^/]*/")
_TELLING_LENGTH = 24


class SourceMap:
    """Decoded at the first look-up. One that is malformed finds nothing."""

    def __init__(self, content: bytes, name_source: Callable[[str], str], lines_above: int = 0) -> None:
        self._content = content
        self._name_source = name_source
        self._lines_above = lines_above

    def moved_down(self, lines: int) -> "SourceMap":
        return SourceMap(self._content, self._name_source, lines)

    def find(self, line: int, column: int | None) -> Place | None:
        """Lines and columns count from 1."""
        sources, lines = self._decoded
        index = line - 1 - self._lines_above
        segments = lines[index] if 0 <= index < len(lines) else []
        if column:
            after = bisect_left(segments, column, key=lambda segment: segment[0])
            segments = segments[max(after - 1, 0) : max(after, 1)]
        elif len({segment[1] for segment in segments}) > 1 or _spans_many_lines(segments):
            return None  # A minified line could be anywhere.
        else:
            # An indented line starts with a segment that carries on from the line before.
            segments = [segment for segment in segments if segment[0]] or segments
        if not segments or not 0 <= segments[0][1] < len(sources):
            return None
        _, source, source_line, source_column = segments[0]
        return self._name_source(sources[source]), source_line + 1, source_column + 1 if column else None

    @cached_property
    def _decoded(self) -> tuple[list[str], list[list[_Segment]]]:
        try:
            data: Any = json.loads(self._content)
            root = data.get("sourceRoot") or ""
            return [posixpath.join(root, source or "") for source in data["sources"]], list(_lines(data["mappings"]))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return [], []


def shipped_map(name: str, blobs: Mapping[str, Blob]) -> SourceMap | None:
    """The map that a project's own bundler left in or beside a script."""
    if name not in blobs:
        return None
    url = blobs[name].fact(_map_url)
    if url.startswith("data:"):
        holder, content = name, blobs[name].fact(_inline_map)
    else:
        holder = target_of(url, name) or f"{name}.map"
        if holder not in blobs:
            return None
        content = blobs[holder].read()
    known = blobs[holder].fact(_maps_by_name)
    return known.setdefault(holder, SourceMap(content, partial(_shipped_source, holder)))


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


def _spans_many_lines(segments: list[_Segment]) -> bool:
    return len({segment[2] for segment in segments}) > 12


def _maps_by_name(_: bytes) -> dict[str, SourceMap]:
    return {}


def _map_url(code: bytes) -> str:
    found = _MAP_COMMENT.search(code, max(0, code.rfind(b"sourceMappingURL=") - len("//# ")))
    return found[1].decode(errors="replace") if found else ""


def _inline_map(code: bytes) -> bytes:
    header, _, body = _map_url(code).partition(",")
    try:
        return base64.b64decode(body) if header.endswith("base64") else unquote_to_bytes(body)
    except ValueError:
        return b""


def _shipped_source(holder: str, source: str) -> str:
    if scheme := _BUNDLER_SCHEME.match(source):
        return posixpath.normpath(source[scheme.end() :].partition("?")[0])
    return posixpath.normpath(posixpath.join(posixpath.dirname(holder), unquote(source.removeprefix("file://"))))


def _lines(mappings: str) -> Iterator[list[_Segment]]:
    source = line = column = 0
    steps_of: dict[str, list[int]] = {}
    for text in mappings.split(";"):
        generated = 0
        segments = []
        for segment in filter(None, text.split(",")):
            steps = steps_of.get(segment) or steps_of.setdefault(segment, _numbers(segment))
            generated += steps[0]
            if len(steps) > 1:
                source, line, column = source + steps[1], line + steps[2], column + steps[3]
                segments.append((generated, source, line, column))
        yield segments


def _numbers(segment: str) -> list[int]:
    """Base64 VLQ: five bits a digit, the lowest first, and the sign in the lowest bit of all."""
    numbers = []
    value = shift = 0
    for digit in map(_DIGITS.__getitem__, segment):
        value |= (digit & 31) << shift
        shift += 5
        if digit < 32:
            numbers.append(-(value >> 1) if value & 1 else value >> 1)
            value = shift = 0
    return numbers
