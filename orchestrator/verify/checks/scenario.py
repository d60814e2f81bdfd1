"""A scenario's line that failed, or that had to be simulated."""

from collections.abc import Iterator

from orchestrator.notes import Note
from orchestrator.verify.checks.check import Check, Finding, Level, Runs
from orchestrator.verify.record.trace import Source


def findings(runs: Runs) -> Iterator[Finding]:
    for trace in runs.first_traces:
        for length, step in enumerate(trace.steps, 1):
            if step.task.source is not Source.SCENARIO or not step.reason or step.ends_trace:
                continue
            number, command = step.task.line_number, step.action.command
            ending = "stopped" if step.is_in_doubt else "failed"
            if step.is_done:
                message, level = f"{command} was simulated: {step.reason}.", Level.WARNING
            else:
                message, level = f"The scenario {ending} at line {number}, {command}. {step.reason}", Level.ERROR
            doubt = "This line and those after it have proved nothing." if step.is_in_doubt else None
            note = Note(message, "hands", file=trace.scenario, line=number, doubt=doubt, kind="scenario")
            yield Finding(note, (trace,), length, frozenset([(number, level)]), level)


CHECK = Check("scenario", findings)
