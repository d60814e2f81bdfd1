"""One browser's card on the page: the verdict on a new installation, and what has gone wrong in the preview since."""

from contextlib import suppress
from dataclasses import dataclass

from engines.errors import EngineError
from orchestrator.errors import BuildError, Refusal
from orchestrator.harness.harness import Harness
from orchestrator.harness.problems import Problems
from orchestrator.notes import Note, note_json, worst
from orchestrator.verify.result import Run
from orchestrator.workspace.settings import Settings


@dataclass(frozen=True)
class Card:
    run: Run
    in_preview: Problems

    def as_json(self) -> dict[str, object]:
        run, stop = self.run, self.run.stopped_by
        further = self._beyond(self.in_preview.errors, run.errors) if run.install == "applied" else []
        warnings = [*run.warnings, *self._beyond(self.in_preview.warnings, run.warnings)]
        return {
            "engine": run.browser.id,
            "title": run.browser.title,
            "version": run.info and run.info.version,
            "build": run.build,
            "verdict": worst([run.verdict, *(note.verdict for note in further)]),
            "refusal": run.refusal,
            "refusalNote": run.refusal_note and note_json(run.refusal_note),
            "stopped": stop.sentence if stop and not isinstance(stop, BuildError) else None,
            "errors": [note_json(note) for note in run.errors],
            "previewErrors": [note_json(note) for note in further],
            "warnings": [note_json(note) for note in warnings],
            "ignored": run.ignored,
            "adaptations": [change.message for change in run.adaptations],
        }

    @staticmethod
    def _beyond(notes: tuple[Note, ...], known: tuple[Note, ...]) -> list[Note]:
        """A message may hold the extension's address, which differs between two browsers."""
        places = {note.location or note.message for note in known}
        return [note for note in notes if (note.location or note.message) not in places]


async def problems_in(harness: Harness | None, settings: Settings) -> Problems:
    if harness is None or harness.running is None or harness.install.refusal or not harness.engine.alive:
        return Problems()
    with suppress(EngineError, Refusal):
        async with harness.guarded():
            return await harness.problems(settings)
    return harness.known_problems(settings)
