"""JSON values in messages and comparisons."""

import json
from os.path import commonprefix

_LONGEST_QUOTE = 200
_SHARED_START_KEPT = 40


class Absent:
    """There is no such key, which is not the same as null."""


ABSENT = Absent()


def quoted(value: object) -> str:
    return _cut(_written(value), _LONGEST_QUOTE)


def quoted_apart(one: object, other: object) -> tuple[str, str]:
    """Both quoted so that the first difference shows, though they share a start that is longer than a quote."""
    first, second = apart(_written(one), _written(other), _LONGEST_QUOTE)
    return first, second


def apart(one: str, other: str, longest: int) -> list[str]:
    """Each cut to that length, around the place at which they first differ."""
    shared = len(commonprefix([one, other])) if one != other else 0  # noqa: RUF071
    is_hidden = shared > longest - _SHARED_START_KEPT and max(len(one), len(other)) > longest
    texts = [f"…{text[shared - _SHARED_START_KEPT :]}" if is_hidden else text for text in (one, other)]
    return [_cut(text, longest) for text in texts]


def _written(value: object) -> str:
    return "nothing" if value is ABSENT else json.dumps(value, ensure_ascii=False)


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}…"
