"""Lists of steps for the report, each step with what every browser made of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from orchestrator.reports.rows import rows_of
from orchestrator.verify.result import ExtensionResult, ScenarioRun, StepSeen


@dataclass(frozen=True)
class Row:
    """`seen` has a place for each of the result's runs, and None for a browser that did not do the step."""

    line: str
    seen: tuple[StepSeen | None, ...]

    @property
    def has_fault(self) -> bool:
        return any(one.failure or any(change.what == "error" for change in one.changes) for one in self.seen if one)


@dataclass(frozen=True)
class Timeline:
    """`finding` is the message of what exploring found, or None for a scenario."""

    finding: str | None
    rows: list[Row]
    scenario: Sequence[ScenarioRun] = ()
    """In each browser."""

    @property
    def first_shown(self) -> Row:
        failed = (row for row in self.rows if any(one and one.failure for one in row.seen))
        return next(failed, None) or next((row for row in self.rows if row.has_fault), self.rows[-1])


def timelines_of(result: ExtensionResult) -> Iterator[Timeline]:
    for played in zip(*(run.scenarios for run in result.runs), strict=True):
        if rows := _rows([one.run.trace for one in played]):
            yield Timeline(None, rows, played)
    # A finding is shown once, though each browser may have reached it by steps of its own.
    traced = {lines for run in result.runs for lines in run.finding_traces}
    messages: dict[tuple[str, ...], str] = {}
    for finding in rows_of(result.runs):
        ways = (finding.note.steps, *(one.note.steps for one in finding.sightings))
        if lines := next((lines for lines in ways if lines in traced), None):
            messages.setdefault(lines, finding.note.message.partition("\n")[0])
    for lines, message in messages.items():
        if rows := _rows([run.finding_traces.get(lines, ()) for run in result.runs]):
            yield Timeline(message, rows)


def _rows(traces: Sequence[Sequence[StepSeen]]) -> list[Row]:
    """A scenario's line may be for one browser alone."""
    numbered = [{step.number or index: step for index, step in enumerate(trace, 1)} for trace in traces]
    lines = {number: step.line for steps in numbered for number, step in steps.items()}
    return [Row(lines[number], tuple(steps.get(number) for steps in numbered)) for number in sorted(lines)]
