"""The experiments of `repeated-effect`: what to do several times, chosen by what exploring has shown."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice

from engines.page_controls import WHOLE_PAGE
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.interacting import Click, Evaluate, Press
from orchestrator.harness.actions.lifecycle import Suspend
from orchestrator.harness.actions.showing import Navigate, Open
from orchestrator.harness.actions.triggers import ChooseMenuItem, FireAlarm, FireCommand, PressButton
from orchestrator.verify.checks.support.ways import ESCAPE, leading_to, way_to
from orchestrator.verify.record.measuring import Linger
from orchestrator.verify.record.trace import Actions, Step, Task, Tasks, Trace, exploring_tasks

Presses = Click | Press | PressButton | FireCommand | ChooseMenuItem | FireAlarm
BACK = Evaluate("history.back()", host=True)
WAKE = Evaluate("0", realm="background")
# Long enough for a passing notice to go.
LONG_WAIT = PassTime(30)

# We know no link of the user's page. A page that changes its address changes its content too.
_FORWARD = Evaluate("history.pushState(null, '', '?page=2'); document.body.append(new Comment())", host=True)
_MOST_PRESSED = 3
# By the tabs that one press has opened. Too many tabs would end the run.
_PRESSES = {0: 5, 1: 4, 2: 3, 3: 3, 4: 3}
_ADDS_AT_A_START = re.compile(r"(tabs|windows|[mM]enus)\.create$|\.executeScript$")
_REACHES_OUT = re.compile(r"\.executeScript$|tabs\.sendMessage$|\.connect$|[mM]enus\.create$")


def experiments(explored: Sequence[Trace]) -> Iterator[Tasks]:
    pressed = islice(dict.fromkeys(actions for trace in explored for actions in _presses(trace)), _MOST_PRESSED)
    for actions in (*pressed, *_navigations(explored), *_openings(explored), *_starts(explored)):
        # The first step only gives the counts from which the next one starts.
        yield (Task(Linger()), *exploring_tasks(actions))


def _navigations(explored: Sequence[Trace]) -> Iterator[Actions]:
    start = explored[0].steps[0].seen
    visited = (
        step for trace in explored for step in trace.steps if not step.is_exploring or isinstance(step.action, Navigate)
    )
    is_injected = any(call.endswith(".executeScript") for step in visited for call in step.seen.calls)
    if start.host_signs.may_follow_navigation and (is_injected or (start.visits and start.visits.scripts_run)):
        if start.host_signs.users_fields is not None:
            yield (LONG_WAIT, *(_FORWARD, PassTime(2), BACK, LONG_WAIT) * 2)
        yield (Navigate("app"), LONG_WAIT, *(Click("text=Sent"), PassTime(2), BACK, LONG_WAIT) * 2)


def _openings(explored: Sequence[Trace]) -> Iterator[Actions]:
    for step in (step for trace in explored for step in trace.steps if step.action == Open("popup")):
        calls = step.seen.calls
        if any(map(_REACHES_OUT.search, calls)) or ("chrome.runtime.sendMessage" in calls and _adds_a_listener(step)):
            yield (*step.task.way_there, *(step.action, LONG_WAIT) * 3)
            return


def _starts(explored: Sequence[Trace]) -> Iterator[Actions]:
    """What a background does only when it is installed does not come after exploring has stopped it."""

    def adds(step: Step) -> bool:
        return any(map(_ADDS_AT_A_START.search, step.seen.calls))

    woken = [
        after
        for trace in explored
        for before, after in zip(trace.steps, trace.steps[1:], strict=False)
        if before.action == Suspend()
    ]
    if adds(explored[0].steps[0]) and (not woken or any(map(adds, woken))):
        yield (Suspend(), WAKE, PassTime(2)) * 3


def _presses(trace: Trace) -> Iterator[Actions]:
    """Each press that seems to add a listener or an element every time, with the button that got the listener."""
    signs, copies = Counter[Hashable](), dict[Hashable, int]()
    tried, pressed_at, text = set[Hashable](), None, Counter[str]()
    for index, step in enumerate(trace.steps):
        if not isinstance(step.action, PassTime):
            pressed_at = index if isinstance(step.action, Presses) and step.is_done and step.is_exploring else None
            # Exploring ends each shortcut with Escape, and observes in full only then.
            pressed_at = (
                index - 1 if step.action == ESCAPE and isinstance(trace.steps[index - 1].action, Press) else pressed_at
            )
        page = step.seen.offers.page if step.seen.offers else None
        now = {page.key_of(one): one for one in page.controls} if page else {}
        grown = [one for key, one in now.items() if one.listener_copies > max(copies.get(key, one.listener_copies), 1)]
        copies |= {key: one.listener_copies for key, one in now.items()}
        shown = step.seen.effects.get("surfaces", {}).get("content")
        lines = Counter(shown["text"].split("\n")) if shown else text
        has_doubled, text = any(lines[line] > 1 for line in lines - text), lines
        if pressed_at is None or (press := trace.steps[pressed_at].action) in tried:
            continue
        signs[press] += _adds_a_listener(step) or any(call.endswith(".executeScript") for call in step.seen.calls)
        if grown or has_doubled or signs[press] > 1:
            tried.add(press)
            buttons = (
                Click(one.selector) for one in grown if one.selector not in ("", WHOLE_PAGE) and "click" in one.events
            )
            cycle = tuple(dict.fromkeys([press, *islice(buttons, 1)]))
            has_timers = any(one.seen.timers for one in trace.steps[pressed_at : index + 1])
            way = way_to(trace.steps, pressed_at) if isinstance(press, Click) else leading_to(trace, pressed_at)
            before = (one for one in way if one not in cycle and not isinstance(one, PassTime | Suspend))
            if times := _PRESSES.get(_tabs_opened(trace.steps[: index + 1], pressed_at)):
                yield (*before, *(*cycle, *[PassTime(1)] * has_timers) * times, *[LONG_WAIT] * has_timers)


def _tabs_opened(steps: Sequence[Step], since: int) -> int:
    before, after = ([len(one.seen.offers.tabs) for one in some if one.seen.offers] for some in (steps[:since], steps))
    return max(after[-1] - before[-1], 0) if before else 0


def _adds_a_listener(step: Step) -> bool:
    return any(call.endswith(".addListener") for call in step.seen.calls)
