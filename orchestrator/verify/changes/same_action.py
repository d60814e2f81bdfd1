"""An action that means the same to a user of either version, though its control has moved or its timers differ."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from engines.errors import SurfaceNotOpen
from engines.page_controls import WHOLE_PAGE, PageControl
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.expecting import Expectation
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.harness import Harness
from orchestrator.harness.settle import Settler
from orchestrator.verify.explore.page_moves import target_of
from orchestrator.verify.explore.stepper import length_of
from orchestrator.verify.record.own_actions import OwnAction, StartQuickly
from orchestrator.verify.record.trace import Look, Source, Task, Tasks, Trace, short_timers
from orchestrator.workspace.settings import Settings


@dataclass(frozen=True)
class ControlName:
    """A control as a user knows it. `copy` counts the earlier ones that look the same."""

    kind: str
    label: str
    copy: int


class Targets:
    """The controls that exploring has meant by each selector. One selector may serve in several pages."""

    def __init__(self) -> None:
        self._names: dict[str, dict[ControlName, None]] = {}

    def learn(self, trace: Trace) -> None:
        controls: Sequence[PageControl] = ()
        for step in trace.steps:
            target = getattr(step.action, "target", None)
            for name, control in _named(controls).items() if step.is_exploring and target else ():
                if control.selector == target:
                    self._names.setdefault(control.selector, {})[name] = None
            if step.seen.offers:
                controls = step.seen.offers.page.controls if step.seen.offers.page else ()

    def meant_by(self, task: Task) -> tuple[ControlName, ...]:
        target = getattr(task.action, "target", "") if task.source is Source.EXPLORING else ""
        return tuple(self._names.get(target, ()))


@dataclass(frozen=True)
class SameAction(Action[Outcome]):
    action: Action[Outcome]
    meant: tuple[ControlName, ...] = field(compare=False)
    passes_short_timers: bool
    """One version may save at once, and the other after a pause."""

    @property
    def line(self) -> str:
        return self.action.line

    async def perform(self, harness: Harness, settings: Settings) -> Outcome:
        outcome = await harness.do(await self._aimed(harness), settings, waits_for_target=False)
        if self.passes_short_timers:
            movable = (one for one in harness.engine.journal.timers if one.due_at is not None)
            if due := short_timers(movable):
                await PassTime(max(map(length_of, due))).perform(harness, settings)
        return outcome

    async def _aimed(self, harness: Harness) -> Action[Outcome]:
        """At the control with the same label. With none, the label has changed, and the selector may still hold."""
        action: Any = self.action
        with suppress(SurfaceNotOpen):
            named = _named(await harness.shown(getattr(action, "host", False)).page.controls()) if self.meant else {}
            targets = [target_of(named[name]) for name in self.meant if name in named]
            if targets and action.target not in targets:
                action = replace(action, target=targets[0])
        aimed: Action[Outcome] = action
        return aimed


@dataclass(frozen=True)
class StartOn(StartQuickly):
    """On this page, since each version or recording may suggest another."""

    url: str

    async def run(self, harness: Harness, settings: Settings, settler: Settler) -> None:
        harness.chosen_url = self.url
        await super().run(harness, settings, settler)


def for_either(tasks: Tasks, targets: Targets) -> Tasks:
    def converted(task: Task, following: Task | None) -> Task:
        if isinstance(task.action, OwnAction | PassTime | Expectation):
            return task
        is_waited_for = following is not None and isinstance(following.action, PassTime | Expectation)
        passes = bool(task.look) and not is_waited_for
        look = task.look & ~Look.UNLESS_DUE if passes else task.look
        return replace(task, action=SameAction(task.action, targets.meant_by(task), passes), look=look)

    return tuple(map(converted, tasks, (*tasks[1:], None)))


def as_written(trace: Trace) -> Trace:
    steps = (
        replace(step, task=replace(step.task, action=step.action.action))
        if isinstance(step.action, SameAction)
        else step
        for step in trace.steps
    )
    return replace(trace, steps=tuple(steps))


def _named(controls: Sequence[PageControl]) -> dict[ControlName, PageControl]:
    named: dict[ControlName, PageControl] = {}
    for control in (one for one in controls if one.label and one.selector != WHOLE_PAGE):
        name = ControlName(control.kind, control.label, 0)
        while name in named:
            name = replace(name, copy=name.copy + 1)
        named[name] = control
    return named
