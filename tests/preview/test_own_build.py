"""`dev PATH --build` follows the project's own build."""

import subprocess

import pytest

from tests.support import ENGINES, PROGRAM, environment, eventually, write_extension

pytestmark = pytest.mark.browser

# The output is missing for a moment, as it is under most bundlers.
BUILD = "rm -rf made && sleep 0.5 && grep -qv broken source/background.js && cp -r source made"
WATCH = f"while :; do cmp -s source/background.js made/background.js || {{ {BUILD}; }}; sleep 0.2; done"


@pytest.mark.parametrize("watch", [None, WATCH])
def test_each_save_reaches_both_browsers(tmp_path, watch):
    source, log = write_extension(tmp_path / "project" / "source", "console.log('first');"), tmp_path / "dev.log"
    table = f'[build]\ncommand = "{BUILD}"\noutput = "made"\n' + (f'watch = "{watch}"' if watch else "")
    (source.parent / "orchestrator.toml").write_text(table)

    def wait_for(words, starts=ENGINES):
        def is_said():
            lines = [line for line in log.read_text().splitlines() if words in line]
            return all(any(line.startswith(start) for line in lines) for start in starts)

        eventually(is_said, 90)

    with log.open("w") as output:
        command = [*PROGRAM, "dev", "project", "--build"]
        dev = subprocess.Popen(command, cwd=tmp_path, env=environment(), stdout=output, stderr=subprocess.STDOUT)
    try:
        wait_for(" first")
        (source / "background.js").write_text("console.log('second');")
        wait_for(" second")
        assert "fail" not in log.read_text().lower()
        if not watch:
            (source / "background.js").write_text("broken")
            wait_for("The project's build failed", [""])
            (source / "background.js").write_text("console.log('third');")
            wait_for(" third")
    finally:
        dev.terminate()
        dev.wait(30)
