"""What a baseline hides, what it must not, and its file."""

import json
from dataclasses import replace

import pytest

from orchestrator.browsers import CHROMIUM, FIREFOX
from orchestrator.errors import UsageError
from orchestrator.notes import RUNGS, Note
from orchestrator.verify.baseline.known import Baseline
from orchestrator.verify.compare.differing import with_difference
from orchestrator.verify.result import Explored, ExtensionResult, FailedStep, Run
from orchestrator.verify.scenario import Scenario
from orchestrator.verify.scenario_runs import combined
from tests.support import page, write_extension
from tests.support import run as command

FORMAT_1 = '{"baseline_format": 1, "engines": {"firefox": [{"file": "assets/popup-*.js", "message": "TypeError: * is undefined", "count": 2}]}}'
PLAIN = frozenset()
WHOLE = Explored(9, complete=True)
OLD = Note("TypeError: e is undefined", file="assets/popup-Bx3k9_Qa.js", line=1)


def run(*errors, browser=FIREFOX, **more):
    return Run(browser, install="applied", finished=RUNGS, errors=errors, name="A", **more)


@pytest.fixture
def known(tmp_path):
    (tmp_path / "known.json").write_text("\ufeff" + FORMAT_1)
    return Baseline.read(tmp_path / "known.json", "known.json", PLAIN, updating=False)


def test_an_error_stays_known_in_a_new_bundle_and_only_as_often_as_it_was(known):
    rebuilt = [Note("TypeError: t is undefined", file="assets/popup-0aZ81mmC.js", line=line) for line in (7, 8, 9)]
    assert known.hiding(run(*rebuilt[:2])).verdict == "PASS"
    assert known.hiding(run(*rebuilt)).errors == (rebuilt[2],)
    explored = replace(known, options=frozenset(["--explore"]))
    (once,) = explored.with_gone(explored.applied_to(ExtensionResult(".", (run(rebuilt[0], explored=WHOLE),)))).runs
    assert len(once.baseline.gone) == 1


@pytest.mark.parametrize(
    "other",
    [
        run(OLD, browser=CHROMIUM),
        run(replace(OLD, message="TypeError: user is undefined")),
        run(replace(OLD, file="assets/options-Bx3k9_Qa.js")),
        run(OLD, background="failed"),
        replace(run(OLD), install="refused", refusal="No."),
    ],
)
def test_nothing_else_is_hidden(known, other):
    assert known.hiding(other).verdict == "FAIL"


def test_writing_keeps_the_other_browser_and_knows_a_difference(known):
    anew = Baseline.read(known.file, "known.json", PLAIN, updating=True)
    found = with_difference(ExtensionResult(".", (run(browser=CHROMIUM),)), "badge", {CHROMIUM: "1"}, strict=True)
    assert anew.write([anew.applied_to(found)]) == 3
    assert json.loads(known.file.read_text())["engines"] == {
        **json.loads(FORMAT_1)["engines"],
        "chromium": [{"message": "badge differs", "found_with": []}],
    }
    later = Baseline.read(known.file, "known.json", PLAIN, updating=False).applied_to(found)
    assert (later.verdict, later.differences) == ("PASS", ())


def update(file, options, *runs, scenario=None):
    """Returns how many entries the file then holds."""
    baseline = Baseline.read(file, "known.json", frozenset(options), updating=True)
    result = combined([baseline.applied_to(ExtensionResult(".", runs))], [scenario and Scenario(scenario, ())])
    return baseline.write([baseline.with_gone(result)])


CUT_SHORT = Note("Exploring was cut short.", "hands", doubt="Run it again.", kind="unfinished")


@pytest.mark.parametrize(
    ("found_with", "options", "later", "left"),
    [
        ([], [], run(), 0),
        ([], ["--strict", "--explore"], run(explored=Explored(0, complete=False)), 0),
        (["--explore"], ["--explore"], run(explored=WHOLE), 0),
        (["--explore"], ["--explore"], run(explored=Explored(1, complete=False)), 1),
        (["--explore"], ["--explore"], run(CUT_SHORT, explored=WHOLE), 1),
        (["--explore"], [], run(), 1),
        (["--strict"], [], run(), 1),
        ([], ["--open popup"], run(), 1),
        ([], [], replace(run(), finished=("build", "install")), 1),
        ([], [], replace(run(), install=None), 1),
    ],
)
def test_an_entry_is_dropped_only_by_a_run_that_would_have_met_it(tmp_path, found_with, options, later, left):
    assert update(tmp_path / "known.json", found_with, run(OLD, explored=WHOLE)) == 1
    assert update(tmp_path / "known.json", options, later) == left


def test_an_entry_of_a_scenario_needs_that_scenario_played_to_its_end(tmp_path):
    file = tmp_path / "known.json"
    assert update(file, [], run(OLD), scenario="a.txt") == 1
    assert update(file, [], run(), scenario="b.txt") == 1
    assert update(file, [], run(failed_step=FailedStep("preview-click #a")), scenario="a.txt") == 1
    assert update(file, [], run(), scenario="a.txt") == 0


def test_an_entry_that_does_not_say_how_it_was_found_needs_exploring_to_the_end(known):
    assert update(known.file, [], run()) == 2
    assert update(known.file, [], run(OLD)) == 2
    assert update(known.file, [], run(OLD)) == 2
    assert update(known.file, ["--explore"], run(explored=WHOLE)) == 0


def test_a_difference_is_dropped_only_when_the_browsers_were_compared(tmp_path):
    file, both = tmp_path / "known.json", (run(browser=CHROMIUM), run())
    differing = with_difference(ExtensionResult(".", both), "badge", {CHROMIUM: "1", FIREFOX: "2"}, strict=False)
    assert update(file, [], *differing.runs) == 2
    assert update(file, [], run()) == 2
    assert update(file, [], *both) == 0


def test_a_run_that_was_cut_short_is_never_a_known_finding(known):
    assert replace(known, takes_all=True).hiding(run(CUT_SHORT)).verdict == "UNJUDGED"


@pytest.mark.browser
def test_when_the_budget_ends_first_an_entrys_own_steps_decide(tmp_path):
    def written(budget, popup):
        files = {"popup.html": page("popup.js", '<button id="a">A</button><button id="b">B</button>')}
        write_extension(tmp_path / "ext", popup=popup, files=files)
        flags = ["--engine", "chromium", "--explore", "--budget", budget, "--baseline", "known.json"]
        command("verify", "ext", *flags, "--update-baseline", cwd=tmp_path)
        return [row["steps"][-1] for row in json.loads((tmp_path / "known.json").read_text())["engines"]["chromium"]]

    live, mended = "a.onclick = () => first();\n", "b.onclick = () => second();"
    assert written(300, live + mended) == ["preview-click #a", "preview-click #b"]
    assert written(0.1, live) == ["preview-click #a"]


@pytest.mark.parametrize(
    ("text", "words"),
    [("<<<<<<< HEAD", "line 1"), ('{"name": "a manifest"}', "no baseline"), ('{"baseline_format": 2}', "newer")],
)
def test_another_file_is_refused_and_never_replaced(tmp_path, text, words):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(UsageError, match=words):
        Baseline.read(tmp_path / "a.json", "a.json", PLAIN, updating=True)
