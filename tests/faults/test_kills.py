"""A browser, its driver or an extension's process, killed at each rung of one batch."""

import pytest

from tests.faults.trial import PLANTED, Trial, guilty, innocent, lanes_by_name, places
from tests.support import ENGINES, write_extension

# `build` is the moment after an extension has been judged, and `launch` the start that follows its kill.
KILLS = [
    "browser at install, browser at launch",
    "browser at errors, browser at build",
    "browser at eyes",
    "browser at hands",
    "browser at handoff",
    "driver at install",
    "driver at errors, driver at build",
    "driver at eyes",
    "driver at hands",
    "driver at handoff",
]
CRASH = "extension-process at errors"

pytestmark = pytest.mark.parametrize("engine", ENGINES)


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    trial = Trial(tmp_path_factory.mktemp("kills"))
    yield trial
    trial.close()


@pytest.fixture(scope="module")
def results(trial):
    trial.sabotage("driver at launch")
    trial.borrow_warm_profiles()
    for orders in KILLS:
        guilty(trial.folder / orders, description=orders)
    write_extension(trial.folder / "once", "setTimeout(() => {\n  null.boom;\n}, 1000);", description=CRASH)
    write_extension(trial.folder / "always", "setTimeout(() => {}, 1000);", description=f"always {CRASH}")
    innocent(trial.folder / "innocent")
    return lanes_by_name(trial.run("verify", *KILLS, "once", "always", "innocent", "--json"))


@pytest.mark.parametrize("victim", ["browser", "driver"])
def test_each_process_was_killed_at_each_rung(trial, results, victim, engine):
    rungs = ("launch", "build", "install", "errors", "eyes", "hands", "handoff")
    assert {f"{engine}: {victim} at {rung}" for rung in rungs} <= set(trial.kills)


@pytest.mark.parametrize("orders", KILLS)
def test_a_kill_changes_no_verdict(results, orders, engine):
    lane = results[orders][engine]
    assert (lane["verdict"], places(lane)) == ("FAIL", PLANTED), lane


def test_an_extension_whose_process_crashes_once_is_judged_again(trial, results, engine):
    assert f"{engine}: {CRASH}" in trial.kills
    assert places(results["once"][engine]) == {("background.js", 2)}, results["once"]


def test_an_extension_whose_process_always_crashes_fails(results, engine):
    assert results["always"][engine]["verdict"] == "FAIL"
    assert "brought the browser down twice" in results["always"][engine]["errors"][0]["message"]


def test_the_rest_of_the_batch_is_judged(results, engine):
    assert results["innocent"][engine]["verdict"] == "PASS", results["innocent"]
