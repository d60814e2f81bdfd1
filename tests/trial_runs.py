"""Runs a trial's commands, and holds the results to its `expected.json`."""

import json
import re
import shlex
import shutil
from functools import cache
from tempfile import TemporaryDirectory

import pytest

from tests.explore.errors_only import ERRORS_ONLY
from tests.support import ENGINES, ROOT, run

TRIALS = ROOT / "tests" / "trials"
_NAME_NO_FILE = {"--explore", "--strict", "--no-adapt", "--engine", *ENGINES}
_EXITS = {"PASS": 0, "FAIL": 1, "UNJUDGED": 3}


def trials_in(group):
    return [pytest.param(file.parent, id=file.parent.name) for file in sorted(TRIALS.glob(f"{group}/*/expected.json"))]


def check_trial(trial, tmp_path):
    """Its commands run in order on a copy. One that only judges a folder shares a batch with its group's like."""
    copy = shutil.copytree(trial, tmp_path / trial.name)
    for wanted in _runs_of(trial):
        if batched := _batched(trial, wanted):
            row = _batch_of(trial.parent, batched[1])[batched[0]]
            code, report = _EXITS[row["verdict"]], {"extensions": [row]}
        else:
            ran = run(*_words(wanted), "--json", cwd=copy / wanted.get("inside", ""), **_variables_for(trial.parent))
            code, report = ran.code, ran.json
        assert code == wanted.get("exit", code) != 2, (wanted, report)
        _check_report(wanted, report)


def explored_in(trial, folder):
    """The result of exploring that folder of the trial, from the batch that `check_trial` has run."""
    path, flags = _batched(trial, {"args": f"verify {folder} --explore"})
    return _batch_of(trial.parent, flags)[path]


@cache
def _batch_of(group, flags):
    """Each extension's result, by its path in the group."""
    batched = (_batched(trial, wanted) for trial in sorted(group.iterdir()) for wanted in _runs_of(trial))
    paths = dict.fromkeys(path for path, own_flags in filter(None, batched) if own_flags == flags)
    with TemporaryDirectory() as scratch:
        # A report replays each finding once more, beside the run that its check compares.
        report = ["--html", f"{scratch}/report.html"] if group.name == "silent" else []
        ran = run("verify", *paths, *flags, *report, "--json", cwd=group, **_variables_for(group))
    return {row["path"]: row for row in ran.json["extensions"]}


def _variables_for(group):
    if group.name == "review":  # tests/review/ has one extension with each of their faults, for both browsers.
        return {"ORCHESTRATOR_ENGINE": "chromium", "ORCHESTRATOR_BUDGET": "300"}
    return ERRORS_ONLY if group.name in ("walk", "release") else {}


def _runs_of(trial):
    return json.loads((trial / "expected.json").read_text("utf-8"))["runs"]


def _words(wanted):
    words = shlex.split(wanted["args"])
    words = ["verify", *words[1:], "--engine", "firefox"] if words[0] == "firefox" else words
    # A slow machine must not end a walk early.
    return [*words, "--budget", "300"] if "--explore" in words and "--budget" not in words else words


def _batched(trial, wanted):
    command, *rest = shlex.split(wanted["args"])
    is_plain = rest and not rest[0].startswith("-") and _NAME_NO_FILE.issuperset(rest[1:])
    is_built_first = any("--build" in one["args"] for one in _runs_of(trial))
    is_on_its_own = "inside" in wanted or is_built_first or (trial / "orchestrator.toml").exists()
    if command in ("verify", "firefox") and is_plain and not is_on_its_own:
        return f"{trial.name}/{rest[0]}", tuple(_words(wanted)[2:])
    return None


def _check_report(wanted, report):
    said = _told(report)
    assert "says" not in wanted or re.search(wanted["says"], said), (wanted, said)
    assert "never_says" not in wanted or not re.search(wanted["never_says"], said), (wanted, said)
    if "differences" in wanted:
        assert len(report["extensions"][0]["differences"]) == wanted["differences"], (wanted, said)
    for engine in set(ENGINES) & wanted.keys():
        result = report["extensions"][0]["engines"][engine]
        assert result["verdict"] in wanted[engine].split("|"), (wanted, said)
        assert wanted.get("stored", {}).items() <= result["storage"].get("local", {}).items()
        assert "at" not in wanted or wanted["at"] in [f"{one['file']}:{one['line']}" for one in result["errors"]]


def _told(report):
    """What a reader is told, without the extension's own storage and text."""
    if "extensions" not in report:
        return json.dumps(report, ensure_ascii=False)
    row = report["extensions"][0]
    keys = ("errors", "warnings", "refusal", "adaptations", "error")
    parts = [one.get(key) for one in row["engines"].values() for key in keys]
    return json.dumps([row["differences"], report.get("error"), *parts], ensure_ascii=False)
