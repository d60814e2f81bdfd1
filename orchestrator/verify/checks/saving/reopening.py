"""Steps that change settings, and then open their pages again."""

from collections.abc import Iterable, Iterator, Sequence

from engines.page_controls import PageControl
from orchestrator.harness.actions.lifecycle import Restart
from orchestrator.verify.checks.saving.controls import falsy_value, is_radio
from orchestrator.verify.checks.saving.views import (
    WAIT,
    View,
    by_variety,
    by_view,
    changing,
    has_written,
    plain_value,
    views_in,
)
from orchestrator.verify.record.observer import MESSAGES
from orchestrator.verify.record.trace import Actions, Tasks, Trace, exploring_tasks

_SETTINGS_AT_ONCE, _MOST_SETTINGS = 8, 48

Chosen = dict[View, list[PageControl]]


def experiments(explored: Sequence[Trace]) -> Iterator[Tasks]:
    """Several pages share one, since a save in one may wipe another's. A long one would leave other checks no time."""
    views = views_in(explored)
    groups, restarts = list(_groups(views)), _may_matter_to_restart(explored, views)
    for number, chosen in enumerate(groups):
        changes = {view: actions for view, own in chosen.items() if (actions := changing(view, own, plain_value))}
        if not changes:
            continue
        changed, reading = _joined(changes.values()), _reopening(changes)
        restarting = (Restart(), *reading) if restarts and not number else ()
        falsy = _to_falsy_values(chosen, next(reversed(changes)))
        if len(groups) == 1 or not restarting:
            yield exploring_tasks((*changed, *reading, *restarting, *falsy))
        else:
            yield exploring_tasks((*changed, *reading, *falsy))
            yield exploring_tasks((*changed, *reading, *restarting))


def _groups(views: Sequence[View]) -> Iterator[Chosen]:
    ranked = by_variety(views)[:_MOST_SETTINGS]
    for start in range(0, len(ranked), _SETTINGS_AT_ONCE):
        yield by_view(views, ranked[start : start + _SETTINGS_AT_ONCE])


def _to_falsy_values(chosen: Chosen, on_show: View) -> Actions:
    """Switching the boxes back also enables what they had disabled."""
    changes = {}
    for view in sorted(chosen, key=lambda one: one != on_show):
        if actions := changing(view, (one for one in reversed(chosen[view]) if not is_radio(one)), falsy_value):
            changes[view] = actions[len(view.way) :] if view == on_show else actions
    return (*_joined(changes.values()), *_reopening(changes))


def _reopening(views: Iterable[View]) -> Actions:
    return _joined((*view.way, WAIT) for view in views)


def _joined(parts: Iterable[Actions]) -> Actions:
    return tuple(action for actions in parts for action in actions)


def _may_matter_to_restart(explored: Sequence[Trace], views: Sequence[View]) -> bool:
    """A restart costs a launch, so it needs a sign that something is not kept on disk, or is written at start-up."""
    steps = [step for trace in explored for step in trace.steps]
    events = {event for step in steps if step.seen.offers for event in step.seen.offers.events}
    restarts = [step for step in steps if isinstance(step.action, Restart)]
    if any(map(has_written, restarts)) or ("runtime.onStartup" in events and not restarts):
        return True
    if has_written(steps[0]) and "runtime.onInstalled" not in events:
        return True
    settings = {one.selector for view in views for one in view.settings + list(view.saves)}
    return any(
        "chrome.storage.session.set" in step.seen.calls
        or (any(map(MESSAGES.search, step.seen.calls)) and not has_written(step))
        for step in steps
        if getattr(step.action, "target", None) in settings
    ) or any("chrome.storage.session.get" in step.seen.calls for step in steps if step.seen.surface)
