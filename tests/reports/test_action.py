"""The scripts of action.yml, run as GitHub's runner runs them."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from engines import discover
from tests.support import ROOT, environment, write_extension

pytestmark = pytest.mark.browser


def test_it_installs_verifies_and_leaves_the_reports(tmp_path):
    scripts = re.findall(r"(?m)^      run: \|\n((?:        .*\n)+)", (ROOT / "action.yml").read_text("utf-8"))
    install, verify = map(textwrap.dedent, scripts)
    files = {name: tmp_path / name for name in ("GITHUB_PATH", "GITHUB_ENV", "GITHUB_OUTPUT")}
    env = environment(RUNNER_TEMP=tmp_path, GITHUB_ACTION_PATH=ROOT, GITHUB_ACTIONS="true", **files)
    env["ORCHESTRATOR_CACHE"] = str(discover.cache_dir())

    def step(script, **variables):
        shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
        return subprocess.run(shell, cwd=tmp_path, env=env | variables, capture_output=True, text=True)

    installed = step(install, PYTHON=sys.executable)
    assert installed.returncode == 0, installed.stderr
    reports = files["GITHUB_OUTPUT"].read_text().strip().removeprefix("reports=")
    env["PATH"] = os.pathsep.join([files["GITHUB_PATH"].read_text().strip(), env["PATH"]])

    write_extension(tmp_path / "my notes", "console.error('careless');")
    ran = step(
        verify,
        PROJECT="my notes",
        ARGS="--strict --route 'https://a.test/$(id)=my notes/manifest.json'",
        VERSIONS="",
        REPORTS=reports,
    )
    assert (ran.returncode, "::error file=my notes/background.js" in ran.stdout) == (1, True), ran.stdout + ran.stderr
    assert sorted(path.name for path in Path(reports).iterdir()) == ["junit.xml", "lcov.info", "report.html"]
