"""The parts of a stored value, and how much each holds."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

Path = tuple[str, ...]

# The same in both browsers. An item counts with its key, and its value as JSON.
SYNC_BYTES_PER_ITEM, SYNC_BYTES, SYNC_ITEMS = 8192, 102_400, 512
_DEEPEST = 8


def decoded(value: Any) -> Any:
    """Many extensions store a list or an object as JSON text."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def parts_of(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """The value itself, and everything in it."""
    value = decoded(value)
    yield path, value
    if isinstance(value, Mapping | list) and len(path) < _DEEPEST:
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from parts_of(item, (*path, str(key)))


def parts_named(value: Any, pattern: str) -> list[Any]:
    """`pattern` is a dotted path, in which `*` is any text with no dot."""
    matcher = re.compile("[^.]*".join(map(re.escape, pattern.split("*"))))
    return [part for path, part in parts_of(value) if matcher.fullmatch(".".join(path))]


def amount_of(value: Any) -> float | None:
    """A number's value, or how many entries a list or an object has."""
    if isinstance(value, Mapping | list):
        return len(value)
    return value if type(value) in (int, float) else None


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def bytes_of(items: Mapping[str, Any]) -> int:
    """As the quota of `storage.sync` counts them."""
    return sum(len((key + as_json(value)).encode(errors="replace")) for key, value in items.items())
