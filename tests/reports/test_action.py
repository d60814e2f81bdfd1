"""The scripts of action.yml, run as GitHub's runner runs them."""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from engines import discover
from orchestrator.commands.firefox_versions import versions_asked
from tests.support import ROOT, environment, write_extension

SCRIPTS = re.findall(r"(?m)^      run: \|\n((?:        .*\n)+)", (ROOT / "action.yml").read_text("utf-8"))
INSTALL, VERIFY, COMPARE = map(textwrap.dedent, SCRIPTS)
# macOS has bash 3.2.
OLD_BASH = "enable -n mapfile readarray; BASH_COMPAT=32\n"
OLD_MINIMUM = {"browser_specific_settings": {"gecko": {"strict_min_version": "109.0"}}}


class Job:
    def __init__(self, folder):
        self.folder = folder
        self.files = {name: folder / name for name in ("GITHUB_PATH", "GITHUB_ENV", "GITHUB_OUTPUT")}
        self.env = environment(RUNNER_TEMP=folder, GITHUB_ACTION_PATH=ROOT, GITHUB_ACTIONS="true", **self.files)

    def step(self, script, **variables):
        shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", OLD_BASH + script]
        return subprocess.run(shell, cwd=self.folder, env=self.env | variables, capture_output=True, text=True)

    def put_on_path(self, folder):
        self.env["PATH"] = os.pathsep.join([str(folder), self.env["PATH"]])

    @property
    def outputs(self):
        output = self.files["GITHUB_OUTPUT"]
        return dict(line.split("=", 1) for line in output.read_text().splitlines()) if output.exists() else {}


def program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.mark.browser
def test_it_installs_verifies_and_leaves_the_reports(tmp_path):
    job = Job(tmp_path)
    job.env["ORCHESTRATOR_CACHE"] = str(discover.cache_dir())
    installed = job.step(INSTALL, PYTHON=sys.executable)
    assert installed.returncode == 0, installed.stderr
    reports = job.outputs["reports"]
    job.put_on_path(job.files["GITHUB_PATH"].read_text().strip())

    write_extension(tmp_path / "my notes", "console.error('careless');")
    flags = "--strict --route 'https://a.test/$(id)=my notes/manifest.json'"
    ran = job.step(VERIFY, PROJECT="my notes", ARGS=flags, VERSIONS="", REPORTS=reports)
    assert (ran.returncode, "::error file=my notes/background.js" in ran.stdout) == (1, True), ran.stdout + ran.stderr
    assert sorted(path.name for path in Path(reports).iterdir()) == ["junit.xml", "lcov.info", "report.html"]
    assert job.outputs["set-up"] == "true", "so the cache is saved after a FAIL too"


def test_a_python_that_cannot_find_its_library_alone_is_told_where_it_is(tmp_path):
    """As setup-python's is in a container. This one makes a virtual environment of copies of itself."""
    python = program(
        tmp_path / "tools/bin/python",
        f"""#!/bin/sh
case $LD_LIBRARY_PATH in {tmp_path}/tools/lib*) ;; *) exit 127 ;; esac
if [ "$2" = venv ]; then mkdir -p "$3/bin"; cp "$0" "$3/bin/pip"; cp "$0" "$3/bin/orchestrator"; fi
""",
    )
    job = Job(tmp_path)
    assert job.step(INSTALL, PYTHON=str(python)).returncode == 0
    job.put_on_path(job.files["GITHUB_PATH"].read_text().strip())
    assert job.step("orchestrator lint").returncode == 0
    assert "LD_LIBRARY_PATH" not in job.files["GITHUB_ENV"].read_text()


@pytest.fixture
def commands_of(tmp_path):
    """Runs a step with an orchestrator that notes its words, and fails unless they are `verify`'s."""
    noting = "import json, sys\nprint(json.dumps(sys.argv[1:]))\nsys.exit(sys.argv[1] != 'verify')\n"
    job = Job(tmp_path)
    job.put_on_path(program(tmp_path / "bin/orchestrator", f"#!{sys.executable}\n{noting}").parent)
    program(tmp_path / "orchestrator/bin/python", f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')

    def run(script=VERIFY, **variables):
        ran = job.step(script, **{"PROJECT": ".", "ARGS": "", "VERSIONS": "", "REPORTS": "out", **variables})
        assert "set-up" not in job.outputs
        return ran.returncode, [json.loads(line) for line in ran.stdout.splitlines()]

    return run


def test_a_failed_build_or_setup_still_ends_in_verify(commands_of):
    code, (download, setup, verify) = commands_of(ARGS="--build\n'a b'", VERSIONS="min")
    assert (code, download[2], setup[2]) == (0, "download", "setup")
    assert verify[:7] == ["verify", ".", "--firefox-version", "min", "--build", "a b", "--html"]
    assert commands_of()[1][-1][:3] == ["verify", ".", "--html"]


def test_the_comparison_gets_both_paths_and_its_own_flags(commands_of):
    _, (compare,) = commands_of(COMPARE, OLD="last release", ARGS="--accept 'our changes.json'")
    assert compare == ["compare", "last release", ".", "--accept", "our changes.json", "--html", "out/changes.html"]
    assert commands_of(COMPARE, OLD="old")[1] == [["compare", "old", ".", "--html", "out/changes.html"]]


def test_a_quote_that_is_not_closed_drops_no_flag_in_silence(commands_of):
    code, commands = commands_of(ARGS="--scenario 'steps.txt --strict")
    assert code and not commands


def test_min_below_what_can_be_judged_is_the_oldest_that_can_and_is_found_in_an_archive(commands_of, tmp_path):
    archive = shutil.make_archive(tmp_path / "old", "zip", write_extension(tmp_path / "old", **OLD_MINIMUM))
    _, (setup, _) = commands_of(PROJECT=archive, VERSIONS="min")
    told = []
    assert versions_asked(["min"], [Path(setup[1])], told.append) == ["140"]
    assert "109.0 is not tried" in told[0]
