"""Small extensions that each stand for a kind of wrong verdict. `expected.json` holds the commands and their results.

Runs with the same flags share one batch.
"""

import json
import re
import shlex
from collections import defaultdict

import pytest

from tests.support import ENGINES, ROOT, run

pytestmark = pytest.mark.browser

TRIALS = ROOT / "tests" / "trials" / "verdicts"


def wanted_runs():
    for file in sorted(TRIALS.glob("*/expected.json")):
        for wanted in json.loads(file.read_text("utf-8"))["runs"]:
            command, path, *flags = shlex.split(wanted["args"])
            flags = ["--engine", "firefox"] if command == "firefox" else flags
            yield f"{file.parent.name}/{path}", (tuple(flags), wanted)


RUNS = dict(wanted_runs())


@pytest.fixture(scope="module")
def judged():
    batches = defaultdict(list)
    for path, (flags, _) in RUNS.items():
        batches[flags].append(path)
    rows = (run("verify", *paths, *flags, "--json", cwd=TRIALS).json["extensions"] for flags, paths in batches.items())
    return {row["path"]: row for batch in rows for row in batch}


@pytest.mark.parametrize("path", RUNS)
def test_a_trial_gets_its_verdict(judged, path):
    wanted, row = RUNS[path][1], judged[path]
    keys = ("errors", "warnings", "refusal", "adaptations", "error")
    said = json.dumps([row["differences"], *(one[key] for one in row["engines"].values() for key in keys)])
    assert "says" not in wanted or re.search(wanted["says"], said), said
    assert "never_says" not in wanted or not re.search(wanted["never_says"], said), said
    assert "differences" not in wanted or len(row["differences"]) == wanted["differences"]
    for engine in set(ENGINES) & wanted.keys():
        result = row["engines"][engine]
        assert result["verdict"] in wanted[engine].split("|"), result["errors"]
        assert wanted.get("stored", {}).items() <= result["storage"]["local"].items()
        assert "at" not in wanted or wanted["at"] in [f"{error['file']}:{error['line']}" for error in result["errors"]]


def test_closing_every_window_costs_no_other_extension_its_verdict(judged):
    paths = list(judged)
    assert paths.index("closes-every-window/ext") < paths.index("welcome-tab/ext")
    assert judged["welcome-tab/ext"]["verdict"] == "PASS"
