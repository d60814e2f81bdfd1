"""Small projects that once got a wrong result with no settings."""

import pytest

from tests.trial_runs import check_trial, trials_in

pytestmark = pytest.mark.browser


@pytest.mark.parametrize("trial", trials_in("defaults"))
def test_a_trial_gives_its_results(tmp_path, trial):
    check_trial(trial, tmp_path)
