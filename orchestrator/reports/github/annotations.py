"""Errors and warnings as annotations on the lines that caused them."""

from collections.abc import Sequence
from itertools import chain, zip_longest

from orchestrator.reports.github.runner import WorkflowCommand, workflow_command
from orchestrator.reports.places import Repository
from orchestrator.reports.remarks import FAULTS, WARNINGS, Kind
from orchestrator.reports.rows import Row, of_kinds, rows_of
from orchestrator.text import shortened
from orchestrator.verify.result import ExtensionResult

# GitHub shows this many of each level for a step.
_SHOWN = 10
_LONGEST_MESSAGE = 4000
_LEVELS: dict[str, tuple[Kind, ...]] = {"error": FAULTS, "warning": ("untested", *WARNINGS)}
_TITLES: dict[Kind, str] = {
    "untested": "Main feature not reached in",
    "refused": "Refused by",
    "error": "FAIL in",
    "unjudged": "UNJUDGED in",
    "warning": "Warning in",
    "reduced": "Reduced function in",
}


def annotations(results: Sequence[ExtensionResult], repository: Repository) -> list[WorkflowCommand]:
    """The extensions take turns, so that one with many errors does not use up those that are shown."""
    lines: list[WorkflowCommand] = []
    listed = [(result, rows_of(result.runs)) for result in results]
    for level, kinds in _LEVELS.items():
        each = [_annotations_of(result, level, of_kinds(rows, kinds), repository) for result, rows in listed]
        lines += filter(None, chain.from_iterable(zip_longest(*each)))
    return lines


def _annotations_of(
    result: ExtensionResult, level: str, rows: Sequence[Row], repository: Repository
) -> list[WorkflowCommand]:
    lines = []
    for row in rows[:_SHOWN]:
        place = repository.place(result.path, row.note)
        title = f"{_TITLES[row.kind]} {row.browser_titles}" + ("" if result.path == "." else f" ({result.path})")
        message = shortened(row.text, _LONGEST_MESSAGE)
        lines.append(workflow_command(level, message, file=place.file, line=place.line, col=place.column, title=title))
    return lines
