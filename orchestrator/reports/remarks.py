"""All that a verdict has to say about one engine, as the rows that the XML, HTML and GitHub reports share."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from engines.base import EngineName
from orchestrator.reports.text import ENGINE_TITLES
from orchestrator.reports.verdict_text import asides, note_text
from orchestrator.verify.result import EngineResult, ExtensionResult, Note

Kind = Literal["refused", "error", "unjudged", "warning", "reduced", "changed", "note"]
FAULTS: tuple[Kind, ...] = ("refused", "error", "unjudged")
WARNINGS: tuple[Kind, ...] = ("warning", "reduced")


@dataclass(frozen=True)
class Remark:
    kind: Kind
    note: Note

    @property
    def text(self) -> str:
        return note_text(self.note)


def remarks_of(lane: EngineResult) -> list[Remark]:
    """The gravest first. An engine that did not pass always has one of `FAULTS`."""
    found = [Remark("refused", Note(lane.refusal, "install"))] if lane.refusal else []
    found += [Remark("error", note) for note in lane.errors if not note.doubt]
    found += [Remark("unjudged", note) for note in lane.errors if note.doubt]
    if lane.verdict != "PASS" and not found:
        rung = next(rung for rung, verdict in lane.rungs.items() if verdict != "PASS")
        cause = lane.stopped_by.sentence if lane.stopped_by else "The run did not get this far."
        found.append(Remark("unjudged", Note(cause, rung)))
    changes = {change.message for change in lane.adaptations}
    found += [Remark("warning", note) for note in lane.warnings if note.message not in changes]
    found += [
        Remark("reduced" if change.effect == "reduced" else "changed", Note(change.message, "build"))
        for change in lane.adaptations
    ]
    return found + [Remark("note", Note(aside)) for aside in asides(lane)]


def across_engines(result: ExtensionResult, kinds: Iterable[Kind]) -> dict[Remark, str]:
    """Each remark of these kinds once, with the names of the engines that made it."""
    engines: dict[Remark, dict[EngineName, str]] = {}
    for lane in result.engines:
        for remark in remarks_of(lane):
            if remark.kind in kinds:
                engines.setdefault(remark, {})[lane.engine] = ENGINE_TITLES[lane.engine]
    return {remark: " and ".join(titles.values()) for remark, titles in engines.items()}


def browser_title(lane: EngineResult) -> str:
    return ENGINE_TITLES[lane.engine] + (f" {lane.browser.version}" if lane.browser else "")
