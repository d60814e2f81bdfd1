"""One browser's card on the page: the verdict on a new installation, and what has gone wrong in the preview since."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from engines.errors import EngineError
from orchestrator.errors import BuildError, Refusal
from orchestrator.harness.harness import Harness
from orchestrator.harness.problems import Problems
from orchestrator.notes import Note, note_json, worst
from orchestrator.reports.causes import Sighting
from orchestrator.reports.labels import shortfall
from orchestrator.reports.remarks import FAULTS, main_not_reached
from orchestrator.reports.rows import merged, of_kinds
from orchestrator.verify.result import Run
from orchestrator.web.findings import row_json
from orchestrator.workspace.settings import Settings


@dataclass(frozen=True)
class Card:
    run: Run
    in_preview: Problems

    def as_json(self) -> dict[str, object]:
        run, stop, further = self.run, self.run.stopped_by, self._further_errors()
        verdict = worst([run.verdict, *(note.verdict for note in further)])
        rows = merged(self.sightings())
        in_preview = set(further)
        errors: dict[bool, list[object]] = {False: [], True: []}
        for row in of_kinds(rows, FAULTS):
            is_further = all(one.note in in_preview for one in row.sightings if one.kind in FAULTS)
            errors[is_further].append(row_json(row, row.note.origin))
        return {
            "engine": run.browser.id,
            "title": run.browser.title,
            "version": run.info and run.info.version,
            "build": run.build,
            "verdict": verdict,
            "shortfall": shortfall(run) if verdict == "PASS" else None,
            "refusal": run.refusal,
            "refusalNote": run.refusal_note and note_json(run.refusal_note),
            "stopped": stop.sentence if stop and not isinstance(stop, BuildError) else None,
            "untested": [row_json(row, None) for row in of_kinds(rows, ["untested"])],
            "errors": errors[False],
            "previewErrors": errors[True],
            "warnings": [row_json(row, row.note.origin) for row in of_kinds(rows, ["warning"])],
            "ignored": run.ignored,
            "adaptations": [change.message for change in run.adaptations],
        }

    def sightings(self) -> list[Sighting]:
        run = self.run
        warnings = [*run.warnings, *self._beyond(self.in_preview.warnings, run.warnings)]
        return [
            *(Sighting(run.browser, one.kind, one.note) for one in main_not_reached(run)),
            *(
                Sighting(run.browser, "unjudged" if note.doubt else "error", note)
                for note in (*run.errors, *self._further_errors())
            ),
            *(Sighting(run.browser, "warning", note) for note in warnings),
        ]

    def _further_errors(self) -> list[Note]:
        known = (*self.run.errors, *(self.run.baseline.hidden if self.run.baseline else ()))
        return self._beyond(self.in_preview.errors, known) if self.run.install == "applied" else []

    @staticmethod
    def _beyond(notes: tuple[Note, ...], known: tuple[Note, ...]) -> list[Note]:
        """A message may hold the extension's address, which differs between two browsers."""
        places = {note.location or note.message for note in known}
        return [note for note in notes if (note.location or note.message) not in places]


def diagnostics_json(cards: Sequence[Card]) -> list[dict[str, object]]:
    """What all the cards list, with one row for each cause."""
    rows = merged([one for card in cards for one in card.sightings()])
    return [
        row_json(row, "build" if row.note.rung == "build" else row.browser_titles) | {"isFirst": row.kind == "untested"}
        for row in rows
    ]


async def problems_in(harness: Harness | None, settings: Settings) -> Problems:
    if harness is None or harness.running is None or harness.install.refusal or not harness.engine.alive:
        return Problems()
    with suppress(EngineError, Refusal):
        async with harness.guarded():
            return await harness.problems(settings)
    return harness.known_problems(settings)
