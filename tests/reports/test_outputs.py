"""One run in real browsers, as a job on GitHub would make it, and each report that it leaves."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import pytest
from lxml import etree

from orchestrator.notes import RUNGS
from tests.support import CASES, ENGINES, Ran, run, write_extension
from tests.viewer import viewer

pytestmark = pytest.mark.browser

MARKUP = "<img src=x onerror=alert(1)></p>]]>&amp; {{ 7*7 }}"
HOSTILE = f"{MARKUP} 100%0A\\n::error::forged\\r::add-mask::x ##[error]forged \\x00\\x1b\\uffff\\n```\\n# heading"
DIFFERS = CASES / "popup-loose-date"
AWKWARD = "a, b: é|`"


@dataclass
class Job:
    ran: Ran
    folder: Path

    def result(self, name, engine):
        return next(row for row in self.ran.json["extensions"] if row["path"] == name)["engines"][engine]


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    top = tmp_path_factory.mktemp("checkout")
    folder = top / "extensions"
    write_extension(folder / AWKWARD / "src", background=f'\nthrow new Error("{HOSTILE}");', name=MARKUP)
    write_extension(folder / "doubted", background='fetch("https://api.example.org/");')
    write_extension(folder / "refused", browser_specific_settings={"gecko": {"strict_min_version": "999.0"}})
    (folder / "unbuilt").mkdir()
    (folder / "unbuilt" / "manifest.json").write_text("{\n\n oops")
    names = [AWKWARD, "doubted", "refused", "unbuilt", DIFFERS]
    flags = ["--json", "--junit", "out/junit.xml", "--html", "out/report.html"]
    github = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": top, "GITHUB_STEP_SUMMARY": top / "summary.md"}
    (top / "summary.md").write_text("Earlier.\n")
    return Job(run("-C", folder, "verify", *names, *flags, **github), folder)


@pytest.fixture(scope="module")
def page(job):
    with viewer() as browser:
        page = browser.new_page(offline=True)
        page.complaints, page.requests = [], []
        page.on("console", lambda message: page.complaints.append(message.text))
        page.on("request", lambda request: page.requests.append(request.url))
        page.goto((job.folder / "out" / "report.html").as_uri())
        for summary in page.locator(".entry > summary").all():
            summary.click()
        yield page


def outcomes(job, name, engine):
    cases = etree.parse(job.folder / "out" / "junit.xml").xpath(
        "//testcase[@classname=$name]", name=f"{name} [{engine}]"
    )
    assert tuple(case.get("name") for case in cases) == RUNGS
    return {case.get("name"): found for case in cases for found in case.xpath("failure|error|skipped")}


def annotations(job):
    found = re.findall(r"(?m)^::(\w+) (.*?)::(.*)$", job.ran.err)
    return [
        {"level": level, "message": unquote(message)}
        | {key: unquote(value) for key, value in (pair.split("=", 1) for pair in properties.split(","))}
        for level, properties, message in found
    ]


@pytest.mark.parametrize("engine", ENGINES)
def test_junit_has_a_case_for_each_rung(job, engine):
    assert outcomes(job, DIFFERS, engine) == {}
    [(rung, failure)] = outcomes(job, AWKWARD, engine).items()
    assert (rung, failure.tag) == ("errors", "failure")
    assert MARKUP in failure.text
    assert (
        dict(failure.getparent().attrib).items()
        >= {"file": f"extensions/{AWKWARD}/src/background.js", "line": "2"}.items()
    )
    assert [found.tag for found in outcomes(job, "unbuilt", engine).values()] == ["failure", *["skipped"] * 5]


@pytest.mark.parametrize("engine", ENGINES)
def test_junit_makes_unjudged_an_error(job, engine):
    [error] = outcomes(job, "doubted", engine).values()
    assert (error.tag, error.get("type")) == ("error", "UNJUDGED")
    assert "--route" in error.text


def test_junit_quotes_gecko_and_counts_its_cases(job):
    assert outcomes(job, "refused", "firefox")["install"].text == job.result("refused", "firefox")["refusal"]
    root = etree.parse(job.folder / "out" / "junit.xml").getroot()
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["60", "5", "2", "14"]


def test_annotations_name_the_line_in_the_repository(job):
    refused = next(job.folder.rglob("refused/manifest.json")).read_text()
    errors = [found for found in annotations(job) if found["level"] == "error"]
    assert {(found["file"], found.get("line")) for found in errors} >= {
        (f"extensions/{AWKWARD}/src/background.js", "2"),
        ("extensions/refused/manifest.json", str(refused[: refused.index("999.0")].count("\n") + 1)),
        ("extensions/unbuilt/manifest.json", "3"),
    }
    assert any(f"{MARKUP} 100%0A\n::error::forged" in found["message"] for found in errors)
    assert any(found["title"].startswith("UNJUDGED") for found in errors)
    [difference] = [found for found in annotations(job) if "differs" in found["message"]]
    assert (difference["level"], "file" in difference) == ("warning", False)


def test_nothing_forges_a_workflow_command_and_json_keeps_its_value(job):
    assert job.ran.code == 1
    assert "##[error]forged" in job.result(AWKWARD, "firefox")["errors"][0]["message"]
    assert "##[" not in job.ran.out + job.ran.err
    commands = [line for line in (job.ran.out + job.ran.err).splitlines() if line.lstrip().startswith("::")]
    assert commands
    assert all(re.match(r"::(error|warning) [^:]*title=", line) for line in commands)


def test_the_job_summary_is_appended_and_keeps_text_in_code(job):
    summary = (job.folder.parent / "summary.md").read_text("utf-8")
    assert summary.startswith("Earlier.\n### orchestrator verify: ❌ FAIL")
    assert "| `` a, b: é\\|` `` | ❌ FAIL | ❌ FAIL |" in summary
    assert "1 passed, 3 failed, 1 unjudged" in summary
    assert MARKUP in summary
    assert "<img" not in re.sub(r"(?ms)^(`{3,})text$.*?^\1$", "", summary)


def test_plain_progress_lines_off_a_terminal(job):
    assert re.findall(r"(?m)^\[(\d)/5\] [A-Z]+ ", job.ran.err) == list("12345")
    assert "\x1b" not in job.ran.err


def test_the_page_is_self_contained_and_text_stays_text(page):
    assert [url for url in page.requests if not url.startswith("data:")] == [page.url]
    assert page.complaints == []
    assert page.locator("script, [onerror]").count() == 0
    assert page.locator("summary b", has_text=MARKUP).count() == 1
    assert page.locator(".error .said", has_text=MARKUP).count() == 1


def test_the_page_shows_the_engines_side_by_side(job, page):
    assert page.locator(".refused .said").inner_text() == job.result("refused", "firefox")["refusal"]
    entry = page.locator(".entry.differs")
    assert entry.locator(".value").all_inner_texts() == ["Due in 2024", "Due in NaN"]
    assert "differs:" not in entry.inner_text()
    assert "Gecko id" in entry.locator(".changed").first.inner_text()
    left, right = (entry.get_by_alt_text(f"Popup in {name}") for name in ("Chromium", "Firefox"))
    assert all(image.evaluate("image => image.naturalWidth") > 0 for image in (left, right))
    assert left.bounding_box()["x"] < 640 < right.bounding_box()["x"]


def test_the_page_filters_and_fits_a_phone_with_no_script(page):
    page.get_by_text("Unjudged 1").click()
    assert page.locator(".entry:visible summary b").all_inner_texts() == ["doubted"]
    page.get_by_text("All 5").click()
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.set_viewport_size({"width": 1280, "height": 720})
