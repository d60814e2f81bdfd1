"""A host page that does not load, a content script that cannot run, and a surface that does not open or is blank."""

from collections.abc import Iterator
from dataclasses import replace

from orchestrator.harness.visits import Visits
from orchestrator.notes import Note
from orchestrator.verify.checks.check import Check, Finding, Level, Runs
from orchestrator.verify.record.own_actions import OpenSurface, Visit
from orchestrator.verify.record.trace import Look, Step, StepOutcome

_TO_RUN_IT = "Add https://example.com/* to its matches to try it there, or leave `content` out of --open."


def findings(runs: Runs) -> Iterator[Finding]:
    for trace in runs.first_traces:
        visits = None
        for length, step in enumerate(trace.steps, 1):
            visits = step.seen.visits or visits
            for note, level in _faults_of(step, visits):
                yield Finding(note, (trace,), length, frozenset([note.message]), level)


def _faults_of(step: Step, visits: Visits | None) -> Iterator[tuple[Note, Level]]:
    if isinstance(step.action, OpenSurface):
        name, view = step.action.surface, step.seen.view
        if step.outcome is StepOutcome.REFUSED:
            yield Note(f"The {name} does not open: {step.reason}", "hands", "surface", name), Level.ERROR
        if step.result is True:
            message = f"The extension switches its {name} off on this page; it was switched on to be judged."
            yield Note(message, "hands", "surface", name), Level.WARNING
        if view and view.blank and name != "devtools":
            yield Note(f"The {name} is blank.", "eyes", "surface", name), Level.WARNING
    if not (isinstance(step.action, Visit) and step.is_done):
        return
    if step.result:
        said, may_be_meant = step.result
        if may_be_meant:
            yield Note(f"The extension blocks or redirects the host page. {said}", "eyes"), Level.WARNING
        else:
            yield Note(said, "eyes", doubt="Give it a page that loads, with --page FILE."), Level.ERROR
    for script in visits.unreachable if visits and Look.PAGE in step.task.look else ():
        names, matches = ", ".join(script.js + script.css), ", ".join(script.matches)
        note = Note(f"{names} was not run: no http or https page matches {matches}.", "eyes")
        has_run_elsewhere = visits and set(script.js) <= visits.scripts_run
        yield (note, Level.WARNING) if has_run_elsewhere else (replace(note, doubt=_TO_RUN_IT), Level.ERROR)


CHECK = Check("page", findings)
