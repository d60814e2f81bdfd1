"""All that a verdict has to say about one engine."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

from orchestrator.notes import Note
from orchestrator.text import counted
from orchestrator.verify.result import Run

Kind = Literal["untested", "refused", "error", "unjudged", "warning", "reduced", "changed", "note"]
"""In the order of a report. `untested` says that the extension's main feature was not reached."""
KINDS: tuple[Kind, ...] = get_args(Kind)
FAULTS: tuple[Kind, ...] = ("refused", "error", "unjudged")
WARNINGS: tuple[Kind, ...] = ("warning", "reduced")

_UNREACHED_NAMED = 3


@dataclass(frozen=True)
class Remark:
    kind: Kind
    note: Note

    @property
    def is_message_alone(self) -> bool:
        """A refusal is quoted word for word, and our own sentences need no place or advice."""
        return self.kind not in ("error", "unjudged", "warning")

    @property
    def text(self) -> str:
        return self.note.message if self.is_message_alone else self.note.text


def remarks_of(run: Run) -> list[Remark]:
    """The gravest first. An engine that did not pass always has one of `FAULTS`."""
    found = [Remark("refused", run.refusal_note or Note(run.refusal, "install"))] if run.refusal else []
    found += [Remark("error", note) for note in run.errors if not note.doubt]
    found += [Remark("unjudged", note) for note in run.errors if note.doubt]
    if run.verdict != "PASS" and not found:
        rung = next(rung for rung, verdict in run.rungs.items() if verdict != "PASS")
        cause = run.stopped_by.sentence if run.stopped_by else "The run did not get this far."
        found.append(Remark("unjudged", Note(cause, rung)))
    found += main_not_reached(run)
    changes = {change.message for change in run.adaptations}
    found += [Remark("warning", note) for note in run.warnings if note.message not in changes]
    found += [
        Remark("reduced" if change.effect == "reduced" else "changed", Note(change.message, "build"))
        for change in run.adaptations
    ]
    return found + [Remark("note", Note(aside)) for aside in _asides(run)]


def main_not_reached(run: Run) -> list[Remark]:
    return [
        Remark("untested", Note(f"Its main feature was not reached: {one.what}. {one.why}", "hands"))
        for one in (run.explored.not_reached if run.explored else ())
        if one.is_main
    ]


def _asides(run: Run) -> list[str]:
    remarks = [f"ignore_errors hid {counted(run.ignored, 'error')}."] if run.ignored else []
    if (known := run.baseline) and (known.hidden or known.gone or known.untried):
        gone = f" {len(known.gone)} in it no longer occur; --update-baseline drops them." if known.gone else ""
        untried = f" {known.untried} in it were not tried by this run, and are kept." if known.untried else ""
        remarks.append(f"The baseline hid {counted(len(known.hidden), 'known finding')}.{gone}{untried}")
    if run.updated_from:
        remarks.append(f"The update from version {run.updated_from} was judged too.")
    if run.explored and (seconds := run.explored.script_seconds) is not None:
        length = f"about {seconds * 1000:.0f}" if seconds >= 0.001 else "less than 1"
        remarks.append(f"Its scripts ran for {length} ms in one load of the host page.")
    if run.unsettled:
        remarks.append(f"Not settled: {run.unsettled}. A longer --settle would see what follows.")
    return [*remarks, *_unreached(run)]


def _unreached(run: Run) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for one in run.explored.not_reached if run.explored else ():
        if not one.is_main:
            by_reason.setdefault(one.why, []).append(one.what)
    for why, things in by_reason.items():
        more = f"; and {len(things) - _UNREACHED_NAMED} more" if things[_UNREACHED_NAMED:] else ""
        yield f"Not reached: {'; '.join(things[:_UNREACHED_NAMED])}{more}. {why}"
