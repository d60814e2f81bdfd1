"""Lists of steps for the report, each step with what every browser made of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from orchestrator.harness.pages import Layout
from orchestrator.reports.rows import Row as Finding
from orchestrator.reports.rows import rows_of
from orchestrator.verify.result import ExtensionResult, ScenarioRun, StepSeen


@dataclass(frozen=True)
class Row:
    """`seen` has a place for each of the result's runs, and None for a browser that did not do the step."""

    number: int
    """Its line in the scenario's file, or its place among the finding's steps."""
    line: str
    seen: tuple[StepSeen | None, ...]
    finding: Finding | None = None
    """The timeline's, if it shows at this step."""

    @property
    def steps(self) -> list[StepSeen]:
        return [one for one in self.seen if one and one.was_run]

    @property
    def status(self) -> str:
        """As the page's classes have it."""
        if any(one.has_error or (one.failure and not one.is_in_doubt) for one in self.steps):
            return "FAIL"
        if self.finding:
            return "FAIL" if self.finding.kind == "error" else "UNJUDGED"
        return "UNJUDGED" if any(one.failure for one in self.steps) else "PASS" if self.steps else "unreached"

    def differing_from(self, step: StepSeen) -> list[Layout]:
        is_of_the_page = self.finding and self.finding.note.message.startswith("surfaces.")
        return [one.layout for one in self.steps if is_of_the_page and one.layout and one is not step]

    def said_of(self, step: StepSeen) -> str:
        """The message whose quote is to be marked. A line that failed at an element has that marked instead."""
        if step.failure:
            return "" if step.layout and step.layout.target else step.failure
        return self.finding.note.message if self.finding and self.finding.note.kind else ""


@dataclass(frozen=True)
class Timeline:
    """`finding` is the message of what exploring found, or None for a scenario."""

    finding: str | None
    rows: list[Row]
    scenario: Sequence[ScenarioRun] = ()
    """In each browser."""

    @property
    def first_shown(self) -> Row:
        own = (row for row in self.rows if row.finding)
        failed = (row for row in self.rows if any(one.failure for one in row.steps))
        with_errors = (row for row in self.rows if row.status == "FAIL")
        done = (row for row in reversed(self.rows) if row.steps)
        return next(chain(own, failed, with_errors, done), self.rows[0])


def timelines_of(result: ExtensionResult) -> Iterator[Timeline]:
    for played in zip(*(run.scenarios for run in result.runs), strict=True):
        if rows := _scenario_rows([one.run.trace for one in played]):
            yield Timeline(None, rows, played)
    # A finding is shown once, though each browser may have reached it by steps of its own.
    traced = {lines for run in result.runs for lines, trace in run.finding_traces.items() if trace}
    shown = set()
    for finding in rows_of(result.runs):
        ways = (finding.note.steps, *(one.note.steps for one in finding.sightings))
        if lines := next((lines for lines in ways if lines in traced), None):
            rows = _finding_rows(lines, [run.finding_traces.get(lines, ()) for run in result.runs])
            at = _where_it_shows(finding, rows)
            if (lines, at) not in shown:
                shown.add((lines, at))
                rows[at] = replace(rows[at], finding=finding)
                yield Timeline(finding.note.message.partition("\n")[0], rows)


def _scenario_rows(traces: Sequence[Sequence[StepSeen]]) -> list[Row]:
    """A line may be for one browser alone."""
    numbered = [{step.number or index: step for index, step in enumerate(trace, 1)} for trace in traces]
    # One that was not run may hide more of its text.
    in_order = sorted((pair for steps in numbered for pair in steps.items()), key=lambda pair: pair[1].was_run)
    lines = {number: step.line for number, step in in_order}
    return [Row(number, lines[number], tuple(steps.get(number) for steps in numbered)) for number in sorted(lines)]


def _finding_rows(lines: Sequence[str], traces: Sequence[Sequence[StepSeen]]) -> list[Row]:
    """Numbered as the finding's lines are. Those of a scenario ahead of it, and a last expectation, have no picture."""
    played = [step.line for step in max(traces, key=len)]
    starts = [at for at in range(len(lines)) if list(lines[at : at + len(played)]) == played]
    start, lines = (starts[-1], lines) if starts else (0, played)
    numbered = [dict(enumerate(trace, start)) for trace in traces]
    return [Row(at + 1, line, tuple(steps.get(at) for steps in numbered)) for at, line in enumerate(lines)]


def _where_it_shows(finding: Finding, rows: Sequence[Row]) -> int:
    """The first step with its error. What a check has found shows at the last."""
    own = {one.note.headline for one in finding.sightings}
    errors = ({change.after for one in row.steps for change in one.changes if change.is_error} for row in rows)
    last = max(at for at, row in enumerate(rows) if row.steps)
    return next((at for at, seen in enumerate(errors) if own & seen), last)
