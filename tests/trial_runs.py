"""Runs a trial's commands in order, on a copy of it, and holds the results to its `expected.json`."""

import json
import re
import shlex
import shutil

import pytest

from tests.support import ENGINES, ROOT, run

TRIALS = ROOT / "tests" / "trials"


def trials_in(group):
    return [pytest.param(file.parent, id=file.parent.name) for file in sorted(TRIALS.glob(f"{group}/*/expected.json"))]


def told(report):
    """What a reader is told, without the extension's own storage and text."""
    if "extensions" not in report:
        return json.dumps(report, ensure_ascii=False)
    row = report["extensions"][0]
    keys = ("errors", "warnings", "refusal", "adaptations", "error")
    parts = [one.get(key) for one in row["engines"].values() for key in keys]
    return json.dumps([row["differences"], report.get("error"), *parts], ensure_ascii=False)


def check_trial(trial, tmp_path):
    copy = shutil.copytree(trial, tmp_path / trial.name)
    for wanted in json.loads((copy / "expected.json").read_text("utf-8"))["runs"]:
        ran = run(*shlex.split(wanted["args"]), "--json", cwd=copy / wanted.get("inside", ""))
        assert ran.code == wanted.get("exit", ran.code) != 2, (wanted, ran)
        said = told(ran.json)
        assert "says" not in wanted or re.search(wanted["says"], said), (wanted, said)
        assert "never_says" not in wanted or not re.search(wanted["never_says"], said), (wanted, said)
        if "differences" in wanted:
            assert bool(ran.json["extensions"][0]["differences"]) == bool(wanted["differences"]), (wanted, said)
        for engine in set(ENGINES) & wanted.keys():
            result = ran.engines[engine]
            assert result["verdict"] in wanted[engine].split("|"), (wanted, said)
            assert wanted.get("stored", {}).items() <= result["storage"].get("local", {}).items()
            assert "at" not in wanted or wanted["at"] in [f"{one['file']}:{one['line']}" for one in result["errors"]]
