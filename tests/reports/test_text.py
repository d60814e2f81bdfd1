"""The words of a report, and what it says of a run that left things untried."""

import re
from dataclasses import replace

from orchestrator.harness.pages import View
from orchestrator.notes import Note
from orchestrator.reports.github.annotations import annotations
from orchestrator.reports.github.summary import job_summary
from orchestrator.reports.places import Repository
from orchestrator.reports.verdict_json import extension_json
from orchestrator.reports.verdict_text import verdicts_text
from orchestrator.verify.result import Explored, NotReached
from orchestrator.web.cards import diagnostics_json
from orchestrator.web.findings import findings_json
from tests.reports.made_up import cards_of, made_result, page_of
from tests.support import ROOT, run

JARGON = re.compile(r"\b(eyes|hands|handoff|guest|rungs?|as it stands)\b", re.I)
MAIN = NotReached("its video controls", "Give a page with a video, with --page FILE.", is_main=True)


def every_report(result):
    page = page_of(result).body.text_content()
    return {"text": verdicts_text([result]), "html": page, "summary": job_summary([result], None)}


def test_a_warning_keeps_its_whole_text_and_repeats_no_errors_advice():
    error, warning = Note("Invalid time value", file="a.js"), Note("Invalid time value", file="b.js")
    text = verdicts_text([made_result([error], warnings=([warning, Note("Rules:\nNone found")], []))])
    assert text.count(error.advice) == 1
    assert "b.js: Invalid time value" in text and re.search(r"Rules:\n +None found", text)


def test_reports_have_plain_labels_and_json_keeps_its_names():
    error = Note("boom", realm="guest", file="content.js", line=1)
    result = made_result([error], surfaces={"content": View("Hello", "https://example.com/")})
    for report in every_report(result).values():
        assert "content script" in report and not JARGON.search(report)
    assert re.search(r"pages +read host page.*\n +use +nothing.*\n +package +your files, un", verdicts_text([result]))
    assert cards_of(result)[0].as_json()["errors"][0]["origin"] == "content script"
    chromium = extension_json(result)["engines"]["chromium"]
    assert list(chromium["rungs"])[3:] == ["eyes", "hands", "handoff"] and chromium["errors"][0]["realm"] == "guest"


def test_the_help_and_the_guides_have_plain_labels():
    guides = (ROOT / "orchestrator" / name for name in ("agent/guide.md", "frontends/mcp/instructions.md"))
    for text in (run("--help").out, *(guide.read_text("utf-8") for guide in guides)):
        assert not JARGON.search(text)


def test_an_unjudged_run_says_why_it_ends_in_fail():
    *_, meaning, why, last = verdicts_text([made_result([Note("boom", doubt="Run it again.")])]).split("\n")
    assert meaning.startswith("UNJUDGED: no fault was proved") and "so the last line says FAIL" in why
    assert last == "FAIL"


def test_an_incomplete_pass_says_on_its_verdict_row_how_much_was_left():
    result, left = made_result(explored=Explored(30, False, left=28, made=12)), "28 of 40 things left to try"
    text = verdicts_text([result])
    assert re.search(rf"verdict +PASS, incomplete: {left} +PASS, incomplete: {left}\n", text) and text.endswith(
        "\nPASS"
    )
    assert verdicts_text([result, result]).count(left) == 8
    assert [left in one.text_content() for one in page_of(result).find_class("browser")] == [True, True]
    assert page_of(result, result).find_class("entry")[0].find("summary").text_content().count(left) == 2
    assert f"| ✅ PASS, incomplete: {left} |" in job_summary([result], None)
    assert left in findings_json(result)["summary"][0] and left in cards_of(result)[0].as_json()["shortfall"]
    for other in (made_result(explored=Explored(30, True, made=40)), made_result()):
        assert not any("incomplete" in report for report in every_report(other).values())


def test_a_main_feature_that_was_not_reached_comes_first(tmp_path):
    error, warning = Note("boom", steps=("preview-open popup",)), Note("careful")
    result = made_result([error], warnings=([warning], []), explored=Explored(3, True, (MAIN,), left=2))
    for report in every_report(result).values():
        assert report.count(MAIN.why) == 1
        assert report.index(f"main feature was not reached: {MAIN.what}") < report.index("boom") < report.index("caref")
    assert MAIN.why in findings_json(result)["untested"][0]["message"]
    assert MAIN.why in cards_of(result)[1].as_json()["untested"][0]["message"]
    assert MAIN.why in diagnostics_json(cards_of(result))[0]["message"]
    assert MAIN.why in annotations([result], Repository(tmp_path, {}))[1]
    assert extension_json(result)["engines"]["firefox"]["explored"] == {
        "actions": 3,
        "complete": True,
        "left": 2,
        "host_script_ms": None,
        "not_reached": [{"what": MAIN.what, "why": MAIN.why}],
    }


def test_every_reason_for_not_reaching_something_is_in_the_text():
    missed = [NotReached(f"button {number}", f"Reason {number}.") for number in range(30)]
    alike = [replace(missed[0], what=f"link {number}") for number in range(9)]
    text = verdicts_text([made_result(explored=Explored(3, True, (*missed, *alike)))])
    assert all(text.count(one.why) == 1 for one in missed)
    assert "button 0; link 0; link 1; and 7 more. Reason 0." in text
