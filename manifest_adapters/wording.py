"""Small pieces of the sentences that this package reports."""

from collections.abc import Iterable

_MAX_LISTED = 6


def listing(names: Iterable[str]) -> str:
    """`a, b and c`, without repeats, and cut short when it is long."""
    items = list(dict.fromkeys(names))
    if len(items) > _MAX_LISTED:
        items[_MAX_LISTED - 1 :] = [f"{len(items) - _MAX_LISTED + 1} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def printable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which no terminal or file accepts."""
    return text.encode(errors="backslashreplace").decode()
