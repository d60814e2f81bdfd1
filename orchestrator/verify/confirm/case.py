"""One finding on its way to the report: does it come again, is its doubt settled, and which steps does it need?"""

import time
from dataclasses import replace
from itertools import takewhile

from orchestrator.browsers import Browser
from orchestrator.harness.actions.clock import PassTime
from orchestrator.verify.checks.check import Check, Finding, Level, Probe
from orchestrator.verify.confirm.replayer import OutOfTime, Replayer
from orchestrator.verify.confirm.shortening import guesses, shorter_lists
from orchestrator.verify.record.own_actions import LastWait
from orchestrator.verify.record.timeline import beside, timeline_of
from orchestrator.verify.record.trace import Actions, Conditions, Look, Source, Task, Tasks, Trace, exploring_tasks
from orchestrator.verify.result import StepSeen

FEW_STEPS = 12
_LONGEST_GUESS_KEPT = 16
_ATTEMPTS_AT_A_RARE_ERROR = 4
# A third or later run of the same steps begins only within this time, and is done without if the budget ends it.
_RERUN_SECONDS = 15
NOT_ALWAYS = "It does not come every time."
_NOT_REPLAYED = "The time ran out before its steps could be replayed and shortened. Give a longer --budget."
_NOT_SHORTENED = "Shortening its steps ran out of time. Give a longer --budget."
_ONLY_ON_A_MOVED_CLOCK = "It came only when we moved the clock, and not when we waited."


def as_replay(check: Check, tasks: Tasks, ends_in_a_wait: bool = True, is_real: bool = False) -> Tasks:
    """With what the check needs to have read."""
    wait = [Task(LastWait(is_real), Source.EXPLORING, check.look)] if ends_in_a_wait else []
    return tuple(replace(task, look=task.look | check.each_step) for task in (*tasks, *wait))


class Case:
    """`tasks` follow each browser's own start and scenario. They are empty unless exploring found it."""

    def __init__(self, check: Check, found: Finding, replayer: Replayer, settle: float, is_experiment: bool) -> None:
        self.check = check
        self.found = found
        self.comes_again: bool | None = None
        """None while that is not known."""
        self._remark: str | None = _NOT_REPLAYED
        self._is_shortened = False
        self._replayer = replayer
        self._first = found
        self._settle = settle
        trace = found.traces[0]
        self.start = trace.steps[: trace.exploring_starts_at]
        """The steps ahead of `tasks`, in the first browser."""
        steps = [one for one in trace.steps[len(self.start) : found.length] if not isinstance(one.action, LastWait)]
        self._explored = list(takewhile(lambda step: step.is_exploring, reversed(steps)))[::-1]
        # What came before an update is never guessed away, though shortening may drop it.
        self._earlier = tuple(step.task for step in steps[: len(steps) - len(self._explored)])
        self._ends_in_a_wait = trace.steps[-1].is_exploring
        self._guesses = list(dict.fromkeys(map(self._after_earlier, guesses(self._explored))))
        if is_experiment:
            self._earlier = tuple(one for one in trace.tasks[len(self.start) :] if not isinstance(one.action, LastWait))
            self._guesses = list(found.guesses) or [self._earlier]
        self.tasks = self._guesses[0 if found.guesses else -1]

    @property
    def browsers(self) -> tuple[Browser, ...]:
        return tuple(trace.browser for trace in self._first.traces)

    @property
    def stands(self) -> bool:
        """What the browser has said stands whether or not it comes again."""
        return bool(self.comes_again) or not self._first.runs_needed

    @property
    def remark(self) -> str | None:
        """What a reader must know of its steps."""
        is_long = self.comes_again and not self._is_shortened and len(self.tasks) > FEW_STEPS
        return _NOT_SHORTENED if is_long else self._remark

    async def confirm(self, *, thoroughly: bool) -> None:
        """At first only short lists of steps are tried, so that one hard finding leaves time for the others."""
        if self.comes_again is not None:
            return
        short = [tasks for tasks in self._guesses if len(tasks) - len(self._earlier) <= FEW_STEPS]
        for tasks in self._guesses if thoroughly else short:
            if await self._take_if_found(tasks):
                self.comes_again, self._remark = await self._comes_in_each_run(), None
                await self._test_doubt()
                return
        if thoroughly or short == self._guesses:
            self.comes_again, self._remark, self.tasks = False, NOT_ALWAYS, (short or self._guesses)[-1]

    async def shorten(self) -> None:
        if self._is_shortened or not self.comes_again:
            return
        if not self._first.guesses or len(self.tasks) > _LONGEST_GUESS_KEPT:
            await shorter_lists(self.tasks, self._is_still_found)
        self._is_shortened = True
        if not self._first.runs_needed and self._ends_in_a_wait:
            await self._see_whether_it_always_comes()

    async def timeline(self, started_as: Trace) -> tuple[StepSeen, ...]:
        """Its steps once more with pictures, in that trace's browser, beside the run that the check compares."""
        browser = started_as.browser
        trace = await self._replayer.play(browser, self._probe(started_as, self.tasks, look=Look.PICTURE))
        steps = timeline_of(trace, Source.EXPLORING)
        if other := next((probe for probe in self.check.probes(trace) if probe.title), None):
            tasks = tuple(replace(task, look=task.look | Look.PICTURE) for task in other.tasks)
            compared = await self._replayer.play(browser, replace(other, tasks=tasks))
            return beside(steps, other.title, timeline_of(compared, Source.EXPLORING))
        return steps

    def _after_earlier(self, actions: Actions) -> Tasks:
        # Every replay ends with a short wait, and so does every scenario.
        while actions and isinstance(last := actions[-1], PassTime) and last.seconds <= self._settle:
            actions = actions[:-1]
        return (*self._earlier, *exploring_tasks(actions))

    def _probe(
        self,
        trace: Trace,
        tasks: Tasks,
        conditions: Conditions | None = None,
        *,
        is_real: bool = False,
        look: Look = Look.NOTHING,
    ) -> Probe:
        whole = (
            *trace.tasks[: trace.exploring_starts_at],
            *as_replay(self.check, tasks, self._ends_in_a_wait, is_real),
        )
        return Probe(tuple(replace(one, look=one.look | look) for one in whole), conditions or trace.conditions)

    async def _found_by(
        self, tasks: Tasks, attempts: range = range(1), conditions: Conditions | None = None, *, is_real: bool = False
    ) -> Finding | None:
        wanted = {one.browser: self._probe(one, tasks, conditions, is_real=is_real) for one in self._first.traces}
        runs = await self._replayer.runs_for(self.check, wanted, attempts)
        same = [one for one in self.check.findings(runs) if one.keys & self._first.keys]
        return min(same, key=lambda one: one.note.message != self._first.note.message, default=None)

    async def _take_if_found(self, tasks: Tasks, attempts: range = range(1)) -> bool:
        found = await self._found_by(tasks, attempts)
        if not found or found.level != self._first.level or (found.note.doubt and not self._first.note.doubt):
            return False
        steps = found.traces[0].steps[len(self.start) :]
        self.found = found
        self.tasks = tuple(one for one, step in zip(tasks, steps, strict=False) if step.is_done or step.ends_trace)
        return True

    async def _is_still_found(self, tasks: Tasks) -> bool:
        before = self.found
        if self._first.runs_needed > 1 and not await self._found_by(tasks):
            return False
        if not await self._take_if_found(tasks, range(min(max(self._first.runs_needed, 1), 2))):
            return False
        if self._first.doubt_tests:
            self.found = replace(self.found, note=before.note)
        return True

    async def _comes_in_each_run(self) -> bool:
        began = time.monotonic()
        for count in range(2, self._first.runs_needed + 1):
            if count > 2 and time.monotonic() - began > _RERUN_SECONDS:
                break
            try:
                if not await self._take_if_found(self.tasks, range(count)):
                    return False
            except OutOfTime:
                if count == 2:
                    raise
                break
        return True

    async def _test_doubt(self) -> None:
        """The doubt is settled if the same error comes with each suspected cause taken away."""
        tested, seen = self.found, set[Conditions]()
        while tested.doubt_tests and not seen.issuperset(tested.doubt_tests):
            seen.update(tests := tested.doubt_tests)
            for conditions in tests:
                again = await self._found_by(self.tasks, conditions=conditions, is_real=True)
                if not again or again.note.message != self.found.note.message:
                    return
                tested = again
            self.found = replace(self.found, note=replace(self.found.note, doubt=tested.note.doubt))

    async def _see_whether_it_always_comes(self) -> None:
        *_, before_the_wait, last = self.found.traces[0].steps
        is_timed = any(one.age is None and (one.due_in or 0) <= self._settle for one in before_the_wait.seen.timers)
        if last.seen.has_used_randomness:
            for attempt in range(1, _ATTEMPTS_AT_A_RARE_ERROR):
                if not await self._found_by(self.tasks, range(attempt, attempt + 1)):
                    self._remark = NOT_ALWAYS
                    return
        if is_timed and not await self._found_by(self.tasks, is_real=True):
            if await self._found_by(self.tasks, range(1, 2), is_real=True):
                self._remark = NOT_ALWAYS
            elif await self._found_by(self.tasks, range(1, 2)):
                self.found, self._remark = replace(self.found, level=Level.WARNING), _ONLY_ON_A_MOVED_CLOCK
            else:
                self._remark = NOT_ALWAYS
