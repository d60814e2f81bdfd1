import json
import shutil

import pytest

from tests.in_process import run_in_process
from tests.support import run, write_extension


@pytest.fixture
def folder(tmp_path):
    return write_extension(tmp_path / "my extension", "\nchrome.debugger.attach();", permissions=["debugger"])


def test_warnings_fail_only_when_strict(folder):
    ran = run_in_process("lint", folder, PATH="")
    assert ran.code == 0
    assert ran.out.splitlines()[0] == "background.js:2:1: warning: Firefox has no chrome.debugger. [unsupported-api]"
    assert ran.last_line == "1 warning, 1 note."
    assert run_in_process("lint", folder, "--strict").code == 1


def test_one_engine(folder):
    ran = run_in_process("-C", folder, "lint", "--engine", "chromium", "--strict")
    assert (ran.code, ran.out) == (0, "No findings.\n")


def test_an_error_fails_and_an_archive_is_read(folder, tmp_path):
    (folder / "background.js").rename(folder / "background.ts")
    ran = run_in_process("lint", shutil.make_archive(tmp_path / "package", "zip", folder), "--json")
    assert (ran.code, ran.json["schema"], ran.json["counts"]["error"]) == (1, 1, 1)
    assert ran.json["findings"][-1] == {
        "rule": "missing-file",
        "level": "error",
        "message": "background.service_worker names background.js, which does not exist.",
        "file": "manifest.json",
        "line": 9,
        "column": None,
        "engines": ["chromium", "firefox"],
    }


def test_sarif_names_files_from_the_workspace(folder, tmp_path):
    run_in_process("-C", tmp_path, "lint", folder.name, "--sarif", "reports/lint.sarif")
    log = json.loads((tmp_path / "reports" / "lint.sarif").read_text())
    [only_run] = log["runs"]
    result = only_run["results"][0]
    assert log["version"] == "2.1.0"
    assert only_run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "unsupported-api"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20extension/background.js"},
        "region": {"startLine": 2, "startColumn": 1},
    }


def test_sarif_replaces_a_log_and_no_other_file(folder):
    before = (folder / "manifest.json").read_bytes()
    refused = run_in_process("-C", folder, "lint", "--sarif", "manifest.json")
    assert (refused.code, (folder / "manifest.json").read_bytes()) == (2, before)
    for _ in range(2):
        assert "cannot-write" not in run_in_process("-C", folder, "lint", "--sarif", "log.json").err


def test_an_extensions_text_stays_text(tmp_path):
    write_extension(tmp_path, icons={"16": "\x1b[2J\n::error::[a](b){0}\ud800"})
    ran = run("-C", tmp_path, "lint", "--engine", "chromium", "--sarif", "out.sarif")
    assert "\x1b" not in ran.out
    assert len(ran.out.splitlines()) == 2
    [result] = json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["results"]
    assert r"\[a\](b){{0}}" in result["message"]["text"]


def test_refusals(folder, tmp_path):
    outcomes = [
        run_in_process("lint", *arguments, "--json") for arguments in ([tmp_path / "gone"], [folder, "--sarif", folder])
    ]
    assert [(ran.code, ran.json["error"]["code"]) for ran in outcomes] == [(2, "no-such-path"), (2, "cannot-write")]
