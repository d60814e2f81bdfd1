"""Finds the changes that some long lists of steps show, makes sure that they come again, and shortens their steps."""

import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, takewhile, zip_longest

from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.expecting import Expectation
from orchestrator.harness.actions.interacting import AnswerDialogs
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.actions.showing import Navigate
from orchestrator.verify.changes.change import Change, Check, Shown
from orchestrator.verify.changes.pair import Pair, Played, Variant
from orchestrator.verify.changes.same_action import StartOn
from orchestrator.verify.checks.check import runs_to_rule_out_chance
from orchestrator.verify.confirm.case import FEW_STEPS
from orchestrator.verify.confirm.replayer import OutOfTime
from orchestrator.verify.confirm.shortening import guesses, shorter_lists
from orchestrator.verify.record.own_actions import OwnAction
from orchestrator.verify.record.trace import SHORT_SECONDS, Actions, Look, Source, Step, Task, Tasks, Trace

_RUNS_OF_A_LONG_LIST, _RUNS_OF_A_DOUBTFUL_LONG_LIST = 2, 4


@dataclass(frozen=True)
class Method:
    """What a kind of comparison reads after each step, and how it judges."""

    check: Check
    look: Look
    pause: Tasks = ()
    """In the lists that we make, it follows each page's load and the last action."""


@dataclass(frozen=True)
class Sighting:
    change: Change
    played: Played
    is_short: bool = False

    @property
    def start(self) -> StartOn:
        action = self.played.tasks[0].action
        assert isinstance(action, StartOn)
        return action

    @property
    def steps(self) -> list[Step]:
        """Those that led to it, as the version that could do each has done it."""
        pairs = self.played.first_steps[: self.change.length]
        steps = [old if old.is_done else new for old, new in pairs if not isinstance(old.action, OwnAction)]
        return [step for step in steps if step.is_done or step is steps[-1]]

    @property
    def actions(self) -> Actions:
        return _without_needless_waits(step.action for step in self.steps)

    def shown(self, *, names_start: bool = False) -> Shown:
        """`names_start`: a scenario would start on another page."""
        traces = self.played.olds[0], self.played.news[0]
        # The line of a step that neither could do may hold a password.
        hidden = {step.action: traces[1].line_of(step) for step in self.steps}
        lines = [traces[0].passwords.hide(hidden[action]) for action in self.actions]
        if names_start and not (self.actions and isinstance(self.actions[0], Navigate)):
            lines.insert(0, Navigate(self.start.url).line)
        pairs = self.played.first_steps[: self.change.length]
        if any(step.is_exploring and step.seen.has_opened_dialog for pair in pairs for step in pair):
            lines.insert(0, AnswerDialogs("dismiss").line)
        old, new = (_picture_after(trace, self.change.length) for trace in traces)
        values = {name: getattr(self.change, name) for name in ("where", "old", "new")}
        change = replace(self.change, **traces[0].passwords.hide(traces[1].passwords.hide(values)))
        return Shown(change, tuple(lines), (old, new), len(lines) <= FEW_STEPS * (2 if self.is_short else 1))


class Search:
    def __init__(self, pair: Pair, method: Method) -> None:
        self.sightings: dict[Hashable, Sighting] = {}
        self.steps_left_out = 0
        self.first_runs: list[Played] = []
        self.cut_short: str | None = None
        """Why some steps could not be compared."""
        self._pair = pair
        self._method = method
        self._first: dict[Hashable, Sighting] = {}
        self._settled: set[Hashable] = set()

    def tasks_for(self, start: Task, actions: Actions, source: Source = Source.EXPLORING) -> Tasks:
        def look_after(action: object) -> Look:
            # A picture brings its page to the front, which an expectation must not do.
            picture = Look.NOTHING if isinstance(action, Expectation) else Look.PICTURE
            later = Look.NOTHING if isinstance(action, PassTime) else Look.UNLESS_DUE
            return self._method.look & ~Look.PICTURE | picture | later

        pause = self._method.pause
        tasks = [start, *(pause or [Task(PassTime(0), Source.EXPLORING, look_after(PassTime(0)))])]
        for number, action in enumerate(actions, 1):
            tasks.append(Task(action, source, look_after(action)))
            tasks += pause if isinstance(action, Navigate) or number == len(actions) else ()
        return tuple(tasks)

    def tasks_like(self, found: Sighting, actions: Actions | None = None) -> Tasks:
        """With its start. A scenario's actions stay a scenario's, which waits for its targets."""
        is_played = any(task.source is Source.OLD_SCENARIO for task in found.played.tasks)
        source = Source.OLD_SCENARIO if is_played else Source.EXPLORING
        return self.tasks_for(found.played.tasks[0], found.actions if actions is None else actions, source)

    async def add(self, tasks: Tasks, explored: tuple[Variant, Trace] | None = None) -> None:
        played = await self._pair.first(tasks, explored)
        # The control that one of them lacks is the change. What would follow from using it is none.
        if one_sided := {at for at, pair in enumerate(played.first_steps) if _only_one_can_do(*pair)}:
            self.steps_left_out += len(one_sided)
            played = await self._pair.first(tuple(task for at, task in enumerate(tasks) if at not in one_sided))
        self.first_runs.append(played)
        if any(change.key not in self._first for change in self._changes(played)):
            played = await self._pair.once_more(played)
            self.cut_short = self.cut_short or played.chance_ending
            for change in self._changes(played):
                found = Sighting(change, played)
                if change.key not in self._first or len(found.actions) < len(self._first[change.key].actions):
                    self.sightings[change.key] = self._first[change.key] = found

    async def settle_accepted(
        self, is_accepted: Callable[[Change], bool], steps_for: Callable[[Change], Iterable[Actions]]
    ) -> None:
        """A change's values may depend on its steps, so it is held against an entry after that entry's own steps."""
        for key, first in self._first.items():
            for actions in () if is_accepted(first.shown().change) else steps_for(first.change):
                found = (await self._confirmed(first, actions, [first.change])).get(key)
                if found and is_accepted(found.shown().change):
                    self.sightings[key] = found
                    break
            if is_accepted(self.sightings[key].shown().change):
                self._settled.add(key)

    async def shorten(self, seconds: float) -> None:
        """Each change gets its first guess before any gets its second. One list often shows many of them."""
        has_had_time = False
        self._pair.stop_at(time.monotonic() + seconds)
        with suppress(OutOfTime):
            for turn in zip_longest(*(self._guesses_for(key) for key in self._open)):
                for key, actions in filter(None, turn):
                    if self._would_gain(key, actions):
                        await self._try(key, actions)
            has_had_time = True
            for key in self._open:
                if (found := self.sightings[key]).is_short:
                    tasks = tuple(Task(action, Source.EXPLORING) for action in found.actions)
                    await shorter_lists(tasks, partial(self._is_still_shown, key))
        self._pair.stop_at(float("inf"))
        if self._method.pause:
            await self._replay_the_long_ones()
        else:
            await self._make_sure_of_the_long_ones(have_been_tried=has_had_time)

    @property
    def _open(self) -> list[Hashable]:
        return [key for key in self.sightings if key not in self._settled]

    def _changes(self, played: Played) -> list[Change]:
        return list(self._method.check(played.olds, played.news))

    def _guesses_for(self, key: Hashable) -> Iterator[tuple[Hashable, Actions]]:
        first = self._first[key]
        steps = [step for step in first.steps if not isinstance(step.action, Expectation) or step is first.steps[-1]]
        is_played = any(not step.is_exploring for step in steps)
        lists = [tuple(step.action for step in steps)] if is_played or not steps else guesses(steps)
        short = (one for one in map(_without_needless_waits, lists) if len(one) <= 2 * FEW_STEPS)
        return ((key, actions) for actions in dict.fromkeys([(), *short]))

    def _would_gain(self, key: Hashable, actions: Actions) -> bool:
        found = self.sightings[key]
        return not found.is_short or len(actions) < len(found.actions)

    async def _is_still_shown(self, key: Hashable, tasks: Tasks) -> bool:
        actions = tuple(task.action for task in tasks)
        return self._would_gain(key, actions) and await self._try(key, actions)

    async def _try(self, key: Hashable, actions: Actions) -> bool:
        """Returns whether those actions show that change. Any other that they show gets them too."""
        wanted = [self._first[one].change for one in self._open if self._would_gain(one, actions)]
        found = await self._confirmed(self._first[key], actions, wanted)
        self.sightings |= {one: found[one] for one in found if self._would_gain(one, found[one].actions)}
        return key in found

    async def _confirmed(self, like: Sighting, actions: Actions, wanted: list[Change]) -> dict[Hashable, Sighting]:
        played = await self._pair.first(self.tasks_like(like, actions))
        # What varies is known only after a second run, so until then the values may differ from those wanted.
        places, keys = {(one.kind, one.where) for one in wanted}, {one.key for one in wanted}
        changes = [one for one in self._changes(played) if (one.kind, one.where) in places or one.key in keys]
        while changes and len(played.olds) < runs_to_rule_out_chance(played.olds[0], played.news[0]):
            played = await self._pair.once_more(played)
            changes = [one for one in self._changes(played) if one.key in keys]
        return {one.key: Sighting(one, played, is_short=True) for one in changes}

    async def _replay_the_long_ones(self) -> None:
        """Exploring makes no pauses, so a page that is only slower may have misled it."""
        for key in self._open:
            if not (found := self.sightings[key]).is_short and not await self._try(key, found.actions):
                del self.sightings[key]

    async def _make_sure_of_the_long_ones(self, *, have_been_tried: bool) -> None:
        """Two runs will do, unless it uses random numbers, or no short list has shown the change."""
        by_list: dict[Played, list[Change]] = {}
        for key in self._open:
            if not (found := self.sightings[key]).is_short:
                by_list.setdefault(found.played, []).append(found.change)
        for played, changes in by_list.items():
            is_random = runs_to_rule_out_chance(played.olds[0], played.news[0]) > _RUNS_OF_A_LONG_LIST
            needed = _RUNS_OF_A_DOUBTFUL_LONG_LIST if is_random or have_been_tried else _RUNS_OF_A_LONG_LIST
            for change in changes:
                del self.sightings[change.key]
            while (changes := self._not_by_chance(played, changes, is_random)) and len(played.olds) < needed:
                played = await self._pair.once_more(played, max(one.length for one in changes) + 1)
            self.cut_short = self.cut_short or played.chance_ending
            self.sightings |= {one.key: Sighting(one, played) for one in changes}

    def _not_by_chance(self, played: Played, changes: list[Change], is_random: bool) -> list[Change]:
        """Of many random steps one will look steady. It then also shows between two runs of one version."""
        keys = {one.key for one in changes}
        for runs in (played.olds, played.news) if is_random else ():
            for one, other in combinations(runs, 2):
                keys -= {
                    change.key for pair in (([one], [other]), ([other], [one])) for change in self._method.check(*pair)
                }
        return [one for one in self._changes(played) if one.key in keys]


def _only_one_can_do(old: Step, new: Step) -> bool:
    """A page that only one of them lets load is a change."""
    is_refused = old.is_done != new.is_done and not (old.ends_trace or new.ends_trace)
    return is_refused and old.is_exploring and not isinstance(old.action, Navigate)


def _without_needless_waits(actions: Iterable[Action[Outcome]]) -> Actions:
    """Every action is followed by its short timers anyway."""
    listed = [one for one in actions if one != PassTime(0)]

    def is_wait(at: int) -> bool:
        return 0 <= at < len(listed) and isinstance(listed[at], PassTime)

    def is_needless(at: int, action: object) -> bool:
        is_short = isinstance(action, PassTime) and action.seconds <= SHORT_SECONDS
        return is_short and at > 0 and not (is_wait(at - 1) or is_wait(at + 1))

    return tuple(action for at, action in enumerate(listed) if not is_needless(at, action))


def _picture_after(trace: Trace, length: int) -> bytes | None:
    """With the pause that follows that step. For a step that took none, it is the one before."""
    pause = takewhile(lambda step: isinstance(step.action, OwnAction), trace.steps[length:])
    return next(filter(None, (step.seen.screenshot for step in reversed([*trace.steps[:length], *pause]))), None)
