"""Errors and warnings as annotations on the lines that caused them."""

from collections.abc import Sequence
from itertools import chain, zip_longest

from orchestrator.reports.github.runner import WorkflowCommand, workflow_command
from orchestrator.reports.places import Repository
from orchestrator.reports.remarks import FAULTS, WARNINGS, Kind, across_browsers
from orchestrator.text import shortened
from orchestrator.verify.result import ExtensionResult

# GitHub shows this many of each level for a step.
_SHOWN = 10
_LONGEST_MESSAGE = 4000
_TITLES: dict[Kind, str] = {
    "refused": "Refused by",
    "error": "FAIL in",
    "unjudged": "UNJUDGED in",
    "warning": "Warning in",
    "reduced": "Reduced function in",
}


def annotations(results: Sequence[ExtensionResult], repository: Repository) -> list[WorkflowCommand]:
    """The extensions take turns, so that one with many errors does not use up those that are shown."""
    lines: list[WorkflowCommand] = []
    for level, kinds in (("error", FAULTS), ("warning", WARNINGS)):
        each = [_annotations_of(result, level, kinds, repository) for result in results]
        lines += filter(None, chain.from_iterable(zip_longest(*each)))
    return lines


def _annotations_of(
    result: ExtensionResult, level: str, kinds: Sequence[Kind], repository: Repository
) -> list[WorkflowCommand]:
    lines = []
    for remark, engines in list(across_browsers(result, kinds).items())[:_SHOWN]:
        place = repository.place(result.path, remark.note)
        title = f"{_TITLES[remark.kind]} {engines}" + ("" if result.path == "." else f" ({result.path})")
        message = shortened(remark.text, _LONGEST_MESSAGE)
        lines.append(workflow_command(level, message, file=place.file, line=place.line, col=place.column, title=title))
    return lines
