"""Letting time pass for the extension, by moving its clock from one due timer to the next."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from orchestrator.errors import UsageError
from orchestrator.harness.actions.action import BROWSER, Action, as_user, done_as_user
from orchestrator.harness.actions.outcomes import Done
from orchestrator.parameters import Param
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from engines.base import Activity, Wait
    from orchestrator.harness.harness import Harness

_LONGEST_SECONDS = 366 * 24 * 3600
# A timer that repeats is followed through every tick of a short wait, and through the first few of a long one.
_TICKS_IN_A_SHORT_WAIT = 10
_STOPS_FOR_ONE_DELAY = 3
_STOPS_FOR_REPEATS = 6
_MOST_STOPS = 40
# These come with the browser's next frame, wherever the clock stands.
_FRAMES = ("requestAnimationFrame", "requestIdleCallback")


@dataclass(frozen=True)
class PassTime(Action[Done]):
    """Let time pass for the extension, without waiting for it: its timers run, and its clock moves ahead."""

    command = "preview-wait"
    group = BROWSER

    seconds: Annotated[float, Param("How much time.", positional=True, metavar="SECONDS")]

    def __post_init__(self) -> None:
        if not 0 <= self.seconds <= _LONGEST_SECONDS:
            limits = f"from 0 to {_LONGEST_SECONDS} seconds, which is a year"
            raise UsageError("bad-arguments", f"The time must be {limits}, not {self.seconds:g}.")

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        harness.require_running()
        async with as_user(harness, settles=False):
            passed, unfinished = await self._move_clock(harness, settings)
        sentence = f"{passed:.10g} s passed for the extension."
        if unfinished:
            sentence = f"Only {passed:.10g} s of {self.seconds:.10g} s passed, because {unfinished} had not finished."
        return done_as_user(harness, sentence, {"seconds": passed, "unfinished": unfinished})

    async def _move_clock(self, harness: "Harness", settings: Settings) -> tuple[float, str | None]:
        """Return the seconds that passed, and the work that kept the rest from passing."""
        from orchestrator.harness.settle import Settler, SettlerMemory

        memory = harness.evidence.settling.setdefault(settings.settle, SettlerMemory())
        settler, stops = Settler(harness.engine, settings.settle, memory, ignore_timers=True), Stops(self.seconds)
        wanted, passed = round(self.seconds * 1000), 0
        await settler.settle(nothing_happened=True)
        while passed < wanted:
            if work := next((wait for realm in settler.realms for wait in realm.waits if wait.due_in is None), None):
                return passed / 1000, work.what
            timer = stops.take_next(settler.realms, (wanted - passed) / 1000)
            step = min(max(math.ceil((timer.due_in or 0) * 1000), 0), wanted - passed) if timer else wanted - passed
            brings_nothing = all((wait.due_in or 0) * 1000 > step for wait in harness.engine.journal.timers)
            await harness.engine.move_clock(step, timer.due_at if timer else None)
            await settler.settle(nothing_happened=brings_nothing)
            passed += step
        return passed / 1000, None


class Stops:
    """Chooses the timers at which the clock stops. One that it goes past runs once at the next stop, or at the end."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        # A loop that awaits a call between its timers is not known to repeat, but keeps asking for the same delay.
        self._by_delay: Counter[tuple[str, float | None]] = Counter()
        self._for_repeats = 0

    def take_next(self, realms: "list[Activity]", within: float) -> "Wait | None":
        due = [
            (realm.context, wait)
            for realm in realms
            for wait in realm.waits
            if wait.due_at is not None and (wait.due_in or 0) <= within and self._stops_for(realm.context, wait)
        ]
        if not due or self._by_delay.total() >= _MOST_STOPS:
            return None
        context, timer = min(due, key=lambda one: one[1].due_at or 0)
        self._by_delay[context, timer.delay] += 1
        self._for_repeats += timer.age is not None
        return timer

    def _stops_for(self, context: str, wait: "Wait") -> bool:
        if wait.what in _FRAMES:
            return False
        if wait.delay is None or self._seconds <= wait.delay * _TICKS_IN_A_SHORT_WAIT:
            return True
        if wait.age is not None and self._for_repeats >= _STOPS_FOR_REPEATS:
            return False
        return self._by_delay[context, wait.delay] < _STOPS_FOR_ONE_DELAY
