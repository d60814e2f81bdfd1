"""Text with next to no contrast, in light or in dark; a popup that is clipped or has no size; a broken image."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise, takewhile

from engines.legibility import Illegible
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.expecting_legibility import ExpectReadable
from orchestrator.harness.actions.interacting import Press
from orchestrator.harness.actions.showing import Navigate, Open, UseTabs
from orchestrator.harness.network.rules import NetworkOptions
from orchestrator.harness.network.site import HOME
from orchestrator.notes import Note
from orchestrator.verify.checks.check import Check, Finding, Level, Probe, Runs
from orchestrator.verify.checks.support.ways import ESCAPE, SHOWS_A_PAGE
from orchestrator.verify.confirm.case import as_replay
from orchestrator.verify.explore.uses import Use, openings, tasks_at, uses_in
from orchestrator.verify.record.screen import Screen
from orchestrator.verify.record.trace import (
    Actions,
    Look,
    Observation,
    Source,
    Step,
    Task,
    Tasks,
    Trace,
    exploring_tasks,
)
from orchestrator.verify.record.words import HOST_PAGE
from orchestrator.workspace.settings import OPENABLE

NAME = "unreadable"

_MOST_PAGES, _USES_AT_FIRST, _MOST_USES = 5, 4, 12
_MOST_FRAMES = 3
_PAUSE = PassTime(1)
_ONE_MORE_TAB = UseTabs("new", f"{HOME}article")
_IN_DARK = Task(Navigate(network=NetworkOptions(color_scheme="dark")), Source.EXPLORING)
_SAID = {
    "faint": ("Text in {} has next to no contrast", "Set its colour and its background together."),
    "image": ("An image in {} is broken", "Mend its address, or add the file."),
    "clipped": ("The popup {} is clipped", "Let it scroll, or make it fit: a popup is at most 800 by 600 pixels."),
    "no-size": ("The popup {} has next to no size", "A popup takes its content's size: give the body one in pixels."),
}


def experiments(explored: Sequence[Trace]) -> Iterator[Tasks]:
    """Each page as it opens, and after the uses that brought the most new text. The lesser ones are a second run."""
    uses = uses_in(explored)
    has_scripts = any(step.seen.visits and step.seen.visits.scripts_run for step in explored[0].steps)
    looks = [tasks_at((), (PassTime(0),))] if has_scripts else []
    pages, ranked = openings(uses)[:_MOST_PAGES], _bringing_text(uses)
    left, later = ([use for use in uses if use in some] for some in (ranked[:_USES_AT_FIRST], ranked[_USES_AT_FIRST:]))
    for opening in pages:
        looks.append(tasks_at(opening[:1], opening[1:]))
        if first := next((use for use in left if use.whole_way == opening[:1]), None):
            left.remove(first)
            looks.append(_repeating(first, pages)[1:])
    looks += (*(_repeating(use, pages) for use in left), *_in_frames_of_shortcuts(explored))
    for some in filter(None, (looks, [_repeating(use, pages) for use in later])):
        yield tuple(one for *before, last in some for one in (*before, replace(last, look=Look.SCREEN | Look.DARK)))


def _repeating(use: Use, pages: Sequence[Actions]) -> Tasks:
    """A page is opened anew if it can be: the extension may go back to a tab that an earlier use has changed."""
    anew = (opening[:1] for opening in pages if use.page and vars(opening[0])["surface"] == use.page.name)
    return tasks_at(next(anew, use.whole_way), (*use.revealing(), *use.filling, *use.actions, *use.opened_tabs[:1]))


def _in_frames_of_shortcuts(explored: Sequence[Trace]) -> Iterator[Tasks]:
    """Each frame that a key opens, with a letter typed: it is mostly a search, such as among the tabs."""
    opening: dict[str, Step] = {}
    for before, step in (pair for trace in explored for pair in pairwise(trace.steps)):
        if isinstance(step.action, Press) and before.task.move != step.task.move:
            for file in step.seen.frame_texts.keys() - before.seen.frame_texts.keys():
                opening.setdefault(file, step)
    for step in list(opening.values())[:_MOST_FRAMES]:
        yield tasks_at(
            (_ONE_MORE_TAB, *(step.task.way_there or (Navigate(),))), (step.action, _PAUSE, Press(("e",)), _PAUSE)
        )


def _bringing_text(uses: Sequence[Use]) -> list[Use]:
    def words(seen: Observation) -> set[str]:
        texts = (*seen.frame_texts.values(), *(page["text"] for page in seen.effects.get("surfaces", {}).values()))
        return {word for text in texts for word in text.split()}

    def rows_before(use: Use) -> int:
        """A later row may be one that exploring has added."""
        return sum(map(int, re.findall(r"\((\d+)\)", getattr(use.action, "target", None) or "")))

    def can_be_repeated(use: Use) -> bool:
        """Escape, and any key in one of its pages, depends on what the steps before it have left open."""
        is_stray_key = isinstance(use.action, Press) and (use.action == ESCAPE or (use.page and use.page.is_own))
        return not (is_stray_key or isinstance(use.action, SHOWS_A_PAGE)) and use.before.host_url == use.after.host_url

    gains = {use: words(use.after) - words(use.before) for use in filter(can_be_repeated, uses)}
    # One of its pages that stays on show over a visit may hold what earlier uses have brought.
    visits = (
        use for use in uses if isinstance(use.action, Navigate) and not (use.page_after and use.page_after.is_own)
    )
    known = {
        word for use in (*visits, *(one for one in uses if isinstance(one.action, Open))) for word in words(use.after)
    }
    chosen: list[Use] = []
    while gains and len(chosen) < _MOST_USES:
        best = max(gains, key=lambda use: (len(gains[use] - known), -rows_before(use)))
        if gains[best] <= known:
            break
        chosen.append(best)
        known |= gains.pop(best)
    return chosen


def probes(trace: Trace) -> Iterator[Probe]:
    """The same steps in a browser that was started in dark. That costs two launches, so it takes a sign of a fault."""
    signs: dict[str, Tasks] = {}
    for length, step in enumerate(trace.steps, 1):
        if (screen := step.seen.screen) and screen.may_be_faint_in_dark:
            signs.setdefault(screen.place, _since_the_last_look(trace, length))
    if signs:
        tasks = as_replay(CHECK, (_IN_DARK, *chain.from_iterable(signs.values())))
        yield Probe((*trace.tasks[: trace.exploring_starts_at], *tasks), trace.conditions)


def _since_the_last_look(trace: Trace, length: int) -> Tasks:
    """With the way to their page."""
    *earlier, last = (task for task in trace.tasks[trace.exploring_starts_at : length] if task != _IN_DARK)
    tasks = [*reversed([*takewhile(lambda task: Look.SCREEN not in task.look, reversed(earlier))]), last]
    return (*exploring_tasks(tasks[0].way_there), *tasks[:-1], replace(last, look=Look.SCREEN))


def findings(runs: Runs) -> Iterator[Finding]:
    reported: set[object] = set()
    for first, *_ in (*runs.traces.values(), *runs.probed.values()):
        for found in _in_trace(first):
            if (first.browser, found.keys) not in reported:
                reported.add((first.browser, found.keys))
                yield found


def _in_trace(trace: Trace) -> Iterator[Finding]:
    for length, step in enumerate(trace.steps, 1):
        if not (screen := step.seen.screen):
            continue
        surface = step.seen.surface if step.seen.surface in OPENABLE and screen.place != HOST_PAGE else None
        so_far = tuple(
            replace(one, look=one.look & ~Look.DARK) for one in trace.tasks[trace.exploring_starts_at : length]
        )
        guesses = (*[one for one in so_far if one == _IN_DARK], *_since_the_last_look(trace, length)), so_far
        found = partial(Finding, traces=(trace.up_to(length),), length=length, runs_needed=1, guesses=guesses)
        for one in screen.legibility.faults:
            note = Note(_message(one, screen), "hands", surface=surface, explanation=_explanation(one), kind=NAME)
            keys = frozenset([(screen.place, one.kind)])
            yield found(note, keys=keys, level=Level.ERROR_IF_STRICT, last_line=ExpectReadable())
        if why := screen.legibility.unchecked:
            note = Note(f"The contrast in {screen.place} was not checked: {why}.", "hands", surface=surface, kind=NAME)
            yield found(note, keys=frozenset([(screen.place, None)]), level=Level.WARNING)


def _message(one: Illegible, screen: Screen) -> str:
    when = " when the user prefers dark colours" if screen.is_dark and one.kind == "faint" else ""
    return f"{_SAID[one.kind][0].format(screen.place)}{when}."


def _explanation(one: Illegible) -> str:
    return f"{one.sentence} {_SAID[one.kind][1]}"


CHECK = Check(
    NAME,
    findings,
    probes,
    finds={Level.ERROR_IF_STRICT: "Text with next to no contrast, in light or dark; a clipped popup; a broken image."},
    experiments=experiments,
)
