"""Work that the extension causes for itself again and again. `js/loops.js` counts its rounds."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import unquote

if TYPE_CHECKING:
    from engines.base import Activity, Wait

LoopKind = Literal["mutations", "events"]
"""A MutationObserver hears the changes that it has led to, or a listener hears such a write or message."""

_MANY_ROUNDS = 100
# Fewer are enough when their timers add up to a second, since each then costs a move of the clock.
_FEW_ROUNDS, _LONG_SECONDS = 15, 1.0
_ROUNDS_TO_KNOW_AGAIN = 3
# An event that no listener has caused may still lead to this many rounds, one after the other.
_ROUNDS_FOR_ANOTHER_EVENT = 4
_PLACE = re.compile(r"[a-z]+-extension://[^/]+/([^?#]+?)(?:[?#].*)?:(\d+):(\d+)")


@dataclass(frozen=True)
class Loop:
    """Its place is where the observer was made, or where the listener writes or sends."""

    what: LoopKind
    rounds: int
    seconds: float = 0.0
    """The sum of the delays that its timers asked for."""
    file: str | None = None
    line: int | None = None
    column: int | None = None

    @classmethod
    def from_json(cls, row: Mapping[str, Any]) -> "Loop":
        loop = cls(row["what"], row["rounds"], row["delay"] / 1000)
        found = _PLACE.fullmatch(row["place"])
        return replace(loop, file=unquote(found[1]), line=int(found[2]), column=int(found[3])) if found else loop

    @property
    def is_endless(self) -> bool:
        return self.rounds >= _MANY_ROUNDS or (self.rounds >= _FEW_ROUNDS and self.seconds >= _LONG_SECONDS)

    @property
    def identity(self) -> "Loop":
        return replace(self, rounds=0, seconds=0.0)


class Loops:
    """Follows the realms' counts from poll to poll."""

    def __init__(self) -> None:
        self.advanced: dict[tuple[str, Loop], Loop] = {}
        """By realm and identity: those that the latest poll found in another round, with the rounds that count."""
        self.busy_realms: set[str] = set()
        """Those in which an endless loop was going on at the latest poll."""
        self._latest: dict[tuple[str, Loop], Loop] = {}
        self._at_another_event: dict[tuple[str, Loop], Loop] = {}
        self._other_events: dict[str, int] = {}
        self._endless: set[tuple[str, Loop]] = set()
        self._once_endless: set[Loop] = set()
        self._longest: dict[Loop, Loop] = {}

    def note(self, realms: "Sequence[Activity]") -> None:
        now = {(realm.context, loop.identity): loop for realm in realms for loop in realm.loops}
        others = self._other_events | {realm.context: realm.other_events for realm in realms if realm.other_events}
        if others != self._other_events:
            self._other_events, self._at_another_event = others, now
        self.advanced = {key: self._counted(key, loop) for key, loop in now.items() if loop != self._latest.get(key)}
        self._latest = now
        self._endless &= now.keys()
        for key, loop in self.advanced.items():
            # On each further page, the same loop is known by its first rounds.
            if loop.is_endless or (loop.identity in self._once_endless and loop.rounds >= _ROUNDS_TO_KNOW_AGAIN):
                self._endless.add(key)
                self._once_endless.add(loop.identity)
            self._longest[key[1]] = max(self._longest.get(key[1], loop), loop, key=lambda one: one.rounds)

    def take_longest(self) -> tuple[Loop, ...]:
        """Each loop that has made a round since the last call, at its longest."""
        longest, self._longest = self._longest, {}
        return tuple(loop for loop in longest.values() if loop.rounds)

    def without_endless_work(self, realms: "list[Activity]") -> "list[Activity]":
        """Notes a poll. An endless loop is not waited for, and its changes say nothing of the other work."""
        self.note(realms)
        busy = {(realm.context, wait.loop) for realm in realms for wait in realm.waits}
        going = {
            (key[0], key[1].what) for key in self._endless if key in self.advanced or (key[0], key[1].what) in busy
        }
        self.busy_realms = {context for context, _ in going}
        if not going:
            return realms
        # Events go from realm to realm.
        has_events = any(what == "events" for _, what in going)

        def is_endless(realm: "Activity", wait: "Wait") -> bool:
            return (realm.context, wait.loop) in going or (has_events and wait.loop == "events")

        return [
            replace(realm, changes=0, waits=tuple(wait for wait in realm.waits if not is_endless(realm, wait)))
            for realm in realms
        ]

    def _counted(self, key: tuple[str, Loop], loop: Loop) -> Loop:
        """A listener's rounds count only while nothing but listeners causes events, and those may have queued up."""
        if loop.what == "mutations":
            return loop
        before = self._at_another_event.get(key, loop.identity)
        unexplained = loop.rounds - sum(self._other_events.values()) * _ROUNDS_FOR_ANOTHER_EVENT
        rounds = max(min(loop.rounds - before.rounds, unexplained), 0)
        return replace(loop, rounds=rounds, seconds=loop.seconds - before.seconds)
