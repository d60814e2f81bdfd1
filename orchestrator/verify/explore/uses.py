"""What exploring's steps have shown a user can do, in a form that a check can repeat on a new installation."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from engines.page_controls import PageControl
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.interacting import Type
from orchestrator.harness.actions.lifecycle import Restart, Suspend
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.actions.showing import Navigate, Open, UseTabs
from orchestrator.verify.explore.finder import own_tab
from orchestrator.verify.explore.page_moves import is_field
from orchestrator.verify.record.offers import PageControls
from orchestrator.verify.record.trace import SHORT_SECONDS, Actions, Observation, Source, Task, Tasks, Trace

_DEEPEST = 2
_MOST_FIELDS_FILLED = 4


@dataclass(frozen=True, eq=False)
class Use:
    """One action of exploring's, with the short wait that followed it."""

    actions: Actions
    way_there: Actions
    before: Observation
    after: Observation
    calls: frozenset[str]
    earlier: "Use | None" = None

    @property
    def action(self) -> Action[Outcome]:
        return self.actions[0]

    @property
    def page(self) -> PageControls | None:
        """The one that it was done on."""
        return self.before.offers.page if self.before.offers else None

    @property
    def page_after(self) -> PageControls | None:
        return self.after.offers.page if self.after.offers else None

    @cached_property
    def control(self) -> PageControl | None:
        target = getattr(self.action, "target", None)
        return _control_at(self.page, target) if target else None

    @property
    def opened_tabs(self) -> list[UseTabs]:
        """Those of the extension's own pages."""
        tabs_before, tabs = (seen.offers.tabs if seen.offers else () for seen in (self.before, self.after))
        return list(filter(None, (own_tab(url) for url in tabs if url not in tabs_before)))

    @property
    def may_be_a_fixtures_own(self) -> bool:
        """Some of our pages have controls of their own, which exploring uses too."""
        is_on_a_web_page = bool(self.control and self.page and not self.page.is_own)
        return is_on_a_web_page and not self.calls and any(isinstance(one, Navigate) for one in self.way_there)

    def has_called(self, pattern: str) -> bool:
        return any(re.search(pattern, call) for call in self.calls)

    @property
    def filling(self) -> Actions:
        """Gives the first of its page's fields the values that they had."""
        fields = [one for one in self.page.usable.values() if is_field(one)] if self.page and self.control else []
        fields = [one for one in fields if self.control and one.in_form >= self.control.in_form]
        typed = {(one.action.target, one.action.text) for one in self.since_entry() if isinstance(one.action, Type)}
        filled = [Type(one.selector, one.value) for one in fields if one.value and (one.selector, one.value) in typed]
        return tuple(filled[:_MOST_FIELDS_FILLED])

    def since_entry(self) -> Iterator["Use"]:
        """The earlier uses of the same page, the latest first, and at last the one that showed that page."""
        use = self.earlier
        while use:
            yield use
            is_entry = isinstance(use.action, Open | Navigate | UseTabs)
            use = None if is_entry else use.earlier

    def revealing(self, depth: int = _DEEPEST) -> Actions:
        """What brought its control into view, on a page that opens without it."""
        target = getattr(self.action, "target", None)
        cause = next((one for one in self.since_entry() if not _control_at(one.page, target)), None)
        if not (self.control and cause and depth) or isinstance(cause.action, Open | Navigate | UseTabs):
            return ()
        return (*cause.revealing(depth - 1), *(cause.filling if cause.calls else ()), *cause.actions)

    @property
    def whole_way(self) -> Actions:
        return self.way_there or (Navigate(),)


def _control_at(page: PageControls | None, target: str | None) -> PageControl | None:
    return next((one for one in page.usable.values() if one.selector == target), None) if page else None


def uses_in(traces: Iterable[Trace]) -> list[Use]:
    """Without those on a page that needs more than being opened directly."""
    return [use for trace in traces for use in _uses_in(trace) if not use.may_be_a_fixtures_own]


def _uses_in(trace: Trace) -> Iterator[Use]:
    uses: list[Use] = []
    seen, is_left_out = Observation(), False
    for step in (step for step in trace.steps if step.is_exploring and step.is_done):
        action, before, seen = step.action, seen, step.seen if step.seen.offers else seen
        if isinstance(action, Open | Navigate | UseTabs):
            page = step.seen.opened_directly
            is_left_out = bool(page and (page.reads_its_address or not page.is_named))
        if is_left_out or isinstance(action, Suspend | Restart):
            continue
        if not isinstance(action, PassTime):
            way = tuple(one for one in step.task.way_there if not isinstance(action, Navigate))
            uses.append(Use((action,), way, before, seen, step.seen.calls, uses[-1] if uses else None))
        elif uses and len(uses[-1].actions) == 1 and 0 < action.seconds <= SHORT_SECONDS:
            last = uses[-1]
            uses[-1] = replace(last, actions=(last.action, action), after=seen, calls=last.calls | step.seen.calls)
    return iter(uses)


def openings(uses: Sequence[Use]) -> list[Actions]:
    """For each of the extension's pages that was opened."""
    found: dict[Open, Actions] = {}
    for use in uses:
        if isinstance(use.action, Open) and use.action.surface != "devtools":
            found.setdefault(use.action, use.actions)
    return list(found.values())


def tasks_at(way: Actions, actions: Actions) -> Tasks:
    """Goes that way, and does the actions there."""
    there = (Task(action, Source.EXPLORING, way_there=way) for action in actions)
    return (*(Task(action, Source.EXPLORING, way_there=way[:at]) for at, action in enumerate(way)), *there)
