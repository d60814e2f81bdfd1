"""Wait until the extension is quiet: twice running, no realm has work outstanding or has done any since."""

import asyncio
import time
from dataclasses import dataclass, field

from engines.base import Activity, Engine, Wait

POLL_SECONDS = 0.02
# While only timers are awaited. One may be cleared before it is due, so we still look now and then.
TIMER_POLL_SECONDS = 0.25
# A poll that takes longer was held up by a busy machine, and that time is not the extension's.
_LONGEST_POLL_COUNTED = 0.04
_MOST_STRETCH = 10
_BRIEF_WAIT_SECONDS = 0.15


@dataclass
class SettlerMemory:
    """What has outlasted the limit once since the last load, and would only do so again."""

    endless_waits: set[tuple[str, str, int]] = field(default_factory=set)
    never_quiet: set[str] = field(default_factory=set)


class Settler:
    """`unsettled` says what was left unfinished, once any wait has ended with work outstanding."""

    def __init__(
        self,
        engine: Engine,
        limit: float,
        memory: SettlerMemory | None = None,
        *,
        ignore_timers: bool = False,
        ignore_repeats: bool = False,
    ) -> None:
        """`ignore_timers` is for a user's own action, which waits only for calls and requests."""
        self._engine = engine
        self._limit = limit
        self._memory = memory or SettlerMemory()
        self._ignore_timers = ignore_timers
        self._ignore_repeats = ignore_timers or ignore_repeats
        self._left_over: dict[str, str] = {}
        self.realms: list[Activity] = []
        """As the latest poll found them."""

    @property
    def unsettled(self) -> str | None:
        return next(iter(self._left_over.values()), None)

    async def settle(self, *, nothing_happened: bool = False) -> None:
        """Each poll is a round trip through every realm, so what was on its way at one shows at the next.

        `nothing_happened` since the last settling: its last poll counts as the first of the two.
        """
        journal = self._engine.journal
        spent, last_moment = 0.0, time.monotonic() + self._limit * _MOST_STRETCH
        before, journal.changes_when_quiet = journal.changes_when_quiet if nothing_happened else None, None
        was_quiet, quiet_polls = before is not None, 0
        while True:
            asked = time.monotonic()
            realms = self.realms = journal.loops.without_endless_work(await self._engine.activity())
            journal.longest_block = max((realm.longest_block for realm in realms), default=0.0)
            journal.timers = [wait for realm in realms for wait in realm.waits if wait.due_in is not None]
            spent += min(time.monotonic() - asked, _LONGEST_POLL_COUNTED)
            awaited = [(realm, wait) for realm in realms for wait in realm.waits if self._awaits(realm, wait, spent)]
            changes = {one.context: one.changes for one in realms if one.context not in self._memory.never_quiet}
            if not awaited and was_quiet and changes == before:
                journal.changes_when_quiet = changes
                break
            if spent >= self._limit or time.monotonic() >= last_moment:
                self._give_up(awaited, changes, before if quiet_polls > 3 else None)
                break
            before, was_quiet, quiet_polls = changes, not awaited, quiet_polls + (not awaited)
            # A realm that keeps changing must not be polled without a pause.
            pause = _pause([wait for _, wait in awaited]) if awaited else POLL_SECONDS * (quiet_polls > 3)
            await asyncio.sleep(pause)
            spent += pause
        for realm in realms:
            self._note_left_over(realm)

    def _awaits(self, realm: Activity, wait: Wait, spent: float) -> bool:
        if wait.due_in is None:
            endless = self._memory.endless_waits
            # A listener's own work shows in its realm. One that has left a message unanswered is likely to again.
            is_unanswered = self._ignore_timers and wait.what.endswith(".sendMessage") and spent >= _BRIEF_WAIT_SECONDS
            if is_unanswered and any(what == wait.what for _, what, _ in endless):
                return False
            return (realm.context, wait.what, wait.id) not in endless
        if wait.age is not None and (self._ignore_repeats or wait.age + wait.due_in > self._limit):
            return False
        return wait.due_in <= max(0 if self._ignore_timers else self._limit - spent, POLL_SECONDS)

    def _give_up(
        self, awaited: list[tuple[Activity, Wait]], changes: dict[str, int], before: dict[str, int] | None
    ) -> None:
        self._memory.endless_waits |= {(realm.context, wait.what, wait.id) for realm, wait in awaited}
        if before is not None:
            self._memory.never_quiet |= {context for context, count in changes.items() if before.get(context) != count}

    def _note_left_over(self, realm: Activity) -> None:
        self._left_over.pop(realm.context, None)
        wait = next((wait for wait in realm.waits if wait.age is None), None)
        if wait and wait.due_in is not None:
            self._left_over[realm.context] = f"a timer was still due, in {max(wait.due_in, 0):.1f} s"
        elif wait:
            self._left_over[realm.context] = f"{wait.what} had not finished"
        elif realm.context in self._memory.never_quiet | self._engine.journal.loops.busy_realms:
            self._left_over[realm.context] = "the extension never went quiet"


def _pause(awaited: list[Wait]) -> float:
    if any(wait.due_in is None for wait in awaited):
        return POLL_SECONDS
    # A repeating timer is followed through many ticks, and needs no poll for each.
    return min(TIMER_POLL_SECONDS, max(POLL_SECONDS, *(max(wait.due_in or 0, (wait.age or 0) / 4) for wait in awaited)))
