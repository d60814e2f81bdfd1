"""Small projects that each stand for a way in which a release goes wrong. A trial's commands run in order, on a copy."""

import pytest

from tests.support import run
from tests.trial_runs import TRIALS, check_trial, trials_in

pytestmark = pytest.mark.browser


@pytest.mark.parametrize("trial", trials_in("release"))
def test_a_trial_gives_its_results(tmp_path, trial):
    check_trial(trial, tmp_path)


def test_each_firefox_has_its_own_column():
    folder = TRIALS / "release" / "api-newer-than-the-minimum" / "ext"
    assert run("setup", "--firefox-version", "min", "--firefox-version", "146", cwd=folder).code == 0
    engines = run("firefox", "--firefox-version", "146", "--firefox-version", "min", "--json", cwd=folder).engines
    assert {name: (one["version"].partition(".")[0], one["verdict"]) for name, one in engines.items()} == {
        "firefox": ("146", "PASS"),
        "firefox-min": ("140", "FAIL"),
    }
