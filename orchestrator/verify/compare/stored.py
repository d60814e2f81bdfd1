"""The single values of what is stored, and which of them no user can have chosen."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

Stored = Mapping[str, Mapping[str, Any]]
Path = tuple[str, ...]

_MOMENT_OR_ID = re.compile(r"1\d{9}(\d{3})?(\.\d+)?|\d{4}-\d\d-\d\dT[\d:.Z+-]+|[0-9a-f-]{32,36}")
_DEEPEST = 32


def can_be_chosen(value: Any) -> bool:
    return not _MOMENT_OR_ID.fullmatch(str(value))


def leaves(stored: Mapping[str, Any], *, within_lists: bool = False) -> dict[Path, Any]:
    """Each path starts with its area. A list is one value, unless `within_lists`."""

    def below(path: Path, value: Any) -> Iterator[tuple[Path, Any]]:
        is_opened = isinstance(value, Mapping) or (within_lists and isinstance(value, list))
        if is_opened and len(path) < _DEEPEST:
            for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
                yield from below((*path, str(key)), item)
        else:
            yield path, value

    return dict(below((), stored))
