"""A listener that misses the event which woke the background, because it is added too late."""

import time
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from engines.events import Problem

if TYPE_CHECKING:
    from orchestrator.harness.harness import Harness

MISSES_THE_EVENT = "misses the event that wakes the background"


@asynccontextmanager
async def noting_missed_events(harness: "Harness", events: Collection[str], settle: float) -> AsyncIterator[None]:
    """`events` are those that the action inside is sure to cause."""
    engine, journal = harness.engine, harness.engine.journal
    awaited = [event for event in events if event in journal.late_listeners]
    if not awaited or await harness.background() != "stopped":
        yield
        return
    before = journal.events_heard.copy()
    yield
    await harness.settler(settle).settle()
    # A button that opens a surface sends no event.
    missed = [event for event in awaited if journal.events_heard[event] == before[event] and not harness.surface]
    if not missed:
        return
    # A listener that only some other event adds, such as one that waits for a tab, is not meant to wake anything.
    for event in missed:
        del journal.late_listeners[event]
    await engine.suspend()
    await engine.evaluate("background", '""')
    await harness.settler(settle).settle()
    for event in missed:
        if place := journal.late_listeners.get(event):
            message = f"The listener for {event} {MISSES_THE_EVENT}: it is added after the script's first run."
            journal.add_problem(Problem(time.time(), place, "missed-event", message))
