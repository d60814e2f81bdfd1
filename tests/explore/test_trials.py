"""Small extensions that each stand for a kind of fault which shows only in use, and the same with the fault mended."""

import json
import re
import shlex

import pytest

from tests.explore.errors_only import ERRORS_ONLY
from tests.support import ENGINES, ROOT, run

pytestmark = pytest.mark.browser

TRIALS = ROOT / "tests" / "trials" / "explore"
RUNS = {
    f"{file.parent.name}/{shlex.split(wanted['args'])[1]}": wanted
    for file in sorted(TRIALS.glob("*/expected.json"))
    for wanted in json.loads(file.read_text("utf-8"))["runs"]
}
STEPS = {
    "alarm-in-half-an-hour/ext": ["preview-alarm sync"],
    "clipboard-in-worker-command/ext": ["preview-command copy-address"],
    "injected-button-xray-typed-array/ext": ["preview-click #measure"],
    "listener-registered-after-await/ext": [
        "preview-suspend",
        "preview-action",
        "expect-error 'misses the event that wakes the background' --timeout 0 --absent",
    ],
    "permission-request-after-await/ext": ["preview-open popup", "preview-click #enable"],
    "second-injection-redeclares-const/ext": ["preview-action", "preview-action"],
    "trusted-types-inner-html/ext": ["preview-navigate strict"],
}


@pytest.fixture(scope="module")
def explored():
    # A slow machine must not end a walk early.
    ran = run("verify", *RUNS, "--explore", "--budget", "300", "--json", cwd=TRIALS, **ERRORS_ONLY)
    return {row["path"]: row for row in ran.json["extensions"]}


@pytest.mark.parametrize("path", RUNS)
def test_a_trial_gets_its_verdict_and_the_fewest_steps(explored, path):
    wanted, row = RUNS[path], explored[path]
    said = json.dumps([row["differences"], *(one["errors"] for one in row["engines"].values())])
    assert re.search(wanted.get("says", ""), said), said
    assert len(row["differences"]) == wanted.get("differences", len(row["differences"]))
    for engine in ENGINES:
        result = row["engines"][engine]
        assert (result["verdict"], result["explored"]["complete"]) == (wanted[engine], True), result["errors"]
        assert len(result["errors"]) == (wanted[engine] == "FAIL")
        for error in result["errors"]:
            assert f"{error['file']}:{error['line']}" == wanted.get("at") or "at" not in wanted
            assert error["steps"] == STEPS.get(path, error["steps"])


@pytest.mark.parametrize("name", ["listener-registered-after-await", "tab-event-reads-closed-tab"])
def test_the_steps_fail_as_a_plain_scenario_and_pass_once_the_fault_is_mended(explored, tmp_path, name):
    (error,) = explored[f"{name}/ext"]["engines"]["firefox"]["errors"]
    (tmp_path / "steps.txt").write_text("\n".join(error["steps"]))
    paths = [TRIALS / name / "ext", TRIALS / name / "mended"]
    broken, mended = run("verify", *paths, "--scenario", "steps.txt", "--json", cwd=tmp_path).json["extensions"]
    for engine in ENGINES:
        assert (error["file"], error["line"]) in [
            (one["file"], one["line"]) for one in broken["engines"][engine]["errors"]
        ]
    assert mended["verdict"] == "PASS"


def test_a_difference_ends_in_an_expectation_that_only_one_browser_meets(explored, tmp_path):
    (difference,) = explored["difference-three-steps-in/ext"]["differences"]
    assert (len(difference["steps"]), difference["steps"][-1]) == (5, "expect-text V8")
    (tmp_path / "steps.txt").write_text("\n".join([*difference["steps"][:-1], "expect-text V8 --timeout 0.2"]))
    engines = run(
        "verify", TRIALS / "difference-three-steps-in/ext", "--scenario", "steps.txt", "--json", cwd=tmp_path
    ).engines
    assert [engines[engine]["verdict"] for engine in ("chromium", "firefox")] == ["PASS", "FAIL"]


def test_suspend_alone_fails_a_listener_that_is_added_late():
    folder = TRIALS / "listener-registered-after-await"
    broken, mended = run("verify", folder / "ext", folder / "mended", "--suspend", "--json").json["extensions"]
    for result in broken["engines"].values():
        assert [(one["line"], "action.onClicked misses" in one["message"]) for one in result["errors"]] == [(3, True)]
    assert mended["verdict"] == "PASS"
