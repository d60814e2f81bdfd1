"""One verdict from those of several scenarios, each of which ran on an installation of its own."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import TypeVar

from orchestrator.harness.coverage import Coverage
from orchestrator.notes import RUNGS, Note, distinct
from orchestrator.verify.result import Explored, ExtensionResult, Known, Run, ScenarioRun
from orchestrator.verify.scenario import Part

T = TypeVar("T")


def combined(results: Sequence[ExtensionResult], parts: Sequence[Part]) -> ExtensionResult:
    """`parts` says what each result played. What was stored and shown is from the first that did not pass."""
    if not any(parts):
        return results[0]
    runs = (_combined(parts, own) for own in zip(*(one.runs for one in results), strict=True))
    return ExtensionResult(results[0].path, tuple(runs), _each_once(one for r in results for one in r.differences))


def _combined(parts: Sequence[Part], runs: Sequence[Run]) -> Run:
    pairs = list(zip(parts, runs, strict=True))
    played = tuple(ScenarioRun(part.name, run, part.is_from_suite) for part, run in pairs if part)
    plain = next((run for part, run in pairs if not part), None)
    refused = (run for run in runs if run.install == "refused")
    shown = next(refused, None) or next((run for run in runs if run.verdict != "PASS"), runs[0])
    if len(runs) == 1:
        return replace(shown, scenarios=played)
    known = [run.baseline.hidden for run in runs if run.baseline]
    return replace(
        shown,
        scenarios=played,
        plain=plain,
        errors=_notes({one.file: one.run.errors for one in played}, plain.errors if plain else None),
        warnings=_notes({one.file: one.run.warnings for one in played}, plain.warnings if plain else None),
        ignored=max(run.ignored for run in runs),
        unsettled=next((run.unsettled for run in runs if run.unsettled), None),
        failed_step=next((run.failed_step for run in runs if run.failed_step), None),
        finding_traces={lines: trace for run in runs for lines, trace in run.finding_traces.items()},
        finished=tuple(rung for rung in RUNGS if all(rung in run.finished for run in runs)),
        stopped_by=next((run.stopped_by for run in runs if run.stopped_by), None),
        seconds=sum(run.seconds for run in runs),
        rung_seconds={rung: sum(run.rung_seconds.get(rung, 0) for run in runs) for rung in RUNGS},
        coverage=shown.coverage and reduce(or_, (run.coverage or Coverage() for run in runs)),
        explored=plain.explored if plain else _explored([run.explored for run in runs]),
        updated_from=(plain or shown).updated_from,
        baseline=Known(distinct(note for hidden in known for note in hidden)) if known else None,
    )


def _notes(by_file: dict[str, tuple[Note, ...]], plain: tuple[Note, ...] | None) -> tuple[Note, ...]:
    """One that only some installations met, each with a scenario, says which."""

    def is_among(note: Note, notes: tuple[Note, ...]) -> bool:
        return len(distinct([note, *notes])) == len(distinct(notes))

    def told(note: Note) -> Note:
        files = [file for file, notes in by_file.items() if is_among(note, notes)]
        is_general = len(files) == len(by_file) if plain is None else is_among(note, plain)
        if note.kind == "scenario" or is_general:
            return note
        return replace(note, explanation=f"{note.explanation or ''} It came with {', '.join(files)}.".strip())

    return tuple(map(told, distinct(note for notes in (plain or (), *by_file.values()) for note in notes)))


def _explored(parts: Sequence[Explored | None]) -> Explored | None:
    done = [part for part in parts if part]
    missed = _each_once(one for part in done for one in part.not_reached)
    is_complete = all(part and part.complete for part in parts)
    left, made = sum(part.left for part in done), sum(part.made for part in done)
    return Explored(sum(part.actions for part in done), is_complete, missed, left, made) if done else None


def _each_once(values: Iterable[T]) -> tuple[T, ...]:
    listed = list(values)
    return tuple(value for index, value in enumerate(listed) if value not in listed[:index])
