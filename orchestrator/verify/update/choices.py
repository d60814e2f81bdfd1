"""The user's choices that an update has put back to their defaults."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from orchestrator.json_values import ABSENT
from orchestrator.verify.compare.stored import Path, Stored, can_be_chosen, leaves

# The session's area does not outlast an update.
_AREAS = ("local", "sync", "localstorage", "indexeddb")
_MARKS_THE_UPDATE = re.compile(r"version|schema|migrat|updated|upgrade|whats_?new|changelog", re.IGNORECASE)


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
        and can_be_chosen(value)
        and not _MARKS_THE_UPDATE.search(path[-1])
    ]
    lost = []
    for path, value in chosen.items():
        after = now.get(path, ABSENT)
        if value in (was.get(path, ABSENT), after) or not can_be_chosen(value):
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


def _leaves(stored: Stored) -> dict[Path, Any]:
    return leaves({area: stored.get(area, {}) for area in _AREAS})
