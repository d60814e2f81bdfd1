"""The lines under each browser's verdict: the rungs for an author, and plain claims for the reader of a share."""

from collections.abc import Iterator
from dataclasses import dataclass

from orchestrator.notes import Verdict, worst
from orchestrator.reports.labels import RUNG_LABELS, rung_cell
from orchestrator.verify.result import Run

_ANSWERS = {"PASS": "yes", "FAIL": "no", "UNJUDGED": "not proved", None: "not reached"}
_PAGES = {
    "options": "options page",
    "newtab": "new tab page",
    "side-panel": "side panel",
    "history": "history page",
    "bookmarks": "bookmarks page",
    "devtools": "page in the developer tools",
}


@dataclass(frozen=True)
class Line:
    """`verdict` is None for what was not reached."""

    subject: str
    verdict: Verdict | None
    answer: str


def rung_lines(run: Run) -> Iterator[Line]:
    for rung, verdict in run.rungs.items():
        yield Line(RUNG_LABELS[rung], verdict, rung_cell(run, rung) if verdict else _ANSWERS[None])
    for played in run.scenarios:
        yield Line("scenario", played.run.verdict, played.file)


def claims(run: Run) -> Iterator[Line]:
    """Each rests on its own evidence. A rung would not do: it gathers several kinds of fault, and passes on nothing."""
    yield _claim("The browser installs it", run.rungs["install"])
    if run.install != "applied":
        yield _claim("It runs with no error", None)
        return
    yield _no_error(run)
    yield from _pages_open(run)
    for played in run.scenarios:
        yield _claim(f"It passes its author's test {played.file}", played.run.verdict)


def _claim(subject: str, verdict: Verdict | None) -> Line:
    return Line(subject, verdict, _ANSWERS[verdict])


def _no_error(run: Run) -> Line:
    subject = "It runs with no error"
    if run.verdict == "PASS" and (run.ignored or run.all_errors):
        return Line(subject, "PASS", "apart from those that its author accepts")
    return _claim(subject, run.verdict)


def _pages_open(run: Run) -> Iterator[Line]:
    """Only the pages that were tried."""
    refusals = [one for one in run.all_errors if one.rung == "hands" and one.kind is None]
    for name in dict.fromkeys([*run.surfaces, *(one.surface for one in refusals)]):
        if name is None or name == "content":
            continue
        subject = f"Its {_PAGES.get(name, name)} opens"
        if faults := [one.verdict for one in refusals if one.surface == name]:
            yield _claim(subject, worst(faults))
        elif run.surfaces[name].blank and name != "devtools":
            yield Line(subject, "UNJUDGED", "yes, but it is blank")
        else:
            yield _claim(subject, "PASS")
