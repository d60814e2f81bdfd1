"""Small projects that each stand for a way in which a release goes wrong. A trial's commands run in order, on a copy."""

import json
import re
import shlex
import shutil

import pytest

from tests.support import ENGINES, ROOT, run

pytestmark = pytest.mark.browser

TRIALS = ROOT / "tests" / "trials" / "release"


@pytest.mark.parametrize("name", sorted(path.name for path in TRIALS.iterdir()))
def test_a_trial_gives_its_results(tmp_path, name):
    copy = shutil.copytree(TRIALS / name, tmp_path / name)
    for wanted in json.loads((copy / "expected.json").read_text("utf-8"))["runs"]:
        ran = run(*shlex.split(wanted["args"]), "--json", cwd=copy / wanted.get("inside", ""))
        assert ran.code == wanted.get("exit", ran.code) != 2, (wanted, ran)
        assert re.search(wanted.get("says", ""), ran.out), (wanted, ran)
        for engine in set(ENGINES) & wanted.keys():
            result = ran.engines[engine]
            assert result["verdict"] == wanted[engine], (wanted, result["errors"])
            assert wanted.get("stored", {}).items() <= result["storage"]["local"].items()


def test_each_firefox_has_its_own_column():
    folder = TRIALS / "api-newer-than-the-minimum" / "ext"
    assert run("setup", "--firefox-version", "min", "--firefox-version", "146", cwd=folder).code == 0
    engines = run("firefox", "--firefox-version", "146", "--firefox-version", "min", "--json", cwd=folder).engines
    assert {name: (one["version"].partition(".")[0], one["verdict"]) for name, one in engines.items()} == {
        "firefox": ("146", "PASS"),
        "firefox-min": ("140", "FAIL"),
    }
