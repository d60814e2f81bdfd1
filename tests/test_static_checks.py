"""The checks that `tools/test` runs before pytest reach all that they are meant to."""

import subprocess
import sys

from tests.support import ROOT

OUR_CODE = ("engines", "manifest_adapters", "orchestrator", "tools")


def test_every_script_of_ours_is_type_checked():
    checked = set()
    for project in (ROOT / "tools" / "types").glob("*.tsconfig.json"):
        command = [sys.executable, "-P", ROOT / "tools" / "pinned.py", "tsc", "-p", project, "--listFilesOnly"]
        checked |= set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines())
    ours = {str(path) for folder in OUR_CODE for path in (ROOT / folder).rglob("*.js") if "vendor" not in path.parts}
    assert len(ours) > 50 and ours - checked == set()
