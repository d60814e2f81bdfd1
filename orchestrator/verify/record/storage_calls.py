"""The extension's reads and writes of `chrome.storage`, with their times and places."""

import re
from dataclasses import dataclass

from orchestrator.harness.harness import Harness

STORAGE_CALL = re.compile(r"chrome\.storage\.(local|sync|session)\.(get|set)")


@dataclass(frozen=True)
class StorageCall:
    area: str
    is_write: bool
    began: float
    ended: float
    file: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class StorageCalls:
    latest: tuple[StorageCall, ...] = ()
    """As many as the journal keeps, in the order in which they began."""
    writes: int = 0
    """How many there have been since the installation."""

    def last_write(self, area: str) -> StorageCall | None:
        return next((one for one in reversed(self.latest) if one.is_write and one.area == area), None)


def read_storage_calls(harness: Harness) -> StorageCalls:
    journal, latest = harness.engine.journal, []
    for call in sorted(journal.calls, key=lambda one: one.time):
        if (named := STORAGE_CALL.fullmatch(call.name)) and not call.error:
            at = call.place
            file, line, _ = harness.build.source_place(at.file, at.line, at.column) if at.file else (None, None, None)
            latest.append(StorageCall(named[1], named[2] == "set", call.time, call.time + call.seconds, file, line))
    counts = list(journal.call_counts.items())
    writes = sum(count for name, count in counts if STORAGE_CALL.fullmatch(name) and name.endswith(".set"))
    return StorageCalls(tuple(latest), writes)
