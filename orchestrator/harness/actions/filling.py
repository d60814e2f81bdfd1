"""Filling `storage.sync` as long use would."""

import copy
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, Annotated, Any

from orchestrator.harness.actions.action import BROWSER, Action, as_user
from orchestrator.harness.actions.outcomes import Done
from orchestrator.harness.stored_values import (
    SYNC_BYTES,
    SYNC_BYTES_PER_ITEM,
    SYNC_ITEMS,
    as_json,
    bytes_of,
    decoded,
    parts_of,
)
from orchestrator.parameters import Param
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from orchestrator.harness.harness import Harness

_SHARE_FILLED = 0.9
_ENTRIES_LEFT_FREE = 2
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d:\d\d")


@dataclass(frozen=True)
class FillSync(Action[Done]):
    """Copy the entries of a list or an object in storage.sync until its quota is nearly met."""

    command = "preview-fill-sync"
    group = BROWSER

    key: Annotated[
        str | None,
        Param("A key, or a path such as `settings.sites`. Default: the area itself.", positional=True, metavar="[KEY]"),
    ] = None
    full: Annotated[bool, Param("Leave no room for another entry.")] = False

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        harness.require_running()
        stored = (await harness.engine.storage())["sync"]
        items = with_more_entries(stored, self.key, self.full) if self.key else with_more_items(stored, self.full)
        name = ".".join(filter(None, ["storage.sync", self.key]))
        if not items:
            return Done(f"{name} has no entry to copy, or no room for one.", {"bytes": bytes_of(stored)})
        async with as_user(harness):
            await harness.engine.store_in_sync(items)
        return Done(f"{name} is {'full' if self.full else 'nearly full'}.", {"bytes": bytes_of(stored | items)})


def with_more_entries(stored: Mapping[str, Any], key: str, full: bool = False) -> dict[str, Any]:
    """The item that holds the list or the object at `key`, or nothing."""
    name = next((path[0] for path, _ in parts_of(stored) if ".".join(path) == key), None)
    if name is None:
        return {}
    value = copy.deepcopy(decoded(stored[name]))
    entries = next(part for path, part in parts_of(value, (name,)) if ".".join(path) == key)
    if not (entries and isinstance(entries, dict | list)):
        return {}
    models = [list(pair) for pair in entries.items()] if isinstance(entries, dict) else list(entries)
    others = bytes_of(stored) - bytes_of({name: stored[name]})
    room = _room(min(SYNC_BYTES_PER_ITEM, SYNC_BYTES - others), len(as_json(models[-1]).encode(errors="replace")), full)
    filled: dict[str, Any] = {}
    size = bytes_of({name: stored[name]})
    for number in count():
        entry = _varied(models[-1], models[0], number)
        if isinstance(entries, dict):
            entries[entry[0] if entry[0] not in entries else f"{entry[0]}{number}"] = entry[1]
        else:
            entries.append(entry)
        item = {name: as_json(value) if isinstance(stored[name], str) else copy.deepcopy(value)}
        # What lies in JSON text deeper inside the item cannot be added to.
        if not size < (size := bytes_of(item)) <= room:
            break
        filled = item
    return filled


def with_more_items(stored: Mapping[str, Any], full: bool = False) -> dict[str, Any]:
    """Copies of the largest item."""
    if not stored:
        return {}
    name = max(stored, key=lambda one: bytes_of({one: stored[one]}))
    size = bytes_of({f"{name}{SYNC_ITEMS}": stored[name]})
    copies = min((_room(SYNC_BYTES, size, full) - bytes_of(stored)) // size, _room(SYNC_ITEMS, 1, full) - len(stored))
    return {f"{name}{number}": stored[name] for number in range(copies)}


def _room(quota: int, entry: int, full: bool) -> int:
    return quota if full else min(int(quota * _SHARE_FILLED), quota - entry * _ENTRIES_LEFT_FREE)


def _varied(entry: Any, other: Any, number: int) -> Any:
    """Changed where two real entries differ, since an extension may drop one that is there twice."""
    if isinstance(entry, dict) and isinstance(other, dict):
        return {key: _varied(item, other.get(key, item), number) for key, item in entry.items()}
    if isinstance(entry, list) and isinstance(other, list) and len(entry) == len(other):
        return [_varied(item, like, number) for item, like in zip(entry, other, strict=True)]
    if isinstance(entry, str) and isinstance(other, str) and entry != other and not _DATE.search(entry):
        same = next((at for at, sign in enumerate(entry) if sign != other[at : at + 1]), len(entry))
        return f"{entry[:same]}{number}{entry[same:]}"
    return entry + number + 1 if type(entry) is int and entry != other else entry
