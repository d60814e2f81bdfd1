"""Wait until the extension is quiet: no call, request or one-shot timer due."""

import asyncio
import time

from engines.base import Activity, Engine, Wait

# An event on its way between two processes shows in no realm, so quiet has to last a moment.
QUIET_SECONDS = 0.12
POLL_SECONDS = 0.03
# While only timers are awaited. One may be cleared before it is due, so we still look now and then.
TIMER_POLL_SECONDS = 0.25


class Settler:
    """`unsettled` says what was left unfinished, once any wait has ended with work outstanding."""

    def __init__(self, engine: Engine, cap: float, *, ignore_timers: bool = False) -> None:
        """`ignore_timers` is for a user's own action, which waits only for calls and requests."""
        self._ignore_timers = ignore_timers
        self._engine = engine
        self._cap = cap
        self._never_quiet: set[str] = set()
        self._left_over: dict[str, str] = {}

    @property
    def unsettled(self) -> str | None:
        return next(iter(self._left_over.values()), None)

    async def settle(self, *, just_acted: bool = True) -> None:
        """Without `just_acted` no event is on its way, so the first quiet moment ends the wait."""
        end = time.monotonic() + self._cap
        changes: dict[str, int] | None = None
        quiet_since, was_busy = 0.0, False
        while True:
            asked = time.monotonic()
            realms = await self._engine.activity()
            now = time.monotonic()
            # A realm that was still busy at the limit once would be so again.
            watched = [realm for realm in realms if realm.context not in self._never_quiet]
            horizon = 0 if self._ignore_timers else end - now
            awaited = [(realm.context, wait) for realm in watched for wait in realm.waits if _due_by(wait, horizon)]
            busy = {context for context, _ in awaited}
            before, changes = changes, {realm.context: realm.changes for realm in watched}
            if busy or changes != before:
                quiet_since, was_busy = now, was_busy or bool(busy) or before is not None
            elif self._ignore_timers or not (just_acted or was_busy) or asked - quiet_since >= QUIET_SECONDS:
                break
            if now >= end:
                self._never_quiet |= busy | {
                    key for key, count in changes.items() if before and before.get(key) != count
                }
                break
            await asyncio.sleep(self._pause([wait for _, wait in awaited], quiet_since, lasting=just_acted or was_busy))
        for realm in realms:
            self._note_left_over(realm)

    def _pause(self, awaited: list[Wait], quiet_since: float, lasting: bool) -> float:
        """The realms count what happens between two polls, so few polls are needed to see that quiet has lasted."""
        if self._ignore_timers:
            return POLL_SECONDS / 3
        if awaited:
            return max(POLL_SECONDS, min(TIMER_POLL_SECONDS, *(wait.due_in or 0 for wait in awaited)))
        if not lasting:
            return POLL_SECONDS
        return min(QUIET_SECONDS / 2, quiet_since + QUIET_SECONDS - time.monotonic())

    def _note_left_over(self, realm: Activity) -> None:
        self._left_over.pop(realm.context, None)
        wait = next((wait for wait in realm.waits if not wait.repeats), None)
        if wait and wait.due_in is not None:
            self._left_over[realm.context] = f"a timer was still due, in {max(wait.due_in, 0):.1f} s"
        elif wait:
            self._left_over[realm.context] = f"{wait.what} had not finished"
        elif realm.context in self._never_quiet:
            self._left_over[realm.context] = "the extension never went quiet"


def _due_by(wait: Wait, seconds: float) -> bool:
    return wait.due_in is None or wait.due_in <= max(seconds, POLL_SECONDS)
