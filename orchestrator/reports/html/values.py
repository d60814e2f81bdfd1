"""A difference's values as the report shows them: plain text, with the words that differ marked."""

import json
import re
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq
from os.path import commonprefix
from typing import Any

from orchestrator.text import shortened
from orchestrator.verify.result import Difference

Piece = tuple[str, bool]
"""Some text, and whether it differs."""

_LONGEST_COMPARED, _LONGEST_PIECE, _KEPT_AROUND = 40_000, 2000, 80


def pieces_of(difference: Difference, browser: str) -> list[Piece] | None:
    """None where the browser has no value."""
    present = {key: value for key, value in difference.by_browser.items() if key not in difference.absent_in}
    if browser not in present:
        return None
    own = present[browser]
    # Quotes are needed only to tell a text from a value of another kind, or to show that it is empty.
    is_bare = len(present) > 1 and all(isinstance(value, str) and value.strip() for value in present.values())
    others = [value for key, value in present.items() if key != browser and value != own]
    text = _written(own, is_bare)
    return against(text, _written(others[0], is_bare)) if others else [(shortened(text, _LONGEST_PIECE), False)]


def _written(value: Any, is_bare: bool) -> str:
    return str(value) if is_bare else json.dumps(value, indent=2, ensure_ascii=False)


def against(own: str, other: str) -> list[Piece]:
    # A shared start must not use up what is compared, nor a long word what is shown of a piece.
    start = len(commonprefix([own, other]))  # noqa: RUF071
    start = start - _LONGEST_PIECE // 2 if start > _LONGEST_PIECE // 2 else 0
    rests = (text[start : start + _LONGEST_COMPARED] for text in (own, other))
    words, others = (re.findall(r"\w{1,40}|\s{1,40}|.", text) for text in rests)
    # The matcher passes over frequent words, so it can miss a shared end that has no others.
    shared = sum(1 for _ in takewhile(bool, map(eq, reversed(words), reversed(others))))
    changes = SequenceMatcher(None, words[: len(words) - shared], others[: len(others) - shared]).get_opcodes()
    pieces = [("".join(words[start:end]), kind != "equal") for kind, start, end, _, _ in changes]
    pieces.append(("".join(words[len(words) - shared :]), False))
    if start:
        pieces.insert(0, (own[:start], False))
    return [(shortened(text, _LONGEST_PIECE) if differs else _ends_of(text), differs) for text, differs in pieces]


def _ends_of(text: str) -> str:
    return text if len(text) <= 3 * _KEPT_AROUND else f"{text[:_KEPT_AROUND]} […] {text[-_KEPT_AROUND:]}"
