"""Makes moves in one browser until none is left or the time is up. It records them, and judges nothing."""

import re
import time
from asyncio import Queue
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from engines.page_controls import WHOLE_PAGE
from orchestrator.errors import Refusal
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.interacting import Click
from orchestrator.harness.actions.lifecycle import Suspend
from orchestrator.harness.actions.showing import Open, UseTabs
from orchestrator.verify.checks.check import Check
from orchestrator.verify.explore.agenda import Agenda
from orchestrator.verify.explore.finder import MoveFinder
from orchestrator.verify.explore.moves import AGAIN, Location, Move, Variation
from orchestrator.verify.explore.page_moves import actions_now, continued, emptying, refilling
from orchestrator.verify.explore.stepper import Stepper, TimeIsUp
from orchestrator.verify.installer import Installer
from orchestrator.verify.plan import Plan
from orchestrator.verify.record.observer import MESSAGES, WRITES
from orchestrator.verify.record.recorder import Recorder
from orchestrator.verify.record.trace import SHORT_SECONDS, Actions, Conditions, Look, Step, StepOutcome, Tasks, Trace
from orchestrator.verify.record.usual_steps import TraceEnded, must_go_on
from orchestrator.verify.result import NotReached

OUT_OF_TIME = "The budget ran out."
_DISAPPEARED = "The control had disappeared."
_TABS_LEFT_OPEN = 5
_LONGEST_WAY = 6
# Enough to meet, nearly always, an error that comes one time in four.
_PRESSES_OF_A_RANDOM_BUTTON = 16
# A key that runs this many new functions has probably entered a mode. A button that does costs too much to repeat.
_MANY_FUNCTIONS = 12
_SHARE_BEFORE_REPEATS = 0.75

MoveQueue = Queue[Move | None]


@dataclass(frozen=True)
class Setup:
    """How each installation starts, and which moves are made on it."""

    tasks: Tasks
    look: Look = Look.OFFERS | Look.EFFECTS
    conditions: Conditions = field(default_factory=Conditions)
    is_wanted: Callable[[Move], bool] = lambda _: True
    further_moves: tuple[Move, ...] = ()
    repeats: bool = True
    checks: tuple[Check, ...] = ()
    """The silent checks that follow it."""
    is_timed: bool = True
    """Whether the first installation and its tasks count against the budget."""


class Walk:
    _stepper: Stepper

    def __init__(self, installer: Installer, plan: Plan, setup: Setup) -> None:
        self.browser = installer.browser
        self.setup = setup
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
        self._writers: list[Location] = []
        self._calls: set[str] = set()
        self._number = 0
        self._move: Move | None = None
        self._begun: Move | None = None
        """The same once its first action has been done, and until then the move before it."""

    async def run(self, seconds: float, leader: MoveQueue | None = None, followers: Sequence[MoveQueue] = ()) -> None:
        """A follower makes its leader's moves first, at its own pace, so that their traces can be compared."""
        self._seconds = seconds
        self._start_the_clock()
        self._leader, self._followers = leader, followers
        try:
            with suppress(TimeIsUp):
                while not await self._on_one_installation():
                    self._check_time()
                self.has_finished = True
        finally:
            for follower in followers:
                follower.put_nowait(None)

    async def _on_one_installation(self) -> bool:
        """Returns whether all moves have been made."""
        async with self._installer.recording(self._plan, self.setup.conditions) as recorder:
            self._move = self._begun = None
            try:
                await self._begin(recorder)
                while move := await self._next_move():
                    await self._make(move)
                return True
            except TraceEnded:
                self._after_the_end(recorder.steps[-1])
                return False
            except TimeIsUp:
                if self._move:
                    self.missed.append(NotReached(self._move.name, OUT_OF_TIME))
                with suppress(TraceEnded):
                    await self._stepper.pass_long_timers()
                raise
            finally:
                if recorder.steps:
                    self.traces.append(await recorder.trace())

    async def _begin(self, recorder: Recorder) -> None:
        await must_go_on(recorder, *self.setup.tasks)
        self._calls.update(call for step in recorder.steps for call in step.seen.calls)
        if self.finder is None:
            if not self.setup.is_timed:
                self._start_the_clock()
            self.finder = MoveFinder(recorder.harness, self._plan.settings, recorder.steps)
            self.agenda.add((*self.finder.first_moves(), *self.setup.further_moves))
        self._stepper = Stepper(recorder, self.setup.look, self.finder.main_site, self._deadline, self._learn_from)
        self._stepper.move_number = self._number
        await self._stepper.pass_time(0)

    def _learn_from(self, step: Step) -> None:
        self._calls |= step.seen.calls
        if any(re.search(WRITES, call) for call in step.seen.calls):
            self._writers.append(self._stepper.location)
        if step.unfinished_work and isinstance(step.action, PassTime) and step.action.seconds > SHORT_SECONDS:
            why = f"The clock is never moved past pending work, and {step.unfinished_work} had not finished."
            self.missed.append(NotReached("Some of its timers", why))
        if (offers := step.seen.offers) and self.finder:
            self.agenda.add(self.finder.event_moves(offers, self._calls))
            self.agenda.add(self.finder.moves_on_offer(offers, self._stepper.location), self._begun)

    def _after_the_end(self, last: Step) -> None:
        """A move that ended the trace is tried once more, unless the end was the extension's own doing."""
        move = self._move
        if move is None:
            if any(len(trace.steps) <= len(self.setup.tasks) + 1 for trace in self.traces):
                raise Refusal("not-explored", f"{self.browser.title} could not be used: {last.reason}")
            return
        is_its_doing = last.outcome in (StepOutcome.HUNG, StepOutcome.RELOADED) and move is self._begun
        if is_its_doing or move.variation is Variation.RETRIED:
            self.has_lost_moves |= last.outcome is not StepOutcome.RELOADED
            self.missed.append(NotReached(f"What follows {move.name}", str(last.reason)))
        else:
            self.agenda.add([replace(move, key=(Variation.RETRIED, move.key))])

    async def _next_move(self) -> Move | None:
        if self._leader and (move := await self._leader.get()):
            self._number += 1
        elif move := await self._own_next_move():
            # Moves that only this browser makes get numbers that no other has.
            self._number = self._number + 1 if self._followers else -abs(self._number) - 1
        else:
            return None
        self._move = None
        self._check_time()
        self._move, self._stepper.move_number = move, self._number
        self.agenda.take(move)
        for follower in self._followers:
            follower.put_nowait(move)
        return move

    async def _own_next_move(self) -> Move | None:
        self._leader, is_time_short = None, time.monotonic() >= self._repeats_from
        while True:
            move = self.agenda.next(self._stepper.is_at_hand, is_time_short=is_time_short)
            if move and self._is_needless(move):
                self.agenda.take(move)
            elif move is None and self._stepper.has_timers_to_pass:
                # They may bring more controls.
                await self._stepper.pass_long_timers()
            else:
                return move

    def _is_needless(self, move: Move) -> bool:
        if move.writes_seen is not None:
            return all(location == move.location for location in self._writers[move.writes_seen :])
        page = move.location.page
        return not move.actions and isinstance(page, Open) and bool(self.finder and self.finder.has_seen(page.surface))

    async def _make(self, move: Move) -> None:
        stepper = self._stepper
        if not stepper.is_at_hand(move) or Suspend() in move.actions:
            await stepper.pass_long_timers()
        self._plan.on_stage(f"exploring, move {self.moves_made + 1}: {move.name}")
        self._begun, first, functions = move, len(stepper.steps), stepper.seen.functions_run
        if await self._reach(move, _LONGEST_WAY):
            await self._use(move)
            self.moves_made += 1
        elif self.finder and move.needs in self.finder.ever_offered:
            self.missed.append(NotReached(move.name, _DISAPPEARED))
        else:
            self.agenda.forget(move)
        if any(step.seen.has_work_left for step in stepper.steps[first:]):
            await stepper.pass_time(SHORT_SECONDS)
        new_functions = stepper.seen.functions_run - functions
        # The next move may close the page, and its timers with it.
        if new_functions > 0 or stepper.has_a_new_kind_of_timer:
            await stepper.pass_long_timers(is_leaving=False)
        if new_functions >= _MANY_FUNCTIONS and not move.variation:
            self.agenda.add(continued(move), move.cause)
        self.agenda.charge(move, max(len(stepper.steps) - first, 1), has_run_new_code=new_functions > 0)
        if len(stepper.offers.tabs) > _TABS_LEFT_OPEN:
            await stepper.do(UseTabs("close", "others"))

    async def _use(self, move: Move) -> None:
        stepper = self._stepper
        page, first, before = stepper.offers.page, len(stepper.steps), stepper.seen
        is_button = bool(page and move.control and move.times > 1 and isinstance(move.actions[0], Click))
        for action in refilling(page) if page and is_button else ():
            await stepper.do(action, is_last=False)
        actions = actions_now(move, page)
        for number, action in enumerate(actions, 1):
            step = await stepper.do(action, is_last=number == len(actions))
            if not step.is_done and not isinstance(action, Suspend):
                self._after_a_refusal(move, step)
                return
        steps = stepper.steps[first:]
        may_repeat = self.setup.repeats and not any(step.seen.has_opened_dialog for step in steps)
        is_small = stepper.seen.functions_run - before.functions_run < _MANY_FUNCTIONS
        is_random = move.times > 1 and is_small and stepper.seen.has_used_randomness and not before.has_used_randomness
        for _ in range(_PRESSES_OF_A_RANDOM_BUTTON if is_random else move.times - 1):
            if may_repeat and stepper.is_offered(move):
                await stepper.do(actions_now(move, stepper.offers.page)[-1])
        self.agenda.add(self._variations(move, steps, emptying(page) if page and is_button else ()))

    def _after_a_refusal(self, move: Move, step: Step) -> None:
        if move.control and move.control.selector == WHOLE_PAGE:
            return  # The page has no such heading or field.
        if move.control and not move.variation and not self._stepper.is_offered(move):
            # An earlier step's timer may have closed its page.
            self.agenda.add([replace(move, key=(Variation.RETRIED, move.key), round=max(move.round, AGAIN))])
        elif move.variation is not Variation.BACKGROUND_STOPPED:
            self.missed.append(NotReached(move.name, str(step.reason)))

    def _variations(self, move: Move, steps: Sequence[Step], emptied: Actions) -> Iterator[Move]:
        """The same move with its dialog accepted, the background stopped, the fields empty, or other settings."""
        if not move.actions or move.variation not in (None, Variation.RETRIED):
            return
        *before, last = move.actions
        if any(step.seen.has_opened_dialog for step in steps) and hasattr(last, "accept"):
            accepting = (*before, replace(last, accept=True))  # type: ignore[call-arg]
            yield replace(move, key=(Variation.DIALOG_ACCEPTED, move.key), actions=accepting)
        has_sent = any(MESSAGES.search(call) for step in steps for call in step.seen.calls)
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
        stepper = self._stepper
        cause = move.cause if move.needs and depth and move.cause and move.cause.actions else None
        if not stepper.is_at_hand(move) and not (cause and cause.needs and stepper.is_at_hand(cause)):
            await self._enter(move.location)
        if cause and not stepper.is_offered(move) and await self._reach(cause, depth - 1):
            page = stepper.offers.page
            filled = refilling(page) if page and cause.times > 1 and cause.control else ()
            for action in (*filled, *actions_now(cause, page)):
                await stepper.do(action)
            if not stepper.is_offered(move):
                await self._enter(move.location)
        if not stepper.is_offered(move):
            await stepper.pass_short_timers()
        return stepper.is_offered(move)

    async def _enter(self, location: Location) -> None:
        if not await self._stepper.enter(location) and isinstance(location.page, UseTabs):
            # Its tab has gone. A page that reads nothing from its address or its opener is the same when we open it.
            file = location.page.what.removeprefix("*/")
            if self.finder and self.finder.can_open_directly(file):
                await self._stepper.do(Open(file))

    def _start_the_clock(self) -> None:
        began = time.monotonic()
        self._deadline, self._repeats_from = began + self._seconds, began + self._seconds * _SHARE_BEFORE_REPEATS

    def _check_time(self) -> None:
        if time.monotonic() >= self._deadline:
            raise TimeIsUp
