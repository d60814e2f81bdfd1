"""A browser, its driver or an extension's process, killed at each rung of one batch."""

import pytest

from tests.faults.runner import EXPECTED_ERRORS, Runner, engines_by_path, faulty_extension, healthy_extension, places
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

pytestmark = [pytest.mark.browser, pytest.mark.parametrize("engine", ENGINES)]


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    runner = Runner(tmp_path_factory.mktemp("kills"))
    yield runner
    runner.close()


@pytest.fixture(scope="module")
def results(runner):
    runner.inject_faults("driver at launch")
    runner.link_warm_profiles()
    for faults in KILLS:
        faulty_extension(runner.folder / faults, description=faults)
    write_extension(runner.folder / "once", "setTimeout(() => {\n  null.boom;\n}, 1000);", description=CRASH)
    write_extension(runner.folder / "always", "setTimeout(() => {}, 1000);", description=f"always {CRASH}")
    healthy_extension(runner.folder / "healthy")
    return engines_by_path(runner.run("verify", *KILLS, "once", "always", "healthy", "--json"))


@pytest.mark.parametrize("target", ["browser", "driver"])
def test_each_process_was_killed_at_each_rung(runner, results, target, engine):
    rungs = ("launch", "build", "install", "errors", "eyes", "hands", "handoff")
    assert {f"{engine}: {target} at {rung}" for rung in rungs} <= set(runner.kills)


@pytest.mark.parametrize("faults", KILLS)
def test_a_kill_changes_no_verdict(results, faults, engine):
    result = results[faults][engine]
    assert (result["verdict"], places(result)) == ("FAIL", EXPECTED_ERRORS), result


def test_an_extension_whose_process_crashes_once_is_judged_again(runner, results, engine):
    assert f"{engine}: {CRASH}" in runner.kills
    assert places(results["once"][engine]) == {("background.js", 2)}, results["once"]


def test_an_extension_whose_process_always_crashes_fails(results, engine):
    assert results["always"][engine]["verdict"] == "FAIL"
    assert "brought the browser down twice" in results["always"][engine]["errors"][0]["message"]


def test_the_rest_of_the_batch_is_judged(results, engine):
    assert results["healthy"][engine]["verdict"] == "PASS", results["healthy"]
