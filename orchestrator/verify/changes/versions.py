"""The check between two versions: whatever a user could notice after the same step."""

import json
import re
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import reduce
from itertools import groupby
from operator import and_
from typing import Any, TypeVar

from engines.page_controls import WHOLE_PAGE, PageControl
from orchestrator.harness.actions.interacting import Type
from orchestrator.harness.actions.showing import Navigate
from orchestrator.json_values import ABSENT
from orchestrator.verify.changes.change import Change, Kind
from orchestrator.verify.changes.pictures import look_different
from orchestrator.verify.changes.thrown import errors_only_in
from orchestrator.verify.compare.observed import portable
from orchestrator.verify.compare.texts import differing_lines
from orchestrator.verify.compare.values import mismatches
from orchestrator.verify.record.offers import Offers
from orchestrator.verify.record.own_actions import OwnAction
from orchestrator.verify.record.rule_trial import TryRule
from orchestrator.verify.record.selector_reading import Origin
from orchestrator.verify.record.trace import Step, StepOutcome, Trace

T = TypeVar("T")

HOST_PAGE = "the web page"
_ROWS: dict[str, Kind] = {
    "requests": "request",
    "tabs": "tab",
    "downloads": "download",
    "notifications": "notification",
}
_WHOLE: tuple[Kind, ...] = ("badge", "clipboard")
_FATES = {True: "sent", False: "stopped"}
_MOST_LINES_PAIRED, _MOST_IN_AN_ITEM = 300, 8

Steps = Sequence[Step]
"""One step, in each run of one version."""


def changes_between(olds: Sequence[Trace], news: Sequence[Trace]) -> Iterator[Change]:
    yield from _errors(olds, news)
    known: set[Hashable] = set()
    requests = [_first_requests(trace) for trace in (*olds, *news)]
    for length, steps in enumerate(zip(*(trace.steps for trace in (*olds, *news)), strict=False), 1):
        old, new = steps[: len(olds)], steps[len(olds) :]
        found = [*_after_one_step(old, new, known), *_in_requests(requests, len(olds), length)]
        copies = Counter[Hashable]()
        for change in (one for one in found if one.subject not in known):
            if not (copies[change.subject] and change.kind == "storage"):
                yield replace(change, length=length, copy=copies[change.subject])
            copies[change.subject] += 1
        known |= copies.keys()


def _errors(olds: Sequence[Trace], news: Sequence[Trace]) -> Iterator[Change]:
    for message, note, length in errors_only_in(news, olds):
        yield Change("error", note.origin or "", "", message, Origin(note.file, note.line), length)
    for message, note, length in errors_only_in(olds, news):
        yield Change("error", note.origin or "", message, "", length=length)


def _after_one_step(old: Steps, new: Steps, known: set[Hashable]) -> Iterator[Change]:
    yield from _in_outcome(old, new)
    # With no offers, a timer was still due.
    if not all(step.is_done and step.seen.effects and step.seen.offers for step in (*old, *new)):
        return

    def effect(name: str) -> tuple[list[Any], list[Any]]:
        return _each(lambda step: step.seen.effects.get(name, ""), old, new)

    yield from _in_storage(*effect("storage"))
    for name, kind in _ROWS.items():
        yield from _in_lines(kind, "", *effect(name))
    for kind in _WHOLE:
        if lines := differing_lines(*effect(kind)):
            yield Change(kind, "", *lines)
    yield from _in_lines("control", "the browser", *_each(_outside_pages, old, new))
    if pages := _steady(_page_of, old, new):
        if pages[0] == pages[1]:
            yield from _in_page(pages[0], old, new, known)
        else:
            yield Change("page", "on show", *pages)
    yield from _in_frames(*_each(lambda step: step.seen.frame_texts, old, new))


def _in_frames(olds: Sequence[Mapping[str, str]], news: Sequence[Mapping[str, str]]) -> Iterator[Change]:
    for file in sorted({*olds[0], *news[0]}):
        in_old, in_new = ({file in run for run in runs} for runs in (olds, news))
        if in_old == in_new == {True}:
            yield from _in_lines("text", file, *([_portable(run[file]) for run in runs] for runs in (olds, news)))
        elif in_old.isdisjoint(in_new):
            yield Change("page", f"in a frame of {HOST_PAGE}", *((file, "") if file in olds[0] else ("", file)))


def _in_storage(olds: Sequence[Any], news: Sequence[Any]) -> Iterator[Change]:
    """Many changes inside one stored item are one, since they mostly come of one change in its form."""
    for item, grouped in groupby(mismatches(olds, news), lambda one: ".".join(re.split(r"[.\[]", one.where)[:2])):
        found = list(grouped)
        if len(found) <= _MOST_IN_AN_ITEM:
            yield from (Change("storage", one.where, written(one.left), written(one.right)) for one in found)
        else:
            old = {one.where.removeprefix(item): one.left for one in found if one.left is not ABSENT}
            new = {one.where.removeprefix(item): one.right for one in found if one.right is not ABSENT}
            yield Change("storage", f"{item}.*", written(old or ABSENT), written(new or ABSENT))


def _each(read: Callable[[Step], T], old: Steps, new: Steps) -> tuple[list[T], list[T]]:
    return list(map(read, old)), list(map(read, new))


def _steady(read: Callable[[Step], str], old: Steps, new: Steps) -> tuple[str, str] | None:
    """The old's value and the new's, if neither varies."""
    olds, news = _each(read, old, new)
    return (olds[0], news[0]) if len(set(olds)) == len(set(news)) == 1 else None


def _in_outcome(old: Steps, new: Steps) -> Iterator[Change]:
    action, outcomes = old[0].action, _steady(outcome_of, old, new)
    if outcomes and outcomes[0] != outcomes[1]:
        # Where only one has the control for a move, that control is the change.
        is_explained = old[0].is_exploring and not isinstance(action, Navigate) and "fails" in outcomes
        if not is_explained:
            yield Change("step", name_of(old[0]), *outcomes)
    elif not isinstance(action, OwnAction) and all(step.result is not ABSENT for step in (*old, *new)):
        for one in mismatches(*_each(lambda step: _portable(step.result), old, new)):
            if isinstance(action, TryRule):
                yield Change("request", action.url, _FATES[one.left], _FATES[one.right])
            else:
                yield Change("step", f"{action.line} {one.where}".strip(), written(one.left), written(one.right))


def name_of(step: Step) -> str:
    """A line that failed has not shown whether its field was a password's."""
    if isinstance(step.action, Type):
        return replace(step.action, text="…").line
    return "loading the page" if isinstance(step.action, OwnAction) else step.action.line


def outcome_of(step: Step) -> str:
    if step.outcome is StepOutcome.REFUSED:
        return "fails"
    if step.is_done:
        return "opens a dialog" if step.seen.has_opened_dialog else "works"
    return step.outcome.name.lower().replace("_", " ")


def _in_page(page: str, old: Steps, new: Steps, known: set[Hashable]) -> Iterator[Change]:
    texts, controls = _each(_text_of, old, new), _each(_controls_of, old, new)
    of_controls = list(_in_lines("control", page, *controls))
    yield from of_controls
    yield from (one for one in _in_lines("text", page, *texts) if not any(_is_label(one, it) for it in of_controls))
    # Other text is a change already, or varies, and moves whatever stands near it.
    is_alike = all(len({*runs[0], *runs[1]}) == 1 for runs in (texts, controls))
    pictures = [[step.seen.screenshot for step in steps if step.seen.screenshot] for steps in (old, new)]
    change = Change("picture", page, "", "")
    is_comparable = is_alike and change.subject not in known and sum(map(len, pictures)) == len(old) + len(new)
    if is_comparable and look_different(*pictures):
        yield change


def _is_label(text: Change, control: Change) -> bool:
    sides = (text.old, control.old), (text.new, control.new)
    return all(f" {written(line)}" in described if line else not described for line, described in sides)


def _in_lines(kind: Kind, where: str, olds: Sequence[str], news: Sequence[str]) -> Iterator[Change]:
    """One for each line that has come, gone or been reworded. A line that has only moved is none."""
    shared = reduce(and_, (Counter(run.split("\n")) for run in (*olds, *news)))
    old, new = ([_without(shared, run) for run in runs] for runs in (olds, news))
    is_steady = len(set(old)) == len(set(new)) == 1
    differing = (old[0], new[0]) if is_steady else differing_lines(old, new, sys.maxsize) or ("", "")
    before, after = (Counter(filter(None, lines.split("\n"))) for lines in differing)
    gone, added = list(before - after), list(after - before)
    is_alone = len(gone) == len(added) == 1
    for line in gone:
        close = get_close_matches(line, added, 1, 0 if is_alone else 0.6) if len(added) < _MOST_LINES_PAIRED else []
        added = [one for one in added if one not in close]
        yield Change(kind, where, line, "".join(close))
    yield from (Change(kind, where, "", line) for line in added)


def _without(lines: Counter[str], text: str) -> str:
    left, kept = lines.copy(), []
    for line in text.split("\n"):
        left[line] -= 1
        kept += [line] * (left[line] < 0)
    return "\n".join(kept)


def _first_requests(trace: Trace) -> dict[str, tuple[int, str]]:
    """For each method and address: after how many steps it was first asked for, and with which query and body."""
    first: dict[str, tuple[int, str]] = {}
    for length, step in enumerate(trace.steps, 1):
        for one in sorted(step.seen.requests, key=lambda one: (one.url, one.body)):
            address, mark, query = one.url.partition("?")
            sent = _portable(" ".join(f"{mark}{query} {one.body}".split()))
            first.setdefault(f"{one.method} {address}", (length, sent))
    return first


def _in_requests(runs: Sequence[dict[str, tuple[int, str]]], olds: int, length: int) -> Iterator[Change]:
    for address in runs[0]:
        firsts = [run[address] for run in runs if address in run]
        if len(firsts) == len(runs) and max(at for at, _ in firsts) == length:
            sent = [text for _, text in firsts]
            if lines := differing_lines(sent[:olds], sent[olds:]):
                yield Change("request", address, *lines)


def _page_of(step: Step) -> str:
    name = next(iter(step.seen.effects["surfaces"]), "no page")
    return HOST_PAGE if name == "content" else str(name)


def _text_of(step: Step) -> str:
    return "".join(page["text"] for page in step.seen.effects["surfaces"].values())


def _controls_of(step: Step) -> str:
    page = step.seen.offers.page if step.seen.offers else None
    return _lines(_described(one) for one in (page.controls if page else ()) if one.selector != WHOLE_PAGE)


def _described(control: PageControl) -> str:
    states = (
        control.checked and "ticked",
        control.kind not in ("password", "radio") and control.value and f"holds {written(control.value[:100])}",
        control.kind == "select" and f"offers {', '.join(control.choices)}",
        control.href and f"leads to {control.href}",
        control.covered and "covered",
    )
    kind = control.tag if control.kind == "other" else control.kind
    return ", ".join([f"{kind} {written(control.label)}" if control.label else kind, *(one for one in states if one)])


def _outside_pages(step: Step) -> str:
    offers = step.seen.offers or Offers()
    items = (item for item in (offers.menu.items if offers.menu else ()) if item.visible and not item.is_separator)
    menu = (f"menu item {written(one.title)}, for {' and '.join(sorted(one.contexts))}" for one in items)
    return _lines([*(f"the {name} page" for name in offers.surfaces), *menu])


def _lines(rows: Iterable[str]) -> str:
    return str(_portable("\n".join(" ".join(row.split()) for row in rows)))


def _portable(value: Any) -> Any:
    return portable({}, {"": value})[""]


def written(value: Any) -> str:
    return "" if value is ABSENT else json.dumps(value, ensure_ascii=False, sort_keys=True, default=lambda _: None)
