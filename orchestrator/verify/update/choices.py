"""The user's choices that an update has put back to their defaults."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from orchestrator.json_values import ABSENT

Stored = Mapping[str, Mapping[str, Any]]
Path = tuple[str, ...]

# The session's area does not outlast an update.
_AREAS = ("local", "sync", "localstorage", "indexeddb")
_MOMENT_OR_ID = re.compile(r"1\d{9}(\d{3})?(\.\d+)?|\d{4}-\d\d-\d\dT[\d:.Z+-]+|[0-9a-f-]{32,36}")
_MARKS_THE_UPDATE = re.compile(r"version|schema|migrat|updated|upgrade|whats_?new|changelog", re.IGNORECASE)
_DEEPEST = 32


@dataclass(frozen=True)
class LostChoice:
    path: Path
    chosen: Any
    now: Any


def lost_choices(old_defaults: Stored, used: Stored, new_defaults: Stored, updated: Stored) -> list[LostChoice]:
    """A choice is what using the old version changed. One that the update has carried to another place is not lost."""
    was, chosen, fresh, now = map(_leaves, (old_defaults, used, new_defaults, updated))
    carriers = [
        value
        for path, value in now.items()
        if value not in (chosen.get(path, ABSENT), fresh.get(path, ABSENT))
        and _can_be_chosen(value)
        and not _MARKS_THE_UPDATE.search(path[-1])
    ]
    lost = []
    for path, value in chosen.items():
        after = now.get(path, ABSENT)
        if value in (was.get(path, ABSENT), after) or not _can_be_chosen(value):
            continue
        is_default = after is ABSENT or after in (was.get(path, ABSENT), fresh.get(path, ABSENT))
        # Where the key has gone, the value may have changed its form on the way, or be the new default elsewhere.
        is_carried = value in carriers or (after is ABSENT and (bool(carriers) or _has_moved(path, value, chosen, now)))
        if is_default and not is_carried:
            lost.append(LostChoice(path, value, after))
    return lost


def _has_moved(path: Path, value: Any, before: Mapping[Path, Any], now: Mapping[Path, Any]) -> bool:
    is_telling = not isinstance(value, bool)
    return any(one == value and (is_telling or at[-1] == path[-1]) for at, one in now.items() if at not in before)


def _can_be_chosen(value: Any) -> bool:
    return not _MOMENT_OR_ID.fullmatch(str(value))


def _leaves(stored: Stored) -> dict[Path, Any]:
    """A list is one value."""

    def below(path: Path, value: Any) -> Iterator[tuple[Path, Any]]:
        if isinstance(value, Mapping) and len(path) < _DEEPEST:
            for key, item in value.items():
                yield from below((*path, key), item)
        else:
            yield path, value

    return dict(leaf for area in _AREAS for leaf in below((area,), stored.get(area, {})))
