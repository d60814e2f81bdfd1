"""An author's own pytest run, under xdist, with the plugin found as an installed one is."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from lxml import etree

from tests.support import COUNTER, ENGINES, ROOT, environment, write_extension

THEIR_TESTS = """
import pytest
from orchestrator.testing import CommandFailed


def test_it_starts_afresh_and_has_every_method(preview, tmp_path):
    assert preview.storage() == {}
    assert preview.logs("background") == ["Counter started: install"]
    preview.navigate("search")
    preview.type("input", "rivers", host=True)
    assert preview.text("input") == "rivers"
    preview.suspend()
    preview.action()
    assert 'button "Add one"' in preview.describe()
    assert preview.eval("navigator.userAgent.includes('Firefox')") is (preview.engine == "firefox")
    preview.click("#add")
    preview.expect_storage("count", 1)
    assert preview.screenshot(tmp_path / "shot.png") == tmp_path / f"shot-{preview.engine}.png"
    preview.cookie("theme", "dark")
    assert preview.cookies() == {"theme": "dark"}
    with pytest.raises(CommandFailed, match="no-reference"):
        preview.expect_screenshot("none.png")
    with pytest.raises(CommandFailed) as failed:
        preview.click("#none")
    assert failed.value.code == "no-match"


def test_a_wrong_expectation(preview):
    preview.open("popup")
    preview.expect_text("#count", "7", timeout=0.2)


@pytest.mark.extension("late")
def test_a_late_error(preview):
    preview.open("popup")


@pytest.mark.extension("late", routes=["https://api.test/*=answer.txt"])
def test_a_route_and_an_error_that_it_expects(preview):
    preview.command("go")
    preview.menu("item")
    preview.expect_storage("answer", "42")
    preview.expect_storage("menu", True)
    preview.open("popup")
    preview.expect_text("thrown")
    assert "missing" in preview.errors()[0]


@pytest.mark.extension("with-suite")
def test_the_suites_page_route_and_baseline(preview):
    preview.expect_storage("seen", "Cart 42")


@pytest.mark.extension("refused")
def test_a_refused_install(preview):
    pass


def test_without_a_browser():
    pass
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    top = tmp_path_factory.mktemp("their-project")
    shutil.copytree(COUNTER, top / "extension")
    write_extension(top / "refused", version=7)
    write_extension(
        top / "late",
        "chrome.runtime.onInstalled.addListener(() => chrome.contextMenus.create({ id: 'item', title: 'Item' }));"
        "chrome.contextMenus.onClicked.addListener(() => chrome.storage.local.set({ menu: true }));"
        "chrome.commands.onCommand.addListener(async () =>"
        " chrome.storage.local.set({ answer: await (await fetch('https://api.test/x')).text() }));",
        popup="setTimeout(() => { out.textContent = 'thrown'; missing(); }, 300);",
        permissions=["storage", "contextMenus"],
        host_permissions=["https://api.test/*"],
        commands={"go": {"description": "Go"}},
    )
    known = [{"file": "content.js", "message": f"{lead}Error: known"} for lead in ("", "Uncaught ")]
    suite = {
        "orchestrator.toml": 'baseline = "known.json"\npages = {"https://shop.test/*" = "cart.html"}\n'
        'routes = [{url = "https://shop.test/n", body = "42"}]',
        "known.json": json.dumps({"baseline_format": 1, "engines": dict.fromkeys(ENGINES, known)}),
        "cart.html": "<title>Cart</title>",
    }
    content = """fetch(new URL('/n', location)).then(async (reply) =>
      chrome.storage.local.set({ seen: `${document.title} ${await reply.text()}` }));
    throw new Error('known');"""
    write_extension(top / "with-suite", content=content, matches=["https://shop.test/*"], files=suite)
    (top / "answer.txt").write_text("42")
    (top / "pytest.ini").write_text("[pytest]\nextension_path = extension\n")
    (top / "test_theirs.py").write_text(THEIR_TESTS)
    (top / "test_manual.py").write_text(
        re.search(r"```python\n(.*?)```", (ROOT / "docs/testing.md").read_text(), re.S)[1]
    )
    return top


def their_pytest(project, *flags):
    command = [sys.executable, "-m", "pytest", "--strict-markers", *flags]
    return subprocess.run(command, cwd=project, env=environment(), capture_output=True, text=True)


@pytest.fixture(scope="module")
def outcomes(project):
    """One worker, so that each test meets the browsers that the one before it has used."""
    their_pytest(project, "-n", "1", "--junitxml", "results.xml", "--extension-coverage", "lcov.info")
    cases = etree.parse(project / "results.xml").iter("testcase")
    return {case.get("name"): [(fault.tag, fault.text) for fault in case] for case in cases}


@pytest.mark.browser
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "name",
    [
        "it_counts",
        "it_starts_afresh_and_has_every_method",
        "a_route_and_an_error_that_it_expects",
        "the_suites_page_route_and_baseline",
    ],
)
def test_a_good_test_passes_in_each_engine(outcomes, name, engine):
    assert outcomes[f"test_{name}[{engine}]"] == []


@pytest.mark.browser
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("name", "kind", "said"),
    [
        ("a_wrong_expectation", "failure", 'Expected "7", but #count inside the popup shows "0"'),
        ("a_late_error", "failure", "popup.js:1: "),
        ("a_refused_install", "error", "refused the build: "),
    ],
)
def test_a_bad_one_fails_with_the_reason(outcomes, engine, name, kind, said):
    ((tag, text),) = outcomes[f"test_{name}[{engine}]"]
    assert tag == kind
    assert said in text


@pytest.mark.browser
def test_the_workers_coverage_is_written_as_lcov(outcomes, project):
    record = (project / "lcov.info").read_text().split("SF:extension/popup.js\n")[1].partition("end_of_record")[0]
    assert 0 < record.count("FNDA:0,") < record.count("FNDA:1,")


@pytest.mark.browser
def test_a_test_that_takes_no_preview_runs_once(outcomes):
    assert [name for name in outcomes if "without" in name] == ["test_without_a_browser"]


def test_one_engine_can_be_chosen(project):
    listed = their_pytest(project, "test_manual.py", "--extension-engine", "firefox", "--collect-only", "-q").stdout
    assert re.findall(r"test_it_counts\[(\w+)\]", listed) == ["firefox"]
