"""Each check on a pair of real extensions: one with its fault, and the same with that mended."""

import pytest

from orchestrator.verify.checks.all import SILENT_CHECKS
from tests.support import ENGINES, run
from tests.trial_runs import TRIALS, check_trial, explored_in, trials_in

KINDS = {check.name for check in SILENT_CHECKS}


# The first of these explores every pair.
@pytest.mark.timeout(2400)
@pytest.mark.browser
@pytest.mark.parametrize("trial", trials_in("silent"))
def test_the_fault_is_found_once_and_its_steps_pass_only_when_it_is_mended(tmp_path, trial):
    check_trial(trial, tmp_path)
    results = explored_in(trial, "ext")["engines"]
    assert [one for own in results.values() for one in own["errors"] if one["doubt"]] == []
    found = [[one for one in (*own["errors"], *own["warnings"]) if one["kind"] in KINDS] for own in results.values()]
    assert list(map(len, found)) == [1] * len(ENGINES), found
    steps = [f"--step={line}" for line in found[0][0]["steps"]]
    rows = run("verify", "ext", "mended", *steps, "--json", cwd=trial).json["extensions"]
    assert [[own["verdict"] for own in row["engines"].values()] for row in rows] == [["FAIL"] * 2, ["PASS"] * 2], rows


def test_each_check_has_a_trial_and_a_section_in_the_docs():
    expected = "".join(file.read_text("utf-8") for file in TRIALS.glob("silent/*/expected.json"))
    docs = (TRIALS.parent.parent / "docs" / "checks.md").read_text("utf-8")
    assert [kind for kind in KINDS if f'{kind}\\"' not in expected and f'{kind}"' not in expected] == []
    assert [kind for kind in KINDS if f"\n## {kind}\n" not in docs] == []
