"""The rows of a verdict, and what exploring found, as the page lists them."""

from collections.abc import Sequence
from typing import Any

from orchestrator.harness.coverage import Coverage
from orchestrator.notes import note_json
from orchestrator.reports.coverage import coverage_json
from orchestrator.reports.labels import coverage_cell, explored_cell, verdict_cell
from orchestrator.reports.remarks import FAULTS, remarks_of
from orchestrator.reports.rows import Row, of_kinds, rows_of
from orchestrator.verify.result import ExtensionResult
from orchestrator.web.open_findings import OpenFinding, Replayed


def row_json(row: Row, origin: str | None) -> dict[str, Any]:
    """`origin` stands beside its place. `places` are all the lines to underline."""
    places = {one.note.location: one.note for one in row.sightings if one.note.line}
    return {
        **note_json(row.note),
        "level": "error" if row.kind in FAULTS else "warning",
        "origin": origin,
        "also": list(row.also),
        "places": [{"file": note.file, "line": note.line, "column": note.column} for note in places.values()],
    }


def findings_json(result: ExtensionResult) -> dict[str, Any]:
    """`notRun` has, by file, the lines of the functions that ran in no browser."""
    rows = rows_of(result.runs)
    ran = Coverage()
    for run in result.runs:
        ran |= run.coverage or Coverage()
    summary = [
        f"{run.browser.title}: {verdict_cell(run)}. {explored_cell(run)}, and {coverage_cell(run)}."
        if run.explored
        else f"{run.browser.title} was not explored. {remarks_of(run)[0].note.message}"
        for run in result.runs
    ]
    return {
        "untested": [row_json(row, row.browser_titles) for row in of_kinds(rows, ["untested"])],
        "summary": summary,
        "findings": list(map(_finding_json, _with_steps(rows))),
        "notes": [f"{row.browser_titles}: {row.text}" for row in of_kinds(rows, ["note"])],
        "notRun": {file: counts["not_run"] for file, counts in coverage_json(ran)["files"].items()},
    }


def replayed_json(explored: ExtensionResult, now: Replayed) -> dict[str, Any]:
    """What exploring found, as it stands on a later build."""
    current = _with_steps(rows_of(now.result.runs))
    still = {one.note.steps for row in current for one in row.sightings}

    def earlier_json(row: Row) -> dict[str, Any]:
        errors = {OpenFinding(one.browser, one.note) for one in row.sightings if one.kind in FAULTS}
        if errors and errors <= now.gone:
            return _finding_json(row) | {
                "level": "gone",
                "advice": None,
                "explanation": None,
                "also": ["Its steps no longer bring it."],
            }
        return _finding_json(row) | {"also": [*row.also, "It has not been checked on this build."]}

    earlier = [row for row in _with_steps(rows_of(explored.runs)) if row.note.steps not in still]
    findings = [*map(_finding_json, current), *map(earlier_json, earlier)]
    return {
        "findings": findings,
        "since": f"Exploring ran on build {explored.build}. Its errors are replayed on each new one.",
    }


def _with_steps(rows: Sequence[Row]) -> list[Row]:
    return [row for row in of_kinds(rows, ["error", "unjudged", "warning"]) if row.note.steps]


def _finding_json(row: Row) -> dict[str, Any]:
    return row_json(row, row.browser_titles) | {"level": "error" if row.kind == "error" else "warning"}
