"""A step that hung, stalled, brought the browser down or filled it with tabs."""

from collections.abc import Iterator

from orchestrator.notes import Note
from orchestrator.verify.checks.check import Check, Finding, Runs
from orchestrator.verify.record.trace import BY_CHANCE, Source, StepOutcome

_NOT_SEEN_TO_END = "We ended the browser there, so the step was not seen to work. Try it by hand."


def findings(runs: Runs) -> Iterator[Finding]:
    for trace in runs.first_traces:
        step = trace.steps[-1]
        is_line = step.task.source is Source.SCENARIO
        reason = f"At line {step.task.line_number} of {trace.scenario}: {step.reason}" if is_line else str(step.reason)
        note = {
            StepOutcome.HUNG: Note(f"{reason} The extension's code may never yield: it has kept the CPU busy since."),
            StepOutcome.TOO_MANY_TABS: Note(reason, doubt=_NOT_SEEN_TO_END),
            StepOutcome.PAGE_LOST: Note(reason, doubt=_NOT_SEEN_TO_END if step.is_exploring else None),
            StepOutcome.STALLED: Note(reason, doubt=_NOT_SEEN_TO_END),
            StepOutcome.CRASHED: Note(f"The extension brought the browser down twice. {reason}"),
        }.get(step.outcome)
        if note:
            may_be_chance = step.outcome in BY_CHANCE
            key = (step.outcome, step.action) if may_be_chance else step.outcome
            yield Finding(note, (trace,), len(trace.steps), frozenset([key]), runs_needed=int(may_be_chance))


CHECK = Check("unfinished-step", findings)
