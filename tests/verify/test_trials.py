"""Small extensions that each stand for a kind of wrong verdict."""

import pytest

from tests.support import run
from tests.trial_runs import TRIALS, check_trial, trials_in

pytestmark = pytest.mark.browser


@pytest.mark.parametrize("trial", trials_in("verdicts"))
def test_a_trial_gives_its_results(tmp_path, trial):
    check_trial(trial, tmp_path)


def test_closing_every_window_costs_no_other_extension_its_verdict():
    folders = [TRIALS / "verdicts" / name / "ext" for name in ("closes-every-window", "welcome-tab")]
    ran = run("verify", *folders, "--engine", "firefox", "--json")
    assert ran.json["extensions"][1]["verdict"] == "PASS"
