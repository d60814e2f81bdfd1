"""Two texts, word by word, without the words that change from run to run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from orchestrator.verify.compare.alignment import changes

VARIES = "…"

# A timestamp or an id stays one word, also inside JSON or a query string.
_WORD = re.compile(r"""(?!:)[^\s,"{}\[\]&;=]+|\S""")
_LINES_QUOTED = 5


@dataclass(frozen=True)
class _Text:
    """The first run's text. `varying` holds the words, and `gaps` the places between them, where another differed."""

    text: str
    words: list[re.Match[str]]
    varying: set[int]
    gaps: set[int]

    @classmethod
    def of(cls, runs: Sequence[str]) -> "_Text":
        first = cls(runs[0], list(_WORD.finditer(runs[0])), set(), set())
        for other in runs[1:]:
            for here, _ in changes(first.spelling, _WORD.findall(other)):
                first.varying.update(here)
                first.gaps.update([] if here else [here.start])
        return first

    @property
    def spelling(self) -> list[str]:
        return [word[0] for word in self.words]

    def joined(self, span: range) -> str:
        return "".join(self.words[index][0] for index in span)

    def varies_at(self, span: range) -> bool:
        return self.varying.issuperset(span) if span else span.start in self.gaps

    def quote(self, spans: Sequence[range], most: int) -> str:
        """The lines that hold those words, or stand where they are missing from a line."""
        wanted = {index for span in spans for index in span}
        lines: list[list[str]] = [[]]
        wanted_lines = set()
        end = 0
        for index, word in enumerate(self.words):
            space, end = self.text[end : word.start()], word.end()
            if "\n" in space:
                lines.append([])
                space = ""
            lines[-1] += space, VARIES if index in self.varying else word[0]
            if index in wanted:
                wanted_lines.add(len(lines) - 1)
        kept = ["".join(line) for number, line in enumerate(lines) if number in wanted_lines]
        return "\n".join(kept[:most] + [VARIES] * (len(kept) > most))


def differing_lines(
    left_runs: Sequence[str], right_runs: Sequence[str], most: int = _LINES_QUOTED
) -> tuple[str, str] | None:
    """The lines of each side that differ in every run, with `…` for the words that vary."""
    if set(left_runs) & set(right_runs):
        return None
    left, right = _Text.of(left_runs), _Text.of(right_runs)
    if not (lasting := _lasting(left, right)):
        return None
    # Random output can make a word look unique to one side by chance. That seldom holds for the latest run too.
    if len(set(left_runs)) + len(set(right_runs)) > 2 and not _lasting(
        _Text.of(left_runs[::-1]), _Text.of(right_runs[::-1])
    ):
        return None
    return (
        left.quote([here or _beside(here, there, right) for here, there in lasting], most),
        right.quote([there or _beside(there, here, left) for here, there in lasting], most),
    )


def _lasting(left: _Text, right: _Text) -> list[tuple[range, range]]:
    spans = changes(left.spelling, right.spelling)
    return [
        (here, there)
        for here, there in spans
        # The engines disagree on whether a space parts two buttons.
        if not (left.varies_at(here) or right.varies_at(there) or left.joined(here) == right.joined(there))
    ]


def _beside(gap: range, extra: range, other: _Text) -> range:
    """A word next to `gap`, if the words that only `other` has share their line with it."""

    def on_one_line(index: int) -> bool:
        pair = other.words[max(index - 1, 0) : index + 1]
        return len(pair) == 2 and "\n" not in other.text[pair[0].end() : pair[1].start()]

    if on_one_line(extra.start):
        return range(gap.start - 1, gap.start)
    return range(gap.start, gap.start + 1) if on_one_line(extra.stop) else gap
