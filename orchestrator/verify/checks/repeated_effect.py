"""What piles up: the effect of one press grows, or the same state holds more each time that it is reached.

A button that adds one row or opens one tab at each press is healthy, and so is a list that is drawn anew as it grows.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from engines.events import BACKGROUND, GUEST
from engines.page_looks import Copies
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.expecting_effects import ExpectAtMost
from orchestrator.harness.actions.expecting_elements import ExpectCount
from orchestrator.harness.actions.interacting import Click
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.actions.showing import Open
from orchestrator.harness.amounts import LISTENERS, MENU_ITEMS, REQUESTS, TABS
from orchestrator.notes import Note
from orchestrator.verify.checks.check import Check, Finding, Level, Probe, Runs
from orchestrator.verify.checks.support.repetitions import BACK, WAKE, Presses, experiments
from orchestrator.verify.checks.support.ways import tasks_up_to
from orchestrator.verify.checks.support.without_extension import without_extension
from orchestrator.verify.record.own_actions import LastWait
from orchestrator.verify.record.tally import Tally
from orchestrator.verify.record.trace import Look, Trace

NAME = "repeated-effect"
_FEWEST_TIMES = 3
_CREATES = re.compile(r"\.(tabs|windows|notifications|bookmarks|contextMenus)\.create$|\.downloads\.download$")
# More tabs are a reason for more of these.
_ACTS = re.compile(
    rf"^{REQUESTS}$|\.storage\.\w+\.set$|\.(sendMessage|executeScript|insertCSS)$|\.tabs\.(update|reload)$"
)
_ADD_ONCE = "Add the listener once, outside the code that runs each time, or remove it when it has served."
_LOOK_FIRST = "Look for the one that is already there before adding another."
_ON_INSTALL = "The browser starts the background again and again. Do this in runtime.onInstalled, or look first."


@dataclass(frozen=True)
class _Time:
    """One time that an action was done: the counts before it, and after the waits that follow it."""

    before: Tally
    after: Tally
    length: int
    has_surface: bool


@dataclass(frozen=True)
class _Pile:
    what: Hashable
    message: str
    advice: str
    last_line: Action[Outcome]


def probes(trace: Trace) -> Iterator[Probe]:
    """The user's page may add elements and listeners of its own as it navigates. Ours adds none."""
    if trace.steps[0].seen.host_signs.users_fields is not None and any(
        action == BACK for action, _, _ in _piles(trace)
    ):
        yield without_extension(trace)


def findings(runs: Runs) -> Iterator[Finding]:
    for browser, traces in runs.traces.items():
        without = (one for probe in probes(traces[0]) for one in runs.probed[browser, probe])
        pages_own = {pile.what for trace in without for _, _, pile in _piles(trace)}
        first, *others = ([one for one in _piles(trace) if one[2].what not in pages_own] for trace in traces)
        reported = set[Hashable]()
        for action, length, pile in first:
            if action not in reported and all(any(one.what == pile.what for _, _, one in other) for other in others):
                reported.add(action)
                note = Note(pile.message, "hands", explanation=pile.advice, kind=NAME)
                yield Finding(
                    note,
                    (traces[0],),
                    length,
                    frozenset([pile.what]),
                    runs_needed=2,
                    last_line=pile.last_line,
                    guesses=(tasks_up_to(traces[0], length),),
                )


def _piles(trace: Trace) -> Iterator[tuple[Action[Outcome], int, _Pile]]:
    done = list(_times_in(trace))
    for action in dict.fromkeys(action for action, _ in done):
        places = [at for at, (one, _) in enumerate(done) if one == action]
        times = [done[at][1] for at in places]
        afters, last = [one.after for one in times], times[-1]
        piles: list[Iterable[_Pile]] = []
        if action == BACK and places[0]:
            states, cause = [done[places[0] - 1][1].before, *afters], "Navigating within the page and back"
            if len({state.host_url for state in states}) == 1:
                piles = [_elements(states, cause, last, _is_added_whole), _listeners(states, cause, None)]
        elif action == WAKE:
            cause = "Each start of the background"
            piles = [_things(afters, cause, (MENU_ITEMS, TABS)), _elements(afters, cause, last, _is_added_whole)]
        elif isinstance(action, Open):
            cause = f"Each opening of the {action.surface}"
            piles = [_things(afters, cause, (MENU_ITEMS,)), _elements(afters, cause, last, _is_added_whole)]
            piles.append(_growing_effects(action, times))
        elif isinstance(action, Presses):
            piles = [
                _growing_effects(action, times),
                _elements(afters, f"Each `{action.line}`", last, _is_meant_to_be_one),
            ]
            if isinstance(action, Click):
                piles.append(
                    _listeners([one.before for one in times], "Repeating the steps", action.target, last.after)
                )
        yield from ((action, last.length, pile) for some in piles for pile in some)


def _times_in(trace: Trace) -> Iterator[tuple[Action[Outcome], _Time]]:
    starts = [at for at, step in enumerate(trace.steps) if at and not isinstance(step.action, PassTime | LastWait)]
    for start, end in pairwise([*starts, len(trace.steps)]):
        step, before, after = trace.steps[start], trace.steps[start - 1].seen, trace.steps[end - 1].seen
        if step.is_exploring and step.is_done and before.tally and after.tally:
            yield step.action, _Time(before.tally, after.tally, end, bool(after.surface))


def _grows(counts: Sequence[int]) -> bool:
    return len(counts) >= _FEWEST_TIMES and all(earlier < later for earlier, later in pairwise(counts))


def _count_of(copies: Copies, among: Iterable[Copies]) -> tuple[int, int]:
    """Those that are just the same, and all that its selector matches."""
    alike = [one for one in among if one.selector == copies.selector]
    same = (one.count for one in alike if (one.parent, one.text) == (copies.parent, copies.text))
    return sum(same), alike[0].matches if alike else 0


def _is_added_whole(copies: Copies, state: Tally) -> bool:
    """Inside the extension's own panel, what repeats may be the entries of a log."""
    is_single = "#" in copies.kind or copies.kind.startswith("button")
    is_in_a_list = any(one.selector == copies.selector and one.text != copies.text for one in state.in_host)
    return not copies.is_row and (copies.parent in state.hosts_own_kinds or (is_single and not is_in_a_list))


def _is_meant_to_be_one(copies: Copies, state: Tally) -> bool:
    """A press may be meant to add an element, but an id says that there is only one. Notes may be many all the same."""
    return "#" in copies.kind and copies.parent in state.hosts_own_kinds and not (copies.is_row or copies.has_field)


def _elements(
    states: Sequence[Tally], cause: str, last: _Time, is_suspect: Callable[[Copies, Tally], bool]
) -> Iterator[_Pile]:
    for copies in (one for one in states[-1].in_host if one.count > 1 and is_suspect(one, states[-1])):
        counts = [_count_of(copies, state.in_host) for state in states]
        if _grows([same for same, _ in counts]):
            message = f"{cause} should leave the page as it was the first time, but adds another {copies.selector}."
            expected = ExpectCount(copies.selector, max(counts[0][1], 1), host=last.has_surface)
            yield _Pile(copies.selector, message, _LOOK_FIRST, expected)


def _listeners(
    states: Sequence[Tally], cause: str, only: str | None, at_the_end: Tally | None = None
) -> Iterator[_Pile]:
    at_first = max([1, *states[0].listener_copies.values()])
    for selector, copies in (at_the_end or states[-1]).listener_copies.items():
        counts = [state.listener_copies.get(selector, 0) for state in states]
        if only in (None, selector) and copies > at_first and _grows(counts):
            message = f"{cause} should add no listener, but {selector} gets the same one again each time."
            yield _Pile((LISTENERS, selector), message, _ADD_ONCE, ExpectAtMost(at_first, LISTENERS))


def _things(states: Sequence[Tally], cause: str, names: Iterable[str]) -> Iterator[_Pile]:
    for name in names:
        if _grows(counts := [state.amounts.get(name, 0) for state in states]):
            message = f"{cause} should leave as many {name.replace('-', ' ')} as the first did, but adds more."
            yield _Pile(name, message, _ON_INSTALL, ExpectAtMost(counts[0], name))


def _growing_effects(action: Action[Outcome], times: Sequence[_Time]) -> Iterator[_Pile]:
    """Only while listeners pile up. Without that, more work may be for more rows or more tabs."""
    last = times[-1].after
    has_more_tabs = last.amounts.get(TABS, 0) > times[0].before.amounts.get(TABS, 0)
    if not _gains_listeners([one.before for one in times], isinstance(action, Open), has_more_tabs):
        return
    lead = f"`{action.line}` should do the same each time, but listeners pile up, and each time it"
    for name in sorted(last.amounts, key=lambda name: (not _CREATES.search(name), name)):
        effects = [one.after.amounts.get(name, 0) - one.before.amounts.get(name, 0) for one in times]
        if (_CREATES.search(name) or (_ACTS.search(name) and not has_more_tabs)) and (excess := _excess(effects)):
            message = f"{lead} makes more {name if name == REQUESTS else f'calls of {name}'}."
            yield _Pile(name, message, _ADD_ONCE, ExpectAtMost(last.amounts[name] - excess, name))
    for part in ("in_surface", "in_host"):
        for copies in (one for one in getattr(last, part) if one.count > 1):
            counts = (
                [_count_of(copies, getattr(state, part))[0] for state in (one.before, one.after)] for one in times
            )
            if excess := _excess([after - before for before, after in counts]):
                on_host = part == "in_host" and times[-1].has_surface
                expected = ExpectCount(copies.selector, copies.matches - excess, host=on_host)
                yield _Pile(copies.selector, f"{lead} adds more of {copies.selector}.", _ADD_ONCE, expected)


def _excess(effects: Sequence[int]) -> int:
    """Beyond what the first time did, if each later one did more than the one before."""
    return max(sum(effects) - max(effects[0], 1) * len(effects), 0) if _grows(effects) and effects[0] >= 0 else 0


def _gains_listeners(states: Sequence[Tally], opens_a_page: bool, has_more_tabs: bool) -> bool:
    """Those of a page that has closed have gone with it, and those of a new tab are that tab's own."""
    sources = (
        {BACKGROUND} if has_more_tabs else {BACKGROUND, GUEST} if opens_a_page else states[-1].api_listeners.keys()
    )
    of_apis = ([state.api_listeners.get(source, 0) for state in states[1:]] for source in sources)
    of_pages = ([state.listener_copies.get(one, 0) for state in states[1:]] for one in states[-1].listener_copies)
    return any(len(counts) > 1 and all(a < b for a, b in pairwise(counts)) for counts in (*of_apis, *of_pages))


CHECK = Check(
    NAME,
    findings,
    probes,
    finds={Level.ERROR: "Added elements, listeners or their effects pile up when a step is repeated."},
    each_step=Look.TALLY,
    experiments=experiments,
)
