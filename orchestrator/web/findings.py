"""What exploring found, as the page lists it."""

from typing import Any

from orchestrator.harness.coverage import Coverage
from orchestrator.notes import note_json
from orchestrator.reports.coverage import coverage_json
from orchestrator.reports.remarks import across_browsers, remarks_of
from orchestrator.reports.verdict_text import coverage_cell, explored_cell
from orchestrator.verify.result import ExtensionResult


def findings_json(result: ExtensionResult) -> dict[str, Any]:
    """`notRun` has, by file, the lines of the functions that ran in no browser."""
    found = across_browsers(result, ("error", "unjudged", "warning"))
    ran = Coverage()
    for run in result.runs:
        ran |= run.coverage or Coverage()
    summary = [
        f"{run.browser.title}: {explored_cell(run)}, and {coverage_cell(run)}."
        if run.explored
        else f"{run.browser.title} was not explored. {remarks_of(run)[0].note.message}"
        for run in result.runs
    ]
    return {
        "summary": summary,
        "findings": [
            {**note_json(remark.note), "level": "error" if remark.kind == "error" else "warning", "origin": browsers}
            for remark, browsers in found.items()
            if remark.note.steps
        ],
        "notRun": {file: counts["not_run"] for file, counts in coverage_json(ran)["files"].items()},
    }
