"""Steps that use the background, done again with a stop before each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.interacting import Click, Press, Type
from orchestrator.harness.actions.lifecycle import Suspend
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.actions.showing import Navigate, Open, UseTabs
from orchestrator.harness.actions.triggers import (
    ChangeData,
    ChooseMenuItem,
    EnterInAddressBar,
    FireAlarm,
    FireCommand,
    PressButton,
)
from orchestrator.verify.checks.saving.views import changing, clicked_in, plain_value, views_in
from orchestrator.verify.explore.page_moves import undoes
from orchestrator.verify.record.observer import MESSAGES
from orchestrator.verify.record.offers import PageControls
from orchestrator.verify.record.trace import Actions, Look, Step, Tasks, Trace, exploring_tasks

IDLE = PassTime(30)
"""A browser stops the background only after this long, so its shorter timers have run."""

_BEFORE_ANY_USE = PassTime(0)
_EVENTS = (PressButton, FireCommand, ChooseMenuItem, FireAlarm, EnterInAddressBar, ChangeData)
_SHOWS_STATE = re.compile(r"\.storage\..*\.(set|remove|clear)$|\.(setBadgeText|sendMessage|executeScript)$")
_MOST_USES, _MOST_OF_A_KIND, _MOST_SETTINGS, _MOST_FIELDS = 6, 3, 6, 3


def experiments(explored: Sequence[Trace]) -> Iterator[Tasks]:
    """Each use once, and again after a stop. Then with other settings, which a waking background must load."""
    uses = _chosen([use for trace in explored for use in _uses_in(trace)])
    if not uses or explored[0].background not in ("ready", "stopped"):
        return
    targets = {getattr(action, "target", None) for use in uses for action in use}
    changes, room = list[Actions](), _MOST_SETTINGS
    for view in views_in(explored):
        controls = [one for one in view.settings if one.selector not in targets][:room]
        changes, room = [*changes, changing(view, controls, plain_value)], room - len(controls)
    settings = tuple(action for actions in changes for action in actions)
    # A page that is only opened comes first after a stop, to show what is left before anything adds to it.
    again = sorted(uses, key=lambda use: not isinstance(use[-1], Open))
    stopped = tuple(action for use in again for action in (IDLE, Suspend(), *use))
    first = tuple(next(same) for _, same in groupby(action for use in uses for action in use))
    tasks = exploring_tasks((_BEFORE_ANY_USE, *first, *stopped, *((*settings, *stopped) if settings else ())))
    yield tuple(replace(task, look=Look.FORM) if isinstance(task.action, Open) else task for task in tasks)


def shorter_lists(tasks: Tasks) -> tuple[Tasks, ...]:
    """For the tasks up to a difference: the last use twice with a stop between, and then ever more before that."""
    stops = [at - 1 for at, task in enumerate(tasks) if task.action == Suspend()]
    earlier, last = tasks[: stops[-1]], tasks[stops[-1] :]
    unstopped = tuple(task for task in earlier if task.action not in (IDLE, Suspend()))
    if any(tasks[at : at + len(last)] == last for at in stops[:-1]):
        # The same use made no difference before the settings were changed.
        return (*unstopped, *last), tasks
    # Only a page that shows what others have done is opened and no more.
    twice = [] if isinstance(last[-1].action, Open) and len(earlier) > 2 else [(tasks[0], *last[2:], *last)]
    return tuple(dict.fromkeys([*twice, (*tasks[: stops[0]], *last), (*unstopped, *last), tasks]))


def _chosen(uses: Sequence[Actions]) -> list[Actions]:
    """The kinds of use take turns, each over one site. Pages come last, since they show what the events have done."""
    by_last: dict[Action[Outcome], Actions] = {}
    for use in uses:
        by_last.setdefault(use[-1], use)
    ranks: dict[Actions, int] = {}
    for last, use in by_last.items():
        rank = sum(type(other[-1]) is type(last) for other in ranks)
        if rank < (1 if isinstance(last, Navigate) else _MOST_OF_A_KIND):
            ranks[use] = rank
    few = sorted(ranks, key=ranks.__getitem__)[:_MOST_USES]
    return sorted(few, key=lambda use: any(isinstance(action, Open) for action in use))


def _uses_in(trace: Trace) -> Iterator[Actions]:
    """The actions that reached the background, each with those that show its page and fill its fields."""
    events = {event for step in trace.steps if step.seen.offers for event in step.seen.offers.events}
    watches_pages = any(event.startswith(("tabs.onUpdated", "webNavigation.", "webRequest.")) for event in events)
    watches_tabs = any(event.startswith(("tabs.onCreated", "tabs.onActivated")) for event in events)
    page: PageControls | None = None
    typed: dict[str, Type] = {}
    has_port = False
    if any(map(_has_messaged, trace.steps[: trace.exploring_starts_at])):
        yield (Navigate(),)
    for step in (one for one in trace.steps if one.is_exploring and one.is_done):
        action, way = step.action, step.task.way_there
        if isinstance(action, Open | Navigate):
            typed, has_port = {}, "chrome.runtime.connect" in step.seen.calls
        if isinstance(action, _EVENTS) and getattr(action, "how", "add") == "add":
            if step.seen.timers or any(map(_SHOWS_STATE.search, step.seen.calls)):
                yield (*(one for one in way if isinstance(one, Navigate)), action)
        elif isinstance(action, UseTabs):
            yield from [(action, UseTabs("close"))] if watches_tabs and action.what == "new" else ()
        elif isinstance(action, Open | Navigate):
            if _has_messaged(step) or (watches_pages and isinstance(action, Navigate)):
                yield (*way, action)
        elif isinstance(action, Click | Press | Type) and (has_port or _has_messaged(step)):
            clicked = clicked_in(page, step)
            fields = () if isinstance(action, Type) else list(typed.values())[-_MOST_FIELDS:]
            if not (clicked and undoes(clicked)) and not any(isinstance(one, UseTabs) for one in way):
                yield (*(way or (Navigate(),)), *fields, action)
        if isinstance(action, Type) and action.text:
            typed[action.target] = action
        page = step.seen.offers.page if step.seen.offers else page


def _has_messaged(step: Step) -> bool:
    return any(map(MESSAGES.search, step.seen.calls))
