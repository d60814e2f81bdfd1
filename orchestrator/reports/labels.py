"""What text and pages call the parts of a verdict. JSON and JUnit keep the names in `RUNGS`."""

from collections.abc import Mapping

from manifest_adapters.records import FAMILY_TITLES
from orchestrator.notes import Rung
from orchestrator.reports.coverage import coverage_phrase
from orchestrator.text import counted
from orchestrator.verify.result import Run

RUNG_LABELS: Mapping[Rung, str] = {
    "build": "build",
    "install": "install",
    "errors": "errors",
    "eyes": "pages",
    "hands": "use",
    "handoff": "package",
}
UNJUDGED_MEANS = "UNJUDGED: no fault was proved, but the extension was not seen to work either."


def browser_title(run: Run) -> str:
    return f"{FAMILY_TITLES[run.browser.family]} {run.info.version}" if run.info else run.browser.title


def coverage_cell(run: Run) -> str:
    return coverage_phrase(run.coverage) if run.coverage else "-"


def explored_cell(run: Run) -> str:
    if not run.explored:
        return "-"
    return counted(run.explored.actions, "action") + ("" if run.explored.complete else ", out of time")


def shortfall(run: Run) -> str | None:
    """How much a PASS left untried, when exploring ran out of time."""
    explored = run.explored
    if run.verdict != "PASS" or not explored or explored.complete:
        return None
    if not explored.left:
        return "incomplete: out of time"
    return f"incomplete: {explored.left} of {counted(explored.left + explored.made, 'thing')} left to try"


def verdict_cell(run: Run) -> str:
    return ", ".join(filter(None, [run.verdict, shortfall(run)]))


def rung_cell(run: Run, rung: Rung) -> str:
    verdict = run.rungs[rung]
    if rung == "install" and run.install:
        return "installed" if run.install == "applied" else "refused"
    if verdict is None:
        return "-"
    if verdict != "PASS":
        return f"{verdict}, {counted(sum(error.rung == rung for error in run.errors), 'error')}"
    opened = [name for name in run.surfaces if name != "content"]
    read = [
        ("host page" if name == "content" else name) + (" (closed itself)" if view.closed else "")
        for name, view in run.surfaces.items()
    ]
    return {
        "build": f"ok, {counted(len(run.adaptations), 'change')}" if run.adaptations else "ok",
        "errors": "none" + (f", background {run.background}" if run.background != "none" else ""),
        "eyes": f"read {', '.join(read)}" if read else "none to read",
        "hands": f"opened {', '.join(opened)}" if opened else "nothing to open",
        "handoff": "your files, " + ("adapted" if run.adaptations else "compiled" if run.compiled else "unchanged"),
    }.get(rung, "ok")
