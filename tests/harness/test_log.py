"""ORCHESTRATOR_LOG, and the message on a system that is not supported."""

import re
import stat

import pytest

from tests.in_process import run_in_process
from tests.support import COUNTER, ENGINES, page, write_extension

KEY = "a-key-of-the-users-0123456789"


@pytest.mark.browser
def test_the_log_has_each_call_and_what_the_browsers_print_and_no_secret(tmp_path):
    files = {"popup.html": page("popup.js", '<input type="password">')}
    write_extension(tmp_path, popup="", files=files)
    (tmp_path / "steps.txt").write_text(f"preview-open popup\npreview-type input hunter22\npreview-eval '\"{KEY}\"'")
    ran = run_in_process("verify", "--scenario", "steps.txt", cwd=tmp_path, ORCHESTRATOR_LOG="../run.log", MY_TOKEN=KEY)
    log = tmp_path.parent / "run.log"
    text = log.read_text()
    assert ran.code == 0 and stat.S_IMODE(log.stat().st_mode) == 0o600
    assert re.search(r"chromium call Extensions\.loadUnpacked \d+ms ok", text)
    assert re.search(r"firefox call install \d+ms ok", text)
    assert all(f"{engine} {engine} printed " in text for engine in ENGINES)
    assert "[key hidden]" in text and KEY not in text
    assert "hunter22" not in text and '"key": "h"' not in text and "(typed text left out)" in text


@pytest.mark.browser
def test_a_log_that_cannot_be_written_is_named(tmp_path):
    ran = run_in_process("verify", COUNTER, ORCHESTRATOR_LOG=tmp_path / "missing" / "log")
    assert ran.code == 3 and "ORCHESTRATOR_LOG names" in ran.err


def test_on_windows_even_help_says_to_use_wsl(monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")
    ran = run_in_process("--help")
    assert ran.code == 3 and ran.err.startswith("unsupported-system: ") and "WSL" in ran.err
