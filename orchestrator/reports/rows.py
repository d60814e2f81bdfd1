"""One row for each cause, across the browsers. The text, the HTML report, GitHub and the Code tab all show these."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from orchestrator.browsers import Browser
from orchestrator.notes import Note
from orchestrator.reports.causes import (
    Cause,
    Sighting,
    causes_of,
    lacks_a_name,
    plain_words,
    requests_named,
    says_only_that_a_request_failed,
)
from orchestrator.reports.remarks import FAULTS, KINDS, Kind, Remark, remarks_of
from orchestrator.text import one_line, shortened
from orchestrator.verify.result import Run

_PLACES_NAMED, _LINES_NAMED, _REQUESTS_NAMED, _OTHER_ERRORS_NAMED = 12, 3, 6, 10
_LONGEST_QUOTE = 200


@dataclass(frozen=True)
class Row(Remark):
    """`note` is at the place that tells most, and its message has each browser's words where they differ."""

    browsers: tuple[Browser, ...]
    """Those in which it is as grave as `kind`."""
    also: tuple[str, ...]
    """Sentences that name its other places."""
    sightings: tuple[Sighting, ...]

    @property
    def browser_titles(self) -> str:
        return " and ".join(browser.title for browser in self.browsers)

    @property
    def text(self) -> str:
        return self.note.message if self.is_message_alone else self.note.told(also=self.also)


def rows_of(runs: Sequence[Run]) -> list[Row]:
    return merged([Sighting(run.browser, one.kind, one.note) for run in runs for one in remarks_of(run)])


def merged(sightings: Sequence[Sighting]) -> list[Row]:
    """By kind, then what most browsers have, then in the order given."""
    position = {one: index for index, one in enumerate(dict.fromkeys(sightings))}
    rows = (
        _row(replace(cause, sightings=sorted(cause.sightings, key=position.__getitem__)))
        for cause in causes_of(list(position))
    )

    def order(row: Row) -> tuple[int, int, int]:
        first = next(one for one in row.sightings if one.kind == row.kind)
        return KINDS.index(row.kind), -len(row.browsers), position[first]

    return sorted(rows, key=order)


def of_kinds(rows: Iterable[Row], kinds: Sequence[Kind]) -> list[Row]:
    return [row for row in rows if row.kind in kinds]


def commands_for_the_rest(runs: Sequence[Run], rows: Sequence[Row]) -> dict[str, list[Browser]]:
    """The runs' own commands, for the faults whose rows have none. Each comes with its browsers."""
    lacking = {browser for row in of_kinds(rows, FAULTS) if not row.note.command for browser in row.browsers}
    commands: dict[str, list[Browser]] = {}
    for run in runs:
        if run.command and run.browser in lacking:
            commands.setdefault(run.command, []).append(run.browser)
    return commands


def _row(cause: Cause) -> Row:
    seen = cause.sightings
    best_first = sorted(seen, key=lambda one: _rank(one, cause))
    lead = best_first[0]
    nearest_first = sorted(best_first, key=lambda one: (KINDS.index(one.kind), _distance(one.note, lead.note)))
    # What each browser says nearest to the lead. A request that failed somewhere else is named under `also`.
    by_browser = {one.browser: one for one in reversed(nearest_first)}
    quoted = [
        by_browser[browser]
        for browser in dict.fromkeys(one.browser for one in seen)
        if not cause.is_network or _distance(by_browser[browser].note, lead.note) <= 1
    ]
    with_steps = [one.note for one in quoted if one.note.steps] or [one.note for one in seen if one.note.steps]
    shortest = min(with_steps, key=lambda note: len(note.steps), default=lead.note)
    explanations = dict.fromkeys(one.note.explanation for one in quoted if one.note.explanation)
    note = replace(
        lead.note,
        message=_message(cause, lead, quoted),
        explanation="\n".join(explanations) or None,
        steps=shortest.steps,
        command=shortest.command,
    )
    browsers = tuple(dict.fromkeys(one.browser for one in seen if one.kind == lead.kind))
    others = [one.note for one in best_first if one not in quoted]
    also = _other_requests(lead.note, others) if cause.is_network else _other_pages(lead.note, others)
    # With no file to name, what else the browser said may be the only hint at the cause.
    telling = [note for note in others if not cause.file or lacks_a_name(note)]
    hints = () if cause.is_network else _other_words(quoted, telling)
    return Row(lead.kind, note, browsers, (*hints, *also), tuple(seen))


def _rank(one: Sighting, cause: Cause) -> tuple[int, bool, bool, bool, bool, bool]:
    """The gravest first, and then the one whose place tells most."""
    note, name = one.note, posixpath.basename(cause.file or "")
    names_the_file = any(name in code for number, code in note.source if number == note.line)
    is_in_a_page = (note.file or "").endswith(".html")
    only_follows = bool(cause.file) and lacks_a_name(note)
    return KINDS.index(one.kind), only_follows, not names_the_file, not note.file, is_in_a_page, not note.line


def _distance(note: Note, lead: Note) -> int:
    """0 at the same place, 1 in the same page or script with no line, 2 elsewhere in it, and 3 in another."""
    if note.origin != lead.origin:
        return 3
    return 0 if note.location == lead.location else 2 if note.line else 1


def _message(cause: Cause, lead: Sighting, quoted: Sequence[Sighting]) -> str:
    words = [
        f"In {one.browser.title}{'' if one.kind == lead.kind else f' ({one.kind})'}: {one.note.message}"
        for one in quoted
    ]
    do_agree = len({(one.kind, plain_words(one.note)) for one in quoted}) == 1
    if cause.file and not (do_agree and cause.file in lead.note.message):
        return "\n".join([f"{cause.file} did not load.", *words])
    return lead.note.message if do_agree else "\n".join(words)


def _other_words(quoted: Sequence[Sighting], others: Sequence[Note]) -> Iterable[str]:
    said = {plain_words(one.note) for one in quoted}
    return dict.fromkeys(f"Also reported: {_first_line(note)}" for note in others if plain_words(note) not in said)


def _other_pages(lead: Note, others: Sequence[Note]) -> Iterator[str]:
    best_in = {note.origin: note for note in reversed(others)}
    origins = dict.fromkeys(note.origin for note in others if note.origin and note.origin != lead.origin)
    if origins:
        yield f"Also in {_listed([best_in[origin].place for origin in origins], _PLACES_NAMED)}."


def _other_requests(lead: Note, others: Sequence[Note]) -> Iterator[str]:
    """An error that says more than that a request failed keeps its words, since it may be a fault after all."""
    lines_in: dict[str | None, set[tuple[str, int]]] = {}
    for note in filter(says_only_that_a_request_failed, others):
        if _distance(note, lead) > 1:
            lines_in.setdefault(note.origin, set()).update([(note.file, note.line)] if note.file and note.line else [])
    if lines_in:
        places = [_lines_of(origin, sorted(lines)) for origin, lines in lines_in.items()]
        yield f"Requests also failed in {'; '.join(places)}."
    words_at = {note.place: note for note in reversed(others) if not says_only_that_a_request_failed(note)}
    errors = list(reversed(words_at.values()))
    for note in errors[:_OTHER_ERRORS_NAMED]:
        yield f"Also after a request with no answer: {note.place}: {_first_line(note)}"
    if errors[_OTHER_ERRORS_NAMED:]:
        yield f"The same in {len(errors) - _OTHER_ERRORS_NAMED} more places; --json lists them all."
    known = set(requests_named(lead))
    if urls := list(dict.fromkeys(url for note in others for url in requests_named(note) if url not in known)):
        yield f"Also unanswered: {_listed(urls, _REQUESTS_NAMED)}."


def _lines_of(origin: str | None, lines: Sequence[tuple[str, int]]) -> str:
    named = _listed([f"{one_line(file)}:{line}" for file, line in lines], _LINES_NAMED)
    return f"[{origin or 'unknown'}] {named}".strip()


def _first_line(note: Note) -> str:
    return shortened(note.message.partition("\n")[0], _LONGEST_QUOTE)


def _listed(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
