"""The errors that exploring found are replayed on each later build, so that a PASS means that they have gone."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from orchestrator.browsers import Browser
from orchestrator.notes import RUNGS, Note, distinct
from orchestrator.verify.baseline.entries import Entry
from orchestrator.verify.confirm.case import NOT_ALWAYS
from orchestrator.verify.result import ExtensionResult, Run

Steps = tuple[str, ...]
Play = Callable[[Steps, Sequence[Browser]], Awaitable[Sequence[Run]]]
"""Gives no runs for steps that can no longer be read."""


@dataclass(frozen=True)
class OpenFinding:
    browser: Browser
    note: Note


@dataclass(frozen=True)
class Replayed:
    """`result` has the findings that are still there, or in doubt."""

    result: ExtensionResult
    gone: frozenset[OpenFinding] = frozenset()


def findings_in(result: ExtensionResult) -> tuple[OpenFinding, ...]:
    return tuple(OpenFinding(run.browser, note) for run in result.runs for note in run.errors if note.steps)


async def replayed(
    result: ExtensionResult, findings: Sequence[OpenFinding], play: Play, *, keeps_doubts: bool = True
) -> Replayed:
    """Without `keeps_doubts`, a finding that its steps can no longer decide is dropped."""
    runs = {run.browser: run for run in result.runs}
    due = [one for one in findings if one.browser in runs and _is_due(one, runs[one.browser])]
    gone = set()
    for steps in dict.fromkeys(one.note.steps for one in due):
        own = [one for one in due if one.note.steps == steps]
        played = {run.browser: run for run in await play(steps, list(dict.fromkeys(one.browser for one in own)))}
        for finding in own:
            run, replay = runs[finding.browser], played.get(finding.browser)
            if replay and replay.baseline and Entry.of(finding.note) in map(Entry.of, replay.baseline.hidden):
                continue
            notes = _errors_again(finding.note, replay, run) if replay else []
            doubt = None if notes else _why_in_doubt(finding.note, replay)
            if doubt and keeps_doubts:
                notes = [replace(finding.note, doubt=f"{doubt} Explore again to learn whether it has gone.")]
            elif not (doubt or notes):
                gone.add(finding)
            runs[finding.browser] = replace(run, errors=distinct((*run.errors, *notes)))
    return Replayed(replace(result, runs=tuple(runs.values())), frozenset(gone))


def _is_due(finding: OpenFinding, run: Run) -> bool:
    return run.install == "applied" and Entry.of(finding.note) not in map(Entry.of, run.all_errors)


def _errors_again(note: Note, replay: Run, usual: Run) -> list[Note]:
    """A fault that throws nothing shows by its last line, an expectation, which fails."""
    known = set(map(Entry.of, usual.errors))
    errors = [one for one in replay.errors if one.kind != "scenario" and Entry.of(one) not in known]
    fails_at_the_end = any(one.kind == "scenario" and one.line == len(note.steps) for one in replay.errors)
    if fails_at_the_end and _ends_in_an_expectation(note) and Entry.of(note) not in map(Entry.of, errors):
        errors.append(note)
    return [replace(one, steps=note.steps) for one in errors]


def _why_in_doubt(note: Note, replay: Run | None) -> str | None:
    if replay and replay.failed_step:
        return f"Its steps now stop at `{replay.failed_step.line}`."
    if not replay or replay.finished != RUNGS:
        return "Its steps could not be replayed."
    if NOT_ALWAYS in (note.explanation or ""):
        return "One replay did not bring it."
    if note.kind and not _ends_in_an_expectation(note):
        return "Its steps alone do not show it."
    return None


def _ends_in_an_expectation(note: Note) -> bool:
    return note.steps[-1].startswith("expect-")
