"""Verdicts as JUnit XML: a suite for each extension and engine, and a case for each rung and each scenario."""

from collections.abc import Sequence

from lxml import etree

from orchestrator.notes import Rung, Verdict
from orchestrator.reports.coverage import coverage_phrase
from orchestrator.reports.places import Repository
from orchestrator.reports.remarks import FAULTS, Remark, remarks_of
from orchestrator.text import hanging, one_line, printable
from orchestrator.verify.result import ExtensionResult, Run

_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
_LONGEST_MESSAGE = 500


def junit_xml(results: Sequence[ExtensionResult], repository: Repository) -> bytes:
    root = etree.Element("testsuites", name="orchestrator verify")
    for result in results:
        for run in result.runs:
            _add_suite(root, result.path, run, repository)
    _count(root, sum(run.seconds for result in results for run in result.runs))
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)


def _add_suite(root: etree._Element, path: str, run: Run, repository: Repository) -> None:
    name = f"{one_line(path)} [{run.browser.id}]"
    suite = _add(root, "testsuite", name=name)
    facts = {"extension": path, "engine": run.browser.id, "verdict": run.verdict, "build": run.build}
    if run.info:
        facts |= {"version": run.info.version, "browser_build": run.info.build}
    if run.coverage:
        facts["coverage"] = coverage_phrase(run.coverage)
    properties = _add(suite, "properties")
    for key, value in facts.items():
        if value:
            _add(properties, "property", name=key, value=value)
    remarks = remarks_of(run)
    for rung in run.rungs:
        own = [remark for remark in remarks if remark.note.rung == rung]
        faults = [remark for remark in own if remark.kind in FAULTS]
        place = repository.place(path, faults[0].note) if faults else None
        case = _add(suite, "testcase", classname=name, name=rung, file=place and place.file, line=place and place.line)
        case.set("time", f"{_seconds_of(run, rung):.3f}")
        _add_outcome(case, run.rungs[rung], faults)
        if others := [hanging(f"{remark.kind}: ", remark.text) for remark in own if remark not in faults]:
            _add(case, "system-out", "\n".join(others))
    for played in run.scenarios:
        # Its time is in the rungs' cases.
        case = _add(suite, "testcase", classname=name, name=f"scenario {one_line(played.file)}")
        _add_outcome(case, played.run.verdict, [one for one in remarks_of(played.run) if one.kind in FAULTS])
    _count(suite, run.seconds)


def _seconds_of(run: Run, rung: Rung) -> float:
    """What no step took went on starting the browser and installing, so the cases add up to their suite."""
    rest = max(run.seconds - sum(run.rung_seconds.values()), 0)
    return run.rung_seconds.get(rung, 0) + rest * (rung == ("install" if run.install else "build"))


def _add_outcome(case: etree._Element, verdict: Verdict | None, faults: Sequence[Remark]) -> None:
    """UNJUDGED is an error, since every reader counts a skipped case towards a green run."""
    if faults:
        tag, verdict = ("failure", "FAIL") if verdict == "FAIL" else ("error", "UNJUDGED")
        headline = f"{verdict}: {faults[0].text}".partition("\n")[0][:_LONGEST_MESSAGE]
        _add(case, tag, "\n\n".join(fault.text for fault in faults), type=verdict, message=headline)
    elif verdict is None:
        _add(case, "skipped", message="Not reached: an earlier part of the verdict did not pass.")


def _add(parent: etree._Element, tag: str, text: str | None = None, **attributes: object) -> etree._Element:
    child = etree.SubElement(parent, tag, {key: printable(str(one)) for key, one in attributes.items() if one})
    child.text = text and printable(text)
    return child


def _count(element: etree._Element, seconds: float) -> None:
    for attribute, tag in _COUNTED.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))
    element.set("time", f"{seconds:.3f}")
