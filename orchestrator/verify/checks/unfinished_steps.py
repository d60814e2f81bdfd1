"""A step that hung, stalled, brought the browser down or filled it with tabs."""

from collections.abc import Iterator

from orchestrator.notes import Note
from orchestrator.verify.checks.check import Check, Finding, Runs
from orchestrator.verify.record.trace import Source, StepOutcome

_NOT_SEEN_TO_END = "We ended the browser there, so the step was not seen to work. Try it by hand."


def findings(runs: Runs) -> Iterator[Finding]:
    for trace in runs.first_traces:
        step = trace.steps[-1]
        is_line = step.task.source is Source.SCENARIO
        reason = f"At line {step.task.line_number} of {trace.scenario}: {step.reason}" if is_line else str(step.reason)
        # A browser may die or stall for reasons of its own, so those count only when the same steps do it again.
        note, runs_needed = {
            StepOutcome.HUNG: (
                Note(f"{reason} The extension's code may never yield: it has kept the CPU busy since."),
                0,
            ),
            StepOutcome.TOO_MANY_TABS: (Note(reason, doubt=_NOT_SEEN_TO_END), 0),
            StepOutcome.PAGE_LOST: (Note(reason, doubt=_NOT_SEEN_TO_END if step.is_exploring else None), 1),
            StepOutcome.STALLED: (Note(reason, doubt=_NOT_SEEN_TO_END), 1),
            StepOutcome.CRASHED: (Note(f"The extension brought the browser down twice. {reason}"), 1),
        }.get(step.outcome, (None, 0))
        if note:
            yield Finding(note, (trace,), len(trace.steps), frozenset([step.outcome]), runs_needed=runs_needed)


CHECK = Check("unfinished-step", findings)
