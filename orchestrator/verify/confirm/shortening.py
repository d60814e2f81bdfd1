"""Shorter lists of steps that may bring a finding about."""

import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.interacting import Type
from orchestrator.harness.actions.lifecycle import Suspend
from orchestrator.harness.actions.showing import AddRoute, Navigate, Open
from orchestrator.verify.checks.support.ways import is_wait, way_to
from orchestrator.verify.record.observer import WRITES
from orchestrator.verify.record.trace import Actions, Source, Step, Task, Tasks

_LONGEST_GUESS = 12


def guesses(steps: Sequence[Step]) -> Iterator[Actions]:
    """The last step, alone and with what brought its control on show. Then the last 2, 4 … steps, those with the
    steps that stored something, and at last all.
    """
    steps = [step for step in steps if step.is_done or step is steps[-1]]
    entries = [index for index, step in enumerate(steps) if isinstance(step.action, Navigate | Open)]
    on_this_page = len(steps) - (entries[-1] if entries else 0)
    if routes := [index for index, step in enumerate(steps) if isinstance(step.action, AddRoute)]:
        # An experiment's steps have no way there. The page may have been shown before its route was added.
        shown = [index for index in entries if index <= routes[-1] + 1]
        yield tuple(step.action for step in steps[min([routes[-1], *shown[-1:]]) :])
        yield tuple(step.action for step in steps)
        return
    # Waiting brings nothing by itself.
    fewest = 2 if steps and isinstance(steps[-1].action, PassTime) else 1
    yield _last(steps, fewest)
    if used := [at for at, step in enumerate(steps) if not is_wait(step)]:
        yield (*way_to(steps, used[-1]), *(step.action for step in steps[used[-1] :]))
    for length in sorted({2, 4, min(on_this_page, _LONGEST_GUESS), on_this_page}):
        yield _last(steps, max(length, fewest))
    last, earlier = _last(steps, min(on_this_page, 4)), steps[: -min(on_this_page, 4) or None]
    has_stopped = any(isinstance(step.action, Suspend) for step in steps)
    if has_stopped:
        yield (Suspend(), *last)
    yield (*storing_actions(earlier), *last)
    if has_stopped:
        yield (*storing_actions(earlier), Suspend(), *last)
    yield tuple(step.action for step in steps)


def _last(steps: Sequence[Step], count: int) -> Actions:
    rest = steps[-count:]
    return (*rest[0].task.way_there, *(step.action for step in rest)) if rest else ()


def storing_actions(steps: Sequence[Step]) -> Actions:
    """Those that stored something, each with the way to its page and the fields that were filled before it."""
    kept: Actions = ()
    pending: Actions = ()
    here, stored, before = None, None, None
    for step in (step for step in steps if step.is_done):
        if step.task.way_there != here:
            here = pending = step.task.way_there
        has_changed = None not in (stored, step.seen.storage) and step.seen.storage != stored
        if has_changed or any(re.search(WRITES, call) for call in step.seen.calls):
            # What a timer stores, the step before the wait has caused.
            is_delayed = isinstance(step.action, PassTime) and before and before not in (*kept[-1:], *pending)
            kept, pending = (*kept, *pending, *([before] if is_delayed and before else []), step.action), ()
        elif isinstance(step.action, Type):
            pending = (*pending, step.action)
        stored, before = step.seen.storage or stored, step.action
    return kept


async def shorter_lists(tasks: Tasks, still_brings: Callable[[Tasks], Awaitable[bool]]) -> None:
    """Asks about ever shorter lists, and goes on from each that still brings the finding."""
    if (once := _without_repeat(tasks)) != tasks and await still_brings(once):
        tasks = once
    size = max(len(_droppable(tasks)) // 2, 1)
    while size:
        start = 0
        while dropped := _droppable(tasks)[start : start + size]:
            shorter = tuple(task for index, task in enumerate(tasks) if index not in dropped)
            if await still_brings(shorter):
                tasks = shorter
            else:
                start += size
        size //= 2


def _droppable(tasks: Tasks) -> list[int]:
    """The last step is what showed the finding."""
    return [index for index, task in enumerate(tasks[:-1]) if task.source is Source.EXPLORING]


def _without_repeat(tasks: Tasks) -> Tasks:
    """A second press may have added the row that a later step uses, where the first row would do."""

    def in_first_row(task: Task) -> Task:
        action: Any = task.action
        if not (task.source is Source.EXPLORING and getattr(action, "target", None)):
            return task
        return replace(task, action=replace(action, target=re.sub(r"\(\d+\)(?!.*\(\d+\))", "(1)", action.target)))

    repeat = next((at for at in _droppable(tasks) if at and tasks[at] == tasks[at - 1]), None)
    return (*tasks[:repeat], *map(in_first_row, tasks[repeat + 1 :])) if repeat else tasks
