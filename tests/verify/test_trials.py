"""Small extensions that each stand for a kind of wrong verdict."""

import pytest

from tests.trial_runs import TRIALS, batch_of, check_trial, trials_in

pytestmark = pytest.mark.browser


@pytest.mark.parametrize("trial", trials_in("verdicts"))
def test_a_trial_gives_its_results(tmp_path, trial):
    check_trial(trial, tmp_path)


def test_closing_every_window_costs_no_other_extension_its_verdict():
    judged = batch_of(TRIALS / "verdicts", ())
    paths = list(judged)
    assert paths.index("closes-every-window/ext") < paths.index("welcome-tab/ext")
    assert judged["welcome-tab/ext"]["verdict"] == "PASS"
