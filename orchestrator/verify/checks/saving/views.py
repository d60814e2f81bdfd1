"""The views of an extension's pages that exploring has met, and the actions that change their settings."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter

from engines.base import file_of, is_own_address
from engines.page_controls import PageControl
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.interacting import Click, Press, Type
from orchestrator.harness.actions.showing import Navigate, Open
from orchestrator.verify.checks.saving.controls import (
    TEXT_KINDS,
    is_add_button,
    is_button,
    is_radio,
    is_save_button,
    may_be_a_setting,
    other_value,
)
from orchestrator.verify.explore.page_moves import undoes
from orchestrator.verify.record.observer import WRITES
from orchestrator.verify.record.offers import PageControls
from orchestrator.verify.record.trace import Actions, Step, Task, Trace

WAIT = PassTime(3)
"""Longer than a page waits before it saves."""
TAB = Press(("Tab",))

_MOST_CLICKS = 3
_PLAIN_PAGE = re.compile(r"[\w./-]+\.html")
_SHOWS_OPTIONS = re.compile(r"show (advanced|more|all|full)\b", re.I)


@dataclass(frozen=True)
class View:
    """What a page shows once it is opened, or after a click on one of its tabs. `way` leads to it."""

    page: str
    way: Actions
    controls: tuple[PageControl, ...]
    """Those that no earlier view of the page has."""
    saves: tuple[PageControl, ...] = ()
    """The page's Save buttons, one of which may be disabled until something has changed."""
    closes_on_saving: bool = False
    has_timers: bool = False

    @property
    def settings(self) -> list[PageControl]:
        """One of each group of radio buttons. Those come last that may disable others, or fail a form's validation."""
        usable = [one for one in self.controls if may_be_a_setting(one) and not (is_radio(one) and one.checked)]
        once = {("radio", one.name) if is_radio(one) else one.path: one for one in usable}.values()
        main_switch = next((one for one in once if one.checked), None)
        return sorted(once, key=lambda one: (one is main_switch, one.kind in TEXT_KINDS, one.checked is not False))

    def save_button_for(self, control: PageControl) -> PageControl | None:
        after = self.controls[self.controls.index(control) :]
        return next(filter(is_save_button, (*after, *reversed(self.controls), *self.saves)), None)


def views_in(traces: Sequence[Trace], *, with_new_rows: bool = False) -> list[View]:
    """Those over the first site that has any, since a popup may keep settings for each site.

    `with_new_rows`: also the empty row that an Add button brings, which is another at each opening.
    """
    views: dict[tuple[str, Actions], list[PageControl]] = {}
    ways: dict[tuple[str, Hashable], Actions] = {}
    saves: dict[str, dict[str, PageControl]] = {}
    closing: set[str] = set()
    for trace in traces:
        way: Actions = ()
        page: PageControls | None = None
        for step in (one for one in trace.steps if one.is_exploring and one.is_done):
            clicked = clicked_in(page, step)
            if isinstance(step.action, Open):
                way = (*step.task.way_there, step.action)
            elif (
                page
                and clicked
                and _only_shows(clicked, step, with_new_rows)
                and (before := ways.get(page.key_of(clicked)))
            ):
                way = (*before, step.action) if len(before) <= _MOST_CLICKS else ()
            elif not isinstance(step.action, PassTime):
                way = ()
            if not step.seen.offers:
                continue
            now = step.seen.offers.page
            if not way and now and now.is_own and not (page and page.name == now.name):
                way = _way_to_a_tab(step)
            if page and clicked and is_save_button(clicked) and not step.seen.offers.page:
                closing.add(page.name)
            if not ((page := step.seen.offers.page) and page.is_own):
                continue
            saves.setdefault(page.name, {}).update({one.path: one for one in page.controls if is_save_button(one)})
            for control in page.usable.values() if way else ():
                if ways.setdefault(page.key_of(control), way) is way:
                    known = views.setdefault((page.name, way), [])
                    known += [] if any(one.path == control.path for one in known) else [control]
    has_timers = any(has_pending_timer(step) for trace in traces for step in trace.steps if step.seen.surface)
    found = [
        View(name, way, tuple(controls), tuple(saves[name].values()), name in closing, has_timers)
        for (name, way), controls in views.items()
    ]
    site = next((_site_of(view) for view in sorted(found, key=lambda one: bool(_site_of(one))) if view.settings), ())
    return [
        replace(view, way=(*site, *view.way[len(_site_of(view)) :])) for view in found if _site_of(view) in ((), site)
    ]


def _way_to_a_tab(step: Step) -> Actions:
    """For a page that the extension has opened. With nothing in its address, it is the same when we open it."""
    url = step.seen.host_url
    is_plain = is_own_address(url) and _PLAIN_PAGE.fullmatch(url.split("/", 3)[-1])
    return (Open(file_of(url)),) if is_plain and not step.seen.surface else ()


def by_variety(views: Iterable[View]) -> list[tuple[View, PageControl]]:
    """All their settings. One of each kind in each view comes before the second of any."""
    counts: Counter[Hashable] = Counter()

    def rank(view: View, control: PageControl) -> int:
        kind = view.way, control.kind, control.checked
        counts[kind] += 1
        return counts[kind]

    ranked = [(rank(view, control), view, control) for view in views for control in view.settings]
    return [(view, control) for _, view, control in sorted(ranked, key=itemgetter(0))]


def by_view(views: Iterable[View], chosen: Collection[tuple[View, PageControl]]) -> dict[View, list[PageControl]]:
    """In the order of `views` and of their settings."""
    own = {view: [one for one in view.settings if (view, one) in chosen] for view in views}
    return {view: controls for view, controls in own.items() if controls}


def clicked_in(page: PageControls | None, step: Step) -> PageControl | None:
    target = step.action.target if isinstance(step.action, Click) else None
    return next((one for one in page.controls if one.selector == target), None) if page and target else None


def has_pending_timer(step: Step, seconds: float = WAIT.seconds) -> bool:
    return any(one.age is None and (one.due_in or 0) <= seconds for one in step.seen.timers)


def has_written(step: Step) -> bool:
    return any(re.search(WRITES, call) for call in step.seen.calls)


def changing(view: View, controls: Iterable[PageControl], value_for: Callable[[PageControl], str | None]) -> Actions:
    """From opening the view. Each change is saved by itself, so that what it stores can be told."""
    changes = [(one, actions) for one in controls if (actions := tuple(_change(one, value_for)))]
    if not changes:
        return ()
    wait = (WAIT,) * view.has_timers
    # A page may hide its form for a moment as it saves.
    again = (*view.way, *wait) if view.closes_on_saving else wait

    def saving(control: PageControl) -> Actions:
        button = view.save_button_for(control)
        return (Click(button.selector, accept=True), *again) if button else wait

    # The first Save writes every default, which would hide what the first change adds.
    first = saving(changes[0][0]) if view.saves else ()
    each = (action for control, change in changes for action in (*change, *saving(control)))
    return (*view.way, *wait, *first, *each)


def plain_task(step: Step) -> Task:
    """A change accepts whatever is asked, such as a permission. Its line need not say so where nothing was."""
    if isinstance(step.action, Click) and not step.seen.has_opened_dialog:
        return replace(step.task, action=replace(step.action, accept=False))
    return step.task


def plain_value(field: PageControl) -> str | None:
    return other_value(field, is_awkward=False)


def _change(control: PageControl, value_for: Callable[[PageControl], str | None]) -> Iterator[Click | Type | Press]:
    if control.checked is not None:
        yield Click(control.selector, accept=True)
    elif (value := value_for(control)) is not None:
        yield Type(control.selector, value)
        if control.kind in (*TEXT_KINDS, "number"):
            takes_enter = control.tag == "input" and any(event.startswith("key") for event in control.events)
            yield Press(("Enter Tab",)) if takes_enter else TAB


def _only_shows(control: PageControl, step: Step, with_new_rows: bool) -> bool:
    changes = undoes(control) or (is_add_button(control) and not with_new_rows) or is_save_button(control)
    # A page may remember its tab, or that its further options are on show.
    is_for_showing = control.role == "tab" or _SHOWS_OPTIONS.match(control.label)
    return is_button(control) and not changes and bool(is_for_showing or not has_written(step))


def _site_of(view: View) -> Actions:
    return view.way[:1] if isinstance(view.way[0], Navigate) else ()
