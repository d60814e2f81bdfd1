"""All that a verdict has to say about one engine, as the rows that the XML, HTML and GitHub reports share."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from orchestrator.notes import Note
from orchestrator.reports.verdict_text import asides
from orchestrator.verify.result import ExtensionResult, Run

Kind = Literal["refused", "error", "unjudged", "warning", "reduced", "changed", "note"]
FAULTS: tuple[Kind, ...] = ("refused", "error", "unjudged")
WARNINGS: tuple[Kind, ...] = ("warning", "reduced")


@dataclass(frozen=True)
class Remark:
    kind: Kind
    note: Note

    @property
    def text(self) -> str:
        return self.note.message if self.kind in ("refused", "reduced", "changed", "note") else self.note.text


def remarks_of(run: Run) -> list[Remark]:
    """The gravest first. An engine that did not pass always has one of `FAULTS`."""
    found = [Remark("refused", run.refusal_note or Note(run.refusal, "install"))] if run.refusal else []
    found += [Remark("error", note) for note in run.errors if not note.doubt]
    found += [Remark("unjudged", note) for note in run.errors if note.doubt]
    if run.verdict != "PASS" and not found:
        rung = next(rung for rung, verdict in run.rungs.items() if verdict != "PASS")
        cause = run.stopped_by.sentence if run.stopped_by else "The run did not get this far."
        found.append(Remark("unjudged", Note(cause, rung)))
    changes = {change.message for change in run.adaptations}
    found += [Remark("warning", note) for note in run.warnings if note.message not in changes]
    found += [
        Remark("reduced" if change.effect == "reduced" else "changed", Note(change.message, "build"))
        for change in run.adaptations
    ]
    return found + [Remark("note", Note(aside)) for aside in asides(run)]


def across_browsers(result: ExtensionResult, kinds: Iterable[Kind]) -> dict[Remark, str]:
    """Each remark of these kinds once, with the names of the engines that made it."""
    titles: dict[Remark, dict[str, None]] = {}
    for run in result.runs:
        for remark in remarks_of(run):
            if remark.kind in kinds:
                titles.setdefault(remark, {})[run.browser.title] = None
    return {remark: " and ".join(names) for remark, names in titles.items()}
