"""Verdicts as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from engines.events import STORAGE_AREAS
from orchestrator.harness.coverage import Coverage
from orchestrator.notes import note_json, worst
from orchestrator.reports.coverage import coverage_json
from orchestrator.verify.result import Difference, Explored, ExtensionResult, FailedStep, Known, Run, ScenarioRun


def verdicts_json(results: Sequence[ExtensionResult]) -> dict[str, Any]:
    return {"verdict": worst(result.verdict for result in results), "extensions": list(map(extension_json, results))}


def extension_json(result: ExtensionResult) -> dict[str, Any]:
    return {
        "path": result.path,
        "build": result.build,
        "verdict": result.verdict,
        "differences": [_difference_json(found) for found in result.differences],
        "engines": {run.browser.id: _run_json(run) for run in result.runs},
    }


def _difference_json(found: Difference) -> dict[str, Any]:
    return {"where": found.where, **found.by_browser, **({"steps": list(found.steps)} if found.steps else {})}


def _run_json(result: Run) -> dict[str, Any]:
    stop = result.stopped_by
    return {
        "verdict": result.verdict,
        "alive": result.alive,
        "version": result.info and result.info.version,
        "browser_build": result.info and result.info.build,
        "build": result.build,
        "rungs": {rung: verdict or "SKIPPED" for rung, verdict in result.rungs.items()},
        "install": result.install,
        "refusal": result.refusal,
        "background": result.background,
        "compiled": result.compiled,
        **({"judged": result.found_at} if result.found_at else {}),
        "adaptations": [asdict(change) for change in result.adaptations],
        "errors": [note_json(note) for note in result.errors],
        "warnings": [note_json(note) for note in result.warnings],
        **({"command": result.command} if result.command else {}),
        "ignored": result.ignored,
        **({"baseline": _baseline_json(result.baseline)} if result.baseline else {}),
        **({"updated_from": result.updated_from} if result.updated_from else {}),
        "settled": result.settled,
        "storage": {area: result.storage.get(area, {}) for area in STORAGE_AREAS},
        "surfaces": {
            name: {"text": view.text, "url": view.url, "closed": view.closed} for name, view in result.surfaces.items()
        },
        **({"scenarios": list(map(_scenario_json, result.scenarios))} if result.scenarios else {}),
        **({"failed_step": _failed_step(result.failed_step)} if result.failed_step else {}),
        "coverage": coverage_json(result.coverage or Coverage()),
        **({"explored": _explored_json(result.explored)} if result.explored else {}),
        "error": stop and {"code": stop.code, "message": stop.sentence},
    }


def _scenario_json(played: ScenarioRun) -> dict[str, Any]:
    failed = played.run.failed_step
    return {"file": played.file, "verdict": played.run.verdict} | (
        {"failed_step": _failed_step(failed)} if failed else {}
    )


def _baseline_json(known: Known) -> dict[str, int]:
    return {"hidden": len(known.hidden), "gone": len(known.gone), "untried": known.untried}


def _explored_json(explored: Explored) -> dict[str, Any]:
    return {
        "actions": explored.actions,
        "complete": explored.complete,
        "left": explored.left,
        "host_script_ms": None if explored.script_seconds is None else round(explored.script_seconds * 1000),
        "not_reached": [{"what": one.what, "why": one.why} for one in explored.not_reached],
    }


def _failed_step(step: FailedStep) -> dict[str, str | None]:
    return {"line": step.line, "tree": step.tree}
