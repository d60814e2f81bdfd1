"""The functions that have run, as the browsers' own counters report them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

Span = tuple[int, int]
"""A function's start and end, in UTF-16 units. The engines agree on its end, and differ on where it starts."""


@dataclass
class RanFunctions:
    in_files: dict[str, set[Span]] = field(default_factory=dict)
    injected: dict[str, set[Span]] = field(default_factory=dict)
    """By the text of a function that was given to `executeScript`, and counted from that text's start."""

    def add_in_file(self, file: str, spans: Iterable[Span]) -> None:
        self.in_files.setdefault(file, set()).update(spans)

    def expect_injection(self, text: str) -> None:
        self.injected.setdefault(text, set())

    def add_unnamed(self, function_end: int, spans: Iterable[Span]) -> None:
        """An injected function runs as `(text)(arguments)`, in a script with no name. Its end tells which it is."""
        moved = {(start - 1, end - 1) for start, end in spans if start >= 1 and end <= function_end}
        for text, known in self.injected.items():
            if utf16_length(text) == function_end - 1:
                known |= moved
            elif len(data := text.encode(errors="replace")) == function_end - 1:
                known.update(spans_in_utf16(data, moved))

    def update(self, other: "RanFunctions") -> None:
        for mine, theirs in ((self.in_files, other.in_files), (self.injected, other.injected)):
            for name, spans in theirs.items():
                mine.setdefault(name, set()).update(spans)


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def offsets_in_utf16(data: bytes, offsets: Iterable[int]) -> dict[int, int]:
    """For offsets into UTF-8."""
    ordered, units, count = sorted(set(offsets)), {}, 0
    for before, offset in zip([0, *ordered], ordered, strict=False):
        units[offset] = count = count + utf16_length(data[before:offset].decode(errors="replace"))
    return units


def spans_in_utf16(data: bytes, spans: Collection[Span]) -> list[Span]:
    units = offsets_in_utf16(data, (offset for span in spans for offset in span))
    return [(units[start], units[end]) for start, end in spans]
