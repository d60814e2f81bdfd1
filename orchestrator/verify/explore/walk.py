"""Makes moves in one browser until none is left or the time is up. It records them, and judges nothing."""

import math
import re
import time
from asyncio import Queue
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from engines.base import Wait
from engines.page_controls import WHOLE_PAGE
from orchestrator.errors import Refusal
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.interacting import Click
from orchestrator.harness.actions.lifecycle import Restart, Suspend
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.actions.showing import Navigate, Open, UseTabs
from orchestrator.harness.network.site import BLANK
from orchestrator.verify.explore.agenda import Agenda
from orchestrator.verify.explore.finder import MoveFinder, own_tab
from orchestrator.verify.explore.moves import AGAIN, Location, Move, Variation
from orchestrator.verify.explore.page_moves import actions_now, continued, emptying, refilling
from orchestrator.verify.installer import Installer
from orchestrator.verify.plan import Plan
from orchestrator.verify.record.observer import WRITES
from orchestrator.verify.record.offers import Offers
from orchestrator.verify.record.recorder import Recorder
from orchestrator.verify.record.rule_trial import TryRule
from orchestrator.verify.record.trace import (
    SHORT_SECONDS,
    Actions,
    Conditions,
    Look,
    Observation,
    Source,
    Step,
    StepOutcome,
    Task,
    Tasks,
    Trace,
    short_timers,
)
from orchestrator.verify.record.usual_steps import TraceEnded
from orchestrator.verify.result import NotReached

OUT_OF_TIME = "The budget ran out."
_DISAPPEARED = "The control had disappeared."
_MESSAGES = r"runtime\.(sendMessage|connect)$"
_TABS_LEFT_OPEN = 5
_LONGEST_WAY = 6
_LONGEST_WAIT, _LONGEST_CHAIN_OF_TIMERS = 86_400, 3
# Enough to meet, nearly always, an error that comes one time in four.
_PRESSES_OF_A_RANDOM_BUTTON = 16
# A key that runs this many new functions has probably entered a mode, which waits for more keys.
_FUNCTIONS_OF_A_MODE = 12
_SHARE_BEFORE_REPEATS = 0.75


def _length_of(timer: Wait) -> float:
    """What it was set for, which unlike what is left of it is the same in every run."""
    seconds = max(timer.delay or 0, timer.due_in or 0, 0.1)
    return math.ceil(seconds) if seconds > SHORT_SECONDS else math.ceil(seconds * 10) / 10


class _TimeIsUp(Exception):
    pass


@dataclass(frozen=True)
class Setup:
    """How each installation starts, and which moves are made on it."""

    tasks: Tasks
    look: Look = Look.OFFERS | Look.EFFECTS
    conditions: Conditions = field(default_factory=Conditions)
    is_wanted: Callable[[Move], bool] = lambda _: True
    further_moves: tuple[Move, ...] = ()
    repeats: bool = True


class Walk:
    def __init__(self, installer: Installer, plan: Plan, setup: Setup) -> None:
        self.browser = installer.browser
        self.agenda = Agenda(setup.is_wanted)
        self.finder: MoveFinder | None = None
        self.traces: list[Trace] = []
        self.missed: list[NotReached] = []
        self.moves_made = 0
        self.has_finished = False
        self.has_lost_moves = False
        """The browser hung, stalled or died at a move, and again when it was retried."""
        self._installer = installer
        self._plan = plan
        self.setup = setup
        self._writers: list[Location] = []
        self._calls: set[str] = set()
        self._site_at: dict[str, Navigate | None] = {}
        self._ticked_in: set[Location] = set()
        self._lengths_passed: set[float] = set()
        self._number = 0
        self._move: Move | None = None
        self._begun: Move | None = None
        """The same once its first action has been done, and until then the move before it."""

    async def run(
        self, seconds: float, leader: "Queue[Move | None] | None" = None, followers: "Sequence[Queue[Move | None]]" = ()
    ) -> None:
        """A follower makes its leader's moves first, at its own pace, so that their traces can be compared."""
        self._seconds, self._end = seconds, time.monotonic() + seconds
        self._leader, self._followers = leader, followers
        try:
            with suppress(_TimeIsUp):
                while not await self._on_one_installation():
                    self._check_time()
                self.has_finished = True
        finally:
            for follower in followers:
                follower.put_nowait(None)

    async def _on_one_installation(self) -> bool:
        """Returns whether all moves have been made."""
        async with self._installer.recording(self._plan, self.setup.conditions) as recorder:
            self._recorder, self._move, self._begun = recorder, None, None
            try:
                await self._begin(recorder)
                while move := await self._next_move():
                    await self._make(move)
                return True
            except TraceEnded:
                self._after_the_end(recorder.steps[-1])
                return False
            except _TimeIsUp:
                if self._move:
                    self.missed.append(NotReached(self._move.name, OUT_OF_TIME))
                with suppress(TraceEnded):
                    await self._pass_long_timers()
                raise
            finally:
                if recorder.steps:
                    self.traces.append(await recorder.trace())

    async def _begin(self, recorder: Recorder) -> None:
        for task in self.setup.tasks:
            step = await recorder.record(task)
            if step.ends_trace:
                raise TraceEnded
            self._calls |= step.seen.calls
        self._location, self._seen, self._offers = Location(), step.seen, Offers()
        self._site_url, self._has_timers_to_pass = step.seen.host_url, True
        self._site_at[self._site_url] = None
        if self.finder is None:
            self.finder = MoveFinder(recorder.harness, self._plan.settings, recorder.steps)
            self.agenda.add((*self.finder.first_moves(), *self.setup.further_moves))
        await self._record(PassTime(0), self.setup.look)

    def _after_the_end(self, last: Step) -> None:
        """A move that ended the trace is tried once more. Even a reload may end a page before its error reaches us."""
        move = self._move
        if move is None and sum(len(trace.steps) <= len(self.setup.tasks) + 1 for trace in self.traces):
            raise Refusal("not-explored", f"{self.browser.title} could not be used: {last.reason}")
        if move is None:
            return
        if (
            last.outcome is not StepOutcome.HUNG or move is not self._begun
        ) and move.variation is not Variation.RETRIED:
            self.agenda.add([replace(move, key=(Variation.RETRIED, move.key))])
            return
        self.has_lost_moves |= last.outcome is not StepOutcome.RELOADED
        self.missed.append(NotReached(f"What follows {move.name}", str(last.reason)))

    async def _next_move(self) -> Move | None:
        if self._leader and (move := await self._leader.get()):
            self._number += 1
        else:
            self._leader = None
            if not self.agenda.pending:
                await self._pass_long_timers()
            is_time_short = self._end - time.monotonic() < self._seconds * (1 - _SHARE_BEFORE_REPEATS)
            while (move := self.agenda.next(self._is_at_hand, is_time_short=is_time_short)) and self._is_needless(move):
                self.agenda.take(move)
            if move is None:
                return await self._next_move() if self._has_timers_to_pass else None
            # Moves that only this browser makes get numbers that no other has.
            self._number = self._number + 1 if self._followers else -abs(self._number) - 1
        self._move = None
        self._check_time()
        self._move = move
        self.agenda.take(move)
        for follower in self._followers:
            follower.put_nowait(move)
        return move

    def _is_needless(self, move: Move) -> bool:
        if move.writes_seen is not None:
            return all(location == move.location for location in self._writers[move.writes_seen :])
        page = move.location.page
        return not move.actions and isinstance(page, Open) and bool(self.finder and self.finder.has_seen(page.surface))

    def _is_at_hand(self, move: Move) -> bool:
        if move.needs and move.needs not in self._offers.keys:
            return False
        here, there = self._location, move.location
        if there.page and move.needs:
            return here.site == there.site or here.site != Navigate(BLANK)
        # The browser's events need only the site. A surface may stay open over it.
        shows_site = self._seen.host_url == self._site_url and self._site_url in self._offers.tabs
        return shows_site and (here == there or (here.site == there.site and not there.page))

    async def _make(self, move: Move) -> None:
        if not self._is_at_hand(move) or Suspend() in move.actions:
            await self._pass_long_timers()
        self._begun, steps, functions = move, len(self._recorder.steps), self._seen.functions_run
        if await self._reach(move, _LONGEST_WAY):
            await self._use(move)
            self.moves_made += 1
        elif self.finder and move.needs in self.finder.ever_offered:
            self.missed.append(NotReached(move.name, _DISAPPEARED))
        else:
            self.agenda.forget(move)
        if any(step.seen.has_work_left for step in self._recorder.steps[steps:]):
            await self._record(PassTime(SHORT_SECONDS), self.setup.look)
        has_run_new_code = self._seen.functions_run > functions
        # The next move may close the page, and its timers with it.
        if has_run_new_code or not self._lengths_passed.issuperset(self._timer_lengths(with_repeats=False)):
            await self._pass_long_timers(is_leaving=False)
        if self._seen.functions_run >= functions + _FUNCTIONS_OF_A_MODE and not move.variation:
            self.agenda.add(continued(move), move.cause)
        self.agenda.charge(move, max(len(self._recorder.steps) - steps, 1), has_run_new_code=has_run_new_code)
        if len(self._offers.tabs) > _TABS_LEFT_OPEN:
            await self._do(UseTabs("close", "others"))

    async def _use(self, move: Move) -> None:
        page, first, was_random = self._offers.page, len(self._recorder.steps), self._seen.has_used_randomness
        is_button = bool(page and move.control and move.times > 1 and isinstance(move.actions[0], Click))
        for action in refilling(page) if page and is_button else ():
            await self._do(action, is_last=False)
        actions = actions_now(move, page)
        for number, action in enumerate(actions, 1):
            step = await self._do(action, is_last=number == len(actions) or not hasattr(action, "host"))
            if not step.is_done and not isinstance(action, Suspend):
                if move.control and move.control.selector == WHOLE_PAGE:
                    return  # The page has no such heading or field.
                if move.control and not move.variation and move.needs not in self._offers.keys:
                    # An earlier step's timer may have closed its page.
                    self.agenda.add([replace(move, key=(Variation.RETRIED, move.key), round=max(move.round, AGAIN))])
                elif move.variation is not Variation.BACKGROUND_STOPPED:
                    self.missed.append(NotReached(move.name, str(step.reason)))
                return
        seen = [step.seen for step in self._recorder.steps[first:]]
        has_asked = any(one.has_opened_dialog for one in seen)
        is_random = move.times > 1 and self._seen.has_used_randomness and not was_random
        for _ in range(_PRESSES_OF_A_RANDOM_BUTTON if is_random else move.times - 1):
            if self.setup.repeats and not has_asked and (not move.needs or move.needs in self._offers.keys):
                await self._do(actions_now(move, self._offers.page)[-1])
        self.agenda.add(self._variations(move, seen, emptying(page) if page and is_button else ()))

    def _variations(self, move: Move, seen: Iterable[Observation], emptied: Actions) -> Iterator[Move]:
        """The same move with its dialog accepted, the background stopped, the fields empty, or other settings."""
        if not move.actions or move.variation not in (None, Variation.RETRIED):
            return
        *before, last = move.actions
        if any(one.has_opened_dialog for one in seen) and hasattr(last, "accept"):
            accepting = (*before, replace(last, accept=True))  # type: ignore[call-arg]
            yield replace(move, key=(Variation.DIALOG_ACCEPTED, move.key), actions=accepting)
        has_sent = any(re.search(_MESSAGES, call) for one in seen for call in one.calls)
        if has_sent and move.needs:
            stopped = (Suspend(), *move.actions)
            yield replace(move, key=(Variation.BACKGROUND_STOPPED, move.key), actions=stopped, round=AGAIN, times=1)
        again = replace(move, key=(Variation.REPEATED, move.key), round=AGAIN, times=1)
        if move.control and move.control.kind == "checkbox":
            yield replace(again, times=2)
        elif emptied:
            yield replace(again, actions=(*emptied, *move.actions))
        elif move.times > 1 and move.needs and not has_sent:
            yield replace(again, writes_seen=len(self._writers))

    async def _reach(self, move: Move, depth: int) -> bool:
        """Go to its location, and if need be make the move that first brought it about."""

        def is_offered() -> bool:
            return move.needs is None or move.needs in self._offers.keys

        cause = move.cause if move.needs and depth and move.cause and move.cause.actions else None
        if not self._is_at_hand(move) and not (cause and cause.needs and self._is_at_hand(cause)):
            await self._enter(move.location)
        if cause and not is_offered() and await self._reach(cause, depth - 1):
            page = self._offers.page
            filled = refilling(page) if page and cause.times > 1 and cause.control else ()
            for action in (*filled, *actions_now(cause, page)):
                await self._do(action)
            if not is_offered():
                await self._enter(move.location)
        if not is_offered():
            await self._pass_short_timers()
        return is_offered()

    async def _enter(self, location: Location) -> None:
        page, finder = location.page, self.finder
        assert finder is not None
        is_on_site = location.site == self._location.site and self._seen.host_url == self._site_url
        if not isinstance(page, UseTabs) and not (page and is_on_site and self._site_url in self._offers.tabs):
            await self._do(location.site or finder.main_site, is_last=page is None)
        has_lost_tab = page and not (await self._do(page)).is_done
        if (
            has_lost_tab
            and isinstance(page, UseTabs)
            and finder.can_open_directly(file := page.what.removeprefix("*/"))
        ):
            await self._do(Open(file))

    async def _pass_short_timers(self) -> None:
        if due := short_timers(self._seen.timers):
            await self._record(PassTime(max(map(_length_of, due))), self.setup.look)

    async def _pass_long_timers(self, *, is_leaving: bool = True) -> None:
        """And those that they set. One that repeats gets a few ticks, once in each location, before that is left."""
        with_repeats = is_leaving and self._location not in self._ticked_in
        for _ in range(_LONGEST_CHAIN_OF_TIMERS if self._has_timers_to_pass else 0):
            if not (due := self._timer_lengths(with_repeats=with_repeats)):
                break
            self._lengths_passed.update(due)
            self._ticked_in |= {self._location} if with_repeats else set()
            step = await self._record(PassTime(max(*due, SHORT_SECONDS)), self.setup.look)
            if step.unfinished_work:
                why = f"The clock is never moved past pending work, and {step.unfinished_work} had not finished."
                self.missed += [NotReached("Some of its timers", why)] if max(due) > SHORT_SECONDS else []
                break
            if all(one.what != "setTimeout" for one in self._seen.timers):
                break
        self._has_timers_to_pass &= not is_leaving

    def _timer_lengths(self, *, with_repeats: bool) -> list[float]:
        lengths = (_length_of(one) for one in self._seen.timers if one.age is None or with_repeats)
        return [seconds for seconds in lengths if seconds <= _LONGEST_WAIT]

    async def _do(self, action: Action[Outcome], *, is_last: bool = True) -> Step:
        """Only the last of several actions needs to be observed."""
        self._check_time()
        self._plan.on_stage(f"exploring, move {self.moves_made + 1}: {action.line}")
        self._has_timers_to_pass = True
        step = await self._record(action, self.setup.look | Look.UNLESS_DUE if is_last else Look.NOTHING)
        if is_last:
            await self._pass_short_timers()
        return step

    async def _record(self, action: Action[Outcome], look: Look) -> Step:
        way = () if isinstance(action, Navigate | TryRule) else (self._location.site,)
        way_there = tuple(filter(None, way if isinstance(action, Open) else (*way, self._location.page)))
        step = await self._recorder.record(Task(action, Source.EXPLORING, look, move=self._number, way_there=way_there))
        if step.ends_trace:
            raise TraceEnded
        self._calls |= step.seen.calls
        if any(re.search(WRITES, call) for call in step.seen.calls):
            self._writers.append(self._location)
        self._seen = step.seen if step.seen.offers else replace(step.seen, functions_run=self._seen.functions_run)
        if step.is_done:
            self._note_location(action)
        if step.seen.offers and self.finder:
            self._offers = step.seen.offers
            self.agenda.add(self.finder.event_moves(self._offers, self._calls))
            self.agenda.add(self.finder.moves_on_offer(self._offers, self._location), self._begun)
        return step

    def _note_location(self, action: Action[Outcome]) -> None:
        url, site = self._seen.host_url, self._location.site
        if isinstance(action, Navigate) or (isinstance(action, UseTabs) and action.what == "new"):
            shown = action if isinstance(action, Navigate) else Navigate(action.page)
            self._site_at[url] = None if self.finder and shown == self.finder.main_site else shown
        if isinstance(action, Navigate | UseTabs | Restart) and url in self._site_at:
            site, self._site_url = self._site_at[url], url
        self._location = Location(site, Open(self._seen.surface) if self._seen.surface else own_tab(url))

    def _check_time(self) -> None:
        if time.monotonic() >= self._end:
            raise _TimeIsUp
