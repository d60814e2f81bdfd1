"""The wheel, unpacked away from the checkout, runs the main job."""

import os
import subprocess
import sys
import zipfile

import pytest

from tests.support import ROOT, run

pytestmark = pytest.mark.browser


def test_the_wheel_holds_all_that_a_run_needs(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        # As installers do, and `extractall` does not, each file keeps its mode.
        for member in wheel.infolist():
            os.chmod(wheel.extract(member, site), member.external_attr >> 16 & 0o777)  # noqa: PTH101
    assert {path.name for path in site.iterdir() if "dist-info" not in path.name} == {
        "orchestrator",
        "engines",
        "manifest_adapters",
    }
    where = [sys.executable, "-P", "-c", "from orchestrator.fixtures import FIXTURES; print(FIXTURES)"]
    found = subprocess.run(where, env={"PYTHONPATH": str(site)}, capture_output=True, text=True).stdout.strip()
    assert found == str(site / "orchestrator" / "_fixtures")
    assert run("verify", f"{found}/templates/counter", cwd=tmp_path, PYTHONPATH=site).last_line == "PASS"
