"""Confirms what exploring saw on a new installation, and drops the steps that it does not need."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from typing import Any

from orchestrator.notes import Note
from orchestrator.verify.compare.confirm import candidates
from orchestrator.verify.compare.values import Mismatch
from orchestrator.verify.explore.effects import by_whole_rows
from orchestrator.verify.explore.moves import Steps
from orchestrator.verify.explore.side import Side
from orchestrator.verify.explore.trail import shortcuts
from orchestrator.verify.explore.walk import ErrorSeen, MismatchSeen, cause_of
from orchestrator.verify.result import Observed

# One more run exposes a clock or a random id. A random choice of two takes several.
_RERUNS, _RERUNS_WITH_RANDOMNESS = 1, 4


class OutOfTime(Exception):
    pass


class Replayer:
    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds
        self._with_dialogs: set[Steps] = set()

    async def confirm_error(self, seen: ErrorSeen) -> Steps | None:
        return await _first(shortcuts(seen.trail), lambda steps: self.brings_error(seen, steps))

    async def brings_error(self, seen: ErrorSeen, steps: Steps) -> bool:
        if not await self._play(seen.side, steps):
            return False
        return any(_is_same(note, seen.note) for note in seen.side.errors())

    async def confirm_mismatch(self, seen: MismatchSeen) -> tuple[Steps, Mismatch] | None:
        """Only what each browser repeats from run to run can differ."""
        runs: list[tuple[Observed, Observed]] = []

        def lasting() -> list[Mismatch]:
            found = candidates([left for left, _ in runs], [right for _, right in runs])
            return [one for one in found if one.where in seen.wheres]

        async def brings(steps: Steps) -> bool:
            runs[:] = filter(None, [await self._play_both(seen, steps)])
            return bool(runs and lasting())

        steps = await _first(shortcuts(seen.trail), brings)
        if steps is None:
            return None
        is_random = any(side.harness.engine.journal.used_randomness for side in seen.sides)
        for _ in range(_RERUNS_WITH_RANDOMNESS if is_random else _RERUNS):
            if not (rerun := await self._play_both(seen, steps)):
                return None
            runs.append(rerun)
            if not lasting():
                return None
        return steps, by_whole_rows(lasting()[0], [left for left, _ in runs], [right for _, right in runs])

    async def brings_mismatch(self, seen: MismatchSeen, wanted: Mismatch, steps: Steps) -> bool:
        both = await self._play_both(seen, steps)
        return bool(both and any(one.where == wanted.where for one in candidates([both[0]], [both[1]])))

    async def shortened(self, steps: Steps, still_brings: Callable[[Steps], Awaitable[bool]]) -> Steps:
        """Drops ever smaller runs of steps, for as long as there is time. The last step is what showed it."""
        size = max(len(steps) // 3, 1)
        try:
            if (once := _without_repeats(steps)) != steps and await still_brings(once):
                steps = once
            while size:
                start = 0
                while start < len(steps) - 1:
                    shorter = (*steps[:start], *steps[min(start + size, len(steps) - 1) :])
                    if await still_brings(shorter):
                        steps = shorter
                    else:
                        start += size
                size //= 2
        except OutOfTime:
            pass
        return steps

    def opens_a_dialog(self, steps: Steps) -> bool:
        return steps in self._with_dialogs

    async def _play_both(self, seen: MismatchSeen, steps: Steps) -> tuple[Observed, Observed] | None:
        played = await asyncio.gather(*(self._play(side, steps) for side in seen.sides), return_exceptions=True)
        if failure := next((one for one in played if isinstance(one, BaseException)), None):
            raise failure
        left, right = (side.sight.effects for side in seen.sides)
        # An error explains the difference, and is a finding of its own.
        has_failed = any(side.errors() for side in seen.sides)
        return (left, right) if all(played) and left and right and not has_failed else None

    async def _play(self, side: Side, steps: Steps) -> bool:
        """Whether a scenario would get through them. A step that hangs or crashes is the end."""
        if time.monotonic() >= self._end:
            raise OutOfTime
        await side.install_anew()
        for step in steps:
            if await side.do(step):
                return bool(side.breakdown)
            if side.harness.engine.journal.dialogs and not getattr(step, "accept", False):
                self._with_dialogs.add(steps)
        await side.wait_for_timers()
        await side.look()
        return not side.has_left


def _without_repeats(steps: Steps) -> Steps:
    """A second press may have added the row that a later step uses, where the first row would do."""

    def in_first_row(step: Any) -> Any:
        target = getattr(step, "target", None)
        return replace(step, target=re.sub(r"\(\d+\)(?!.*\(\d+\))", "(1)", target)) if target else step

    repeat = next((at for at in range(1, len(steps) - 1) if steps[at] == steps[at - 1]), None)
    return (*steps[:repeat], *map(in_first_row, steps[repeat + 1 :])) if repeat else steps


def _is_same(note: Note, seen: Note) -> bool:
    return cause_of(note) == cause_of(seen) and (bool(seen.doubt) or not note.doubt)


async def _first(lists: Iterable[Steps], brings: Callable[[Steps], Awaitable[bool]]) -> Steps | None:
    for steps in dict.fromkeys(lists):
        if await brings(steps):
            return steps
    return None
