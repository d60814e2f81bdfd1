"""One call records a step: act, wait for quiet, observe. Whatever goes wrong becomes the step's outcome."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import replace
from typing import Any

from engines.errors import (
    BrowserDied,
    BrowserUnavailable,
    EngineError,
    NotResponding,
    Stalled,
    SurfaceNotOpen,
    SurfaceUnreachable,
)
from orchestrator.errors import CannotJudge, Refusal
from orchestrator.harness.actions.expecting_screenshots import ScreenshotDiffers
from orchestrator.harness.actions.outcomes import Done, Outcome, Value
from orchestrator.harness.actions.showing import Navigate
from orchestrator.harness.hangs import is_spinning, stalled
from orchestrator.harness.harness import Harness
from orchestrator.harness.network.site import BLANK
from orchestrator.harness.visits import is_meant_for
from orchestrator.json_values import ABSENT
from orchestrator.verify.plan import Plan
from orchestrator.verify.record.observer import Observer
from orchestrator.verify.record.own_actions import OwnAction
from orchestrator.verify.record.trace import Conditions, Look, Source, Step, StepOutcome, Task, Trace

_OPENS_A_TAB = r"(tabs|windows)\.(create|duplicate)$"
_MOST_TABS, _TAB_POLL_SECONDS = 25, 0.1
_NEXT_RELOAD_SECONDS = 2


class _Ended(Exception):
    def __init__(self, outcome: StepOutcome, reason: str) -> None:
        super().__init__(reason)
        self.outcome = outcome


_RELOADED = StepOutcome.RELOADED, "The extension reloaded or removed itself."


class Recorder:
    """For one installation."""

    def __init__(self, harness: Harness, plan: Plan, conditions: Conditions | None = None) -> None:
        self.harness = harness
        self.steps: list[Step] = []
        self._plan = plan
        self._conditions = conditions or Conditions()
        self._observer = Observer(harness, plan.settings)
        self._settler = harness.settler(plan.settings.settle)
        self._tabs_closed = 0

    @property
    def has_ended(self) -> bool:
        return bool(self.steps) and self.steps[-1].ends_trace

    async def record(self, task: Task) -> Step:
        """Raises only what says nothing about the extension, such as a full disk."""
        began, read = time.monotonic(), dict[str, Any]()
        try:
            async with self._limiting_tabs(task):
                step = await self._act(task)
                await self._check_presence(task, step)
                # A scenario's line may leave no page to read, and only its next line can make that a fault.
                with suppress(EngineError, Refusal) if task.source is Source.SCENARIO else nullcontext():
                    read = await self._observer.ask(task, not step.is_done)
                read |= await self._observer.ask_for_the_report(task, not step.is_done)
        except (EngineError, _Ended) as error:
            ended = error if isinstance(error, _Ended) else await self._why_ended(error)
            step = Step(task, ended.outcome, reason=str(ended))
        if task.source is Source.SCENARIO and step.result is not ABSENT:
            read["compared"] = self._observer.portable({"scenario": {f"line {task.line_number}": step.result}})
        if offers := read.get("offers"):
            self._tabs_closed = self._observer.calls(_OPENS_A_TAB) - len(offers.tabs)
        seen = self._observer.without_asking(task, read)
        self.steps.append(replace(step, seen=seen, seconds=time.monotonic() - began))
        return self.steps[-1]

    async def trace(self, *, with_coverage: bool = True) -> Trace:
        harness, scenario = self.harness, self._plan.scenario
        sites = (url for url in harness.site.placeholder_urls if with_coverage and harness.site.shows_placeholder(url))
        can_be_asked = not self.has_ended or self.steps[-1].outcome is StepOutcome.RELOADED
        return Trace(
            harness.browser,
            tuple(self.steps),
            harness.known_problems(self._plan.settings),
            self._conditions,
            scenario.name if scenario else None,
            harness.passwords,
            harness.evidence.background or "none",
            self._settler.unsettled,
            await harness.coverage(ask=can_be_asked) if with_coverage else None,
            frozenset(harness.process.proxy.traffic.unanswered),
            frozenset(url for url in sites if is_meant_for(harness.build, url)),
        )

    async def _act(self, task: Task) -> Step:
        action = task.action
        try:
            outcome = await self._perform(task)
        except NotResponding as error:
            if not action.runs_callers_code:
                raise
            await self.harness.recover(None)
            return Step(task, StepOutcome.REFUSED, reason=str(error))
        except Refusal as refusal:
            pictures = tuple(refusal.pictures.items()) if isinstance(refusal, ScreenshotDiffers) else ()
            is_in_doubt = isinstance(refusal, CannotJudge)
            return Step(
                task, StepOutcome.REFUSED, reason=refusal.sentence, is_in_doubt=is_in_doubt, comparison=pictures
            )
        except EngineError as error:
            if isinstance(error, BrowserUnavailable) or isinstance(action, OwnAction):
                raise
            return Step(task, StepOutcome.REFUSED, reason=str(error))
        if outcome.failure:
            return Step(task, StepOutcome.REFUSED, reason=outcome.failure)
        if isinstance(outcome, Done):
            return Step(task, reason=outcome.simulated, unfinished_work=outcome.facts.get("unfinished"))
        return Step(task, result=outcome.reading)

    async def _perform(self, task: Task) -> Outcome:
        harness, settings, action = self.harness, self._plan.settings, task.action
        harness.engine.journal.dialogs.clear()
        harness.site.is_explored = task.source is Source.EXPLORING
        if self._conditions.is_over_blank_page:
            harness.chosen_url = BLANK
            action = Navigate(BLANK) if isinstance(action, Navigate) else action
        if isinstance(action, OwnAction):
            if action.doing:
                self._plan.on_stage(f"{harness.browser.title}: {action.doing}")
            return Value(await action.run(harness, settings, self._settler), None)
        if task.source is Source.EXPLORING:
            harness.evidence.dialog_answer = False
        return await harness.do(action, settings, waits_for_target=task.source is not Source.EXPLORING)

    async def _check_presence(self, task: Task, step: Step) -> None:
        """A reload that a user's action asks for is no fault. One as the extension starts is among its problems."""
        if not any(one.is_exploring for one in (step, *self.steps)):
            if Look.PRESENCE in task.look and await self.harness.is_gone():
                raise _Ended(*_RELOADED)
        elif task.look and await self._has_reloaded():
            if Look.PAST_A_RELOAD not in task.look or await self.harness.is_gone():
                raise _Ended(*_RELOADED)
            await self.harness.close_surface()
            await self.harness.background()
            await self.harness.settler().settle()

    async def _has_reloaded(self) -> bool:
        now = await self.harness.engine.presence()
        return now.state != "running" or now.reloads > self.harness.evidence.presence.reloads

    async def _why_ended(self, error: EngineError) -> _Ended:
        is_exploring = any(step.is_exploring for step in self.steps)
        try:
            if isinstance(error, BrowserUnavailable):
                raise error
            if await (self._has_reloaded() if is_exploring else self._keeps_reloading()):
                return _Ended(*_RELOADED)
            if isinstance(error, NotResponding):
                if await is_spinning(self.harness.engine):
                    return _Ended(StepOutcome.HUNG, str(error))
                raise stalled(error)
            if is_exploring or isinstance(error, SurfaceNotOpen | SurfaceUnreachable):
                return _Ended(StepOutcome.PAGE_LOST, str(error))
            raise error
        except BrowserDied as death:
            return _Ended(StepOutcome.CRASHED, str(death))
        except (Stalled, NotResponding) as stall:
            # A wait that the browser's death cut short looks like a stall.
            outcome = StepOutcome.STALLED if self.harness.engine.alive else StepOutcome.CRASHED
            return _Ended(outcome, str(stalled(stall) if isinstance(stall, NotResponding) else stall))

    async def _keeps_reloading(self) -> bool:
        """A reload breaks whatever step it meets, before there have been enough to call it a loop."""
        reloads = -1
        while not await self.harness.is_gone():
            if self.harness.evidence.presence.reloads == reloads:
                return False
            reloads = self.harness.evidence.presence.reloads
            await asyncio.sleep(_NEXT_RELOAD_SECONDS if reloads else _NEXT_RELOAD_SECONDS / 4)
        return True

    @asynccontextmanager
    async def _limiting_tabs(self, task: Task) -> AsyncIterator[None]:
        """A browser that is opening tabs without end soon answers nothing, so exploring ends it at once."""

        def has_too_many() -> bool:
            return (
                task.source is Source.EXPLORING and self._observer.calls(_OPENS_A_TAB) - self._tabs_closed > _MOST_TABS
            )

        async def interrupt(limit: asyncio.Timeout) -> None:
            while not has_too_many():
                await asyncio.sleep(_TAB_POLL_SECONDS)
            limit.reschedule(0)

        try:
            async with asyncio.timeout(None) as limit:
                watching = asyncio.create_task(interrupt(limit))
                try:
                    yield
                finally:
                    watching.cancel()
        except TimeoutError:
            if not limit.expired():
                raise
        if limit.expired() or has_too_many():
            with suppress(TimeoutError, EngineError):
                await asyncio.wait_for(self.harness.engine.activity(), _TAB_POLL_SECONDS * 10)
            await self.harness.process.stop()
            raise _Ended(StepOutcome.TOO_MANY_TABS, f"The extension opened more than {_MOST_TABS} tabs at once.")
