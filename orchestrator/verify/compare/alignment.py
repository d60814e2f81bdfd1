"""Where two lists of words differ, in a time that grows little faster than their length."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher

# difflib's time is at best quadratic, so it gets no more words than this, on both sides together.
_MOST_WORDS = 1000
_PHRASE_WORDS = 6


def changes(first: Sequence[str], second: Sequence[str]) -> Iterator[tuple[range, range]]:
    """Each span of `first`, and the span of `second` that stands in its place. Word by word where they pair off."""
    for here, there in _unequal_spans(first, second):
        if len(here) == len(there):
            pairs = zip(here, there, strict=True)
            yield from ((range(a, a + 1), range(b, b + 1)) for a, b in pairs if first[a] != second[b])
        else:
            yield here, there


def _unequal_spans(first: Sequence[str], second: Sequence[str]) -> Iterator[tuple[range, range]]:
    anchors = _anchors(_phrases(first), _phrases(second)) if len(first) + len(second) > _MOST_WORDS else []
    a = b = 0
    for a_end, b_end in [*anchors, (len(first), len(second))]:
        left, right = first[a:a_end], second[b:b_end]
        if len(left) + len(right) > _MOST_WORDS:
            head = _shared_start(left, right)
            tail = _shared_start(left[head:][::-1], right[head:][::-1])
            yield range(a + head, a_end - tail), range(b + head, b_end - tail)
        elif left != right:
            for tag, start, end, other, other_end in SequenceMatcher(None, left, right).get_opcodes():
                if tag != "equal":
                    yield range(a + start, a + end), range(b + other, b + other_end)
        a, b = a_end + 1, b_end + 1


def _shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    unequal = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(unequal, min(len(first), len(second)))


def _phrases(words: Sequence[str]) -> list[Hashable]:
    """Each word with those that follow it. One word alone often meets its like by chance."""
    return list(zip(*(words[start:] for start in range(_PHRASE_WORDS)), strict=False))


def _anchors(first: Sequence[Hashable], second: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The places of the most phrases that each side has once, in the same order: patience sorting."""
    in_first, in_second = Counter(first), Counter(second)
    places = {phrase: b for b, phrase in enumerate(second) if in_first[phrase] == in_second[phrase] == 1}
    tops: list[int] = []
    before: dict[int, tuple[int, int | None]] = {}
    for a, phrase in enumerate(first):
        if phrase in places:
            b = places[phrase]
            pile = bisect_left(tops, b)
            tops[pile : pile + 1] = [b]
            before[b] = a, tops[pile - 1] if pile else None
    chain = []
    last = tops[-1] if tops else None
    while last is not None:
        chain.append((before[last][0], last))
        last = before[last][1]
    return chain[::-1]
