"""The check between two recordings of a site: what the extension finds or does on the old one, and not on the new.

A site's content changes from day to day, so another value is no loss. Only what has gone altogether is one.
"""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from orchestrator.harness.actions.showing import Navigate
from orchestrator.harness.network.traffic import Request
from orchestrator.verify.changes.change import Change, Kind
from orchestrator.verify.changes.thrown import errors_only_in
from orchestrator.verify.changes.versions import name_of, outcome_of, written
from orchestrator.verify.compare.stored import Path, leaves
from orchestrator.verify.record.selector_reading import Origin, SelectorReading
from orchestrator.verify.record.trace import Step, Trace

_OUTPUTS: dict[str, Kind] = {
    "badge": "badge",
    "clipboard": "clipboard",
    "downloads": "download",
    "notifications": "notification",
}
_MISSING_VALUE = re.compile(r"\b(undefined|null|NaN)\b")
_NAME = re.compile(r"[.#][\w-]+")


@dataclass
class _Visit:
    """All that the extension has found and done from one page's load to the next, each as it would be reported lost."""

    done: dict[Hashable, Change] = field(default_factory=dict)
    missed: dict[Hashable, int] = field(default_factory=dict)
    """The selectors that matched nothing, and the style sheets that applied, each with its number of steps."""
    own_names: set[str] = field(default_factory=set)
    stored: set[Path] = field(default_factory=set)
    broken_lines: dict[Hashable, Change] = field(default_factory=dict)
    length: int = 0


def losses_between(olds: Sequence[Trace], news: Sequence[Trace]) -> Iterator[Change]:
    for message, note, length in errors_only_in(news, olds):
        if not note.doubt:
            yield Change("error", note.origin or "", "", message, Origin(note.file, note.line), length)
    yield from _failed_steps(olds, news)
    known: set[Hashable] = set()
    for visits in zip(*map(_visits_of, (*olds, *news)), strict=False):
        for change in _losses(visits[: len(olds)], visits[len(olds) :]):
            if change.key not in known:
                known.add(change.key)
                yield change


def _failed_steps(olds: Sequence[Trace], news: Sequence[Trace]) -> Iterator[Change]:
    """Exploring also uses the site's own controls, which may come and go."""
    for length, steps in enumerate(zip(*(trace.steps for trace in (*olds, *news)), strict=False), 1):
        old, new = steps[: len(olds)], steps[len(olds) :]
        counts = new[0].ends_trace or not new[0].is_exploring or isinstance(new[0].action, Navigate)
        if counts and all(step.is_done for step in old) and not any(step.is_done for step in new):
            yield Change("step", name_of(new[0]), "works", outcome_of(new[0]), length=length)
            return


def _losses(olds: Sequence[_Visit], news: Sequence[_Visit]) -> Iterator[Change]:
    old, new = olds[0], news[0]
    for key, change in old.done.items():
        if any(key not in one.done for one in olds) or any(
            key in one.done or one.length < change.length for one in news
        ):
            continue
        if change.kind == "selector":
            yield from _if_still_sought(key, change, old, news)
        elif not (change.kind == "storage" and _has_another_key(key, old, new)):
            yield change
    for key, change in new.broken_lines.items():
        if all(key in one.broken_lines for one in news) and not any(key in one.broken_lines for one in olds):
            yield change


def _if_still_sought(key: Hashable, change: Change, old: _Visit, news: Sequence[_Visit]) -> Iterator[Change]:
    """One that is no longer tried, or that names what the extension no longer adds, follows from another loss."""
    assert isinstance(key, tuple)
    sought = key[-1] or key
    names_what_is_not_added = (old.own_names - news[0].own_names).intersection(_NAME.findall(change.old))
    if all(sought in one.missed for one in news) and not names_what_is_not_added:
        yield replace(change, length=max(change.length, news[0].missed[sought]))


def _has_another_key(path: Hashable, old: _Visit, new: _Visit) -> bool:
    """Items may be stored under their ids or titles, and then other content gives other keys."""
    assert isinstance(path, tuple)
    depth = next(
        (depth for depth in range(1, len(path) + 1) if all(one[:depth] != path[:depth] for one in new.stored)), 0
    )
    keys = [{one[:depth] for one in visit.stored if one[: depth - 1] == path[: depth - 1]} for visit in (old, new)]
    return depth > 1 and bool(keys[1] - keys[0])


def _visits_of(trace: Trace) -> list[_Visit]:
    visits = [_Visit()]
    for length, step in enumerate(trace.steps, 1):
        if isinstance(step.action, Navigate):
            visits.append(_Visit())
        visit = visits[-1]
        visit.length = length
        done = [*_requests(step), *(_effects(step, visit, length) if step.seen.effects else ())]
        if reading := step.seen.selectors:
            done += _in_the_page(reading, step.seen.host_url.partition("#")[0])
            visit.own_names |= reading.own_names
            missed = (("selector", one.selector, one.origin, None) for one in reading.searches if not one.found)
            visit.missed = dict.fromkeys([*missed, *reading.sheets], length) | visit.missed
        for key, change in done:
            visit.done.setdefault(key, replace(change, length=length))
    return visits


def _in_the_page(reading: SelectorReading, url: str) -> Iterator[tuple[Hashable, Change]]:
    # A rule for a bare tag, such as `blockquote`, comes and goes with the content.
    for one in (
        one for one in reading.searches if one.found and not (one.sheet and set(".#[").isdisjoint(one.selector))
    ):
        change = Change("selector", url, one.selector, "", one.origin, lost=None if one.is_in_frame else one.found)
        yield ("selector", one.selector, one.origin, one.sheet), change
    for edit in reading.edits:
        said = "sends a request" if edit.verb == "sends" else f"{edit.verb} a <{edit.tag}>"
        yield (edit.verb, edit.origin), Change("page-edit", url, said, "", edit.origin)


def _effects(step: Step, visit: _Visit, length: int) -> Iterator[tuple[Hashable, Change]]:
    effects = step.seen.effects
    for path, value in leaves(effects["storage"], within_lists=True).items():
        general = tuple(re.sub(r"\d+", "0", part) for part in path)
        visit.stored.add(general)
        if value not in (None, "") and not _MISSING_VALUE.fullmatch(str(value)):
            yield general, Change("storage", ".".join(path), written(value), "")
    for name, kind in _OUTPUTS.items():
        if (value := effects.get(name)) and not _MISSING_VALUE.fullmatch(value):
            yield name, Change(kind, "", value.partition("\n")[0], "")
    for url in filter(None, effects.get("tabs", "").split("\n")):
        if (site := urlsplit(url).netloc) != urlsplit(step.seen.host_url).netloc:
            yield ("tab", site), Change("tab", "", url, "")
    yield from _in_own_page(step, effects["surfaces"], visit, length)


def _in_own_page(
    step: Step, surfaces: Mapping[str, Mapping[str, str]], visit: _Visit, length: int
) -> Iterator[tuple[Hashable, Change]]:
    for name, page in ((name, page) for name, page in surfaces.items() if name != "content"):
        if page["text"]:
            yield ("text", name), Change("text", name, page["text"].partition("\n")[0], "")
        for line in page["text"].split("\n"):
            if found := _MISSING_VALUE.search(line):
                visit.broken_lines.setdefault((name, found[0]), Change("text", name, "", line, length=length))
        shown = step.seen.offers and step.seen.offers.page
        # Labels may come from the site, so a control is known by its listeners.
        for control in (one for one in (shown.controls if shown else ()) if one.listeners and one.label):
            yield (name, control.listeners), Change("control", name, f"{control.kind} {written(control.label)}", "")


def _requests(step: Step) -> Iterator[tuple[Hashable, Change]]:
    for one in (one for one in step.seen.requests if _is_the_extensions(one, step.seen.host_url)):
        change = Change("request", "", f"{one.method} {one.url.partition('?')[0]}", "")
        yield (one.method, urlsplit(one.url).netloc), change


def _is_the_extensions(request: Request, page: str) -> bool:
    """Of its background or its pages. A content script's look like the site's own, and are known by their lines."""
    headers = dict(request.headers)
    if "-extension://" in headers.get("origin", "") or headers.get("sec-fetch-site") == "none":
        return True
    is_unmarked = not headers.keys() & {"referer", "origin"} and headers.get("sec-fetch-site") == "same-origin"
    # Firefox marks a request to a host that the extension has a permission for in this way.
    return is_unmarked and urlsplit(request.url).netloc != urlsplit(page).netloc
