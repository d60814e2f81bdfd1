"""Browsers as CI machines and other systems have them. Each condition is made here."""

import json
import os

import pytest

from engines import discover
from engines.oldest import OLDEST
from tests.in_process import run_in_process
from tests.support import COUNTER, ENGINES, environment, run, write_extension

pytestmark = pytest.mark.browser

DENIED = 'case "$1" in --version) echo "Chromium 999.0.0.0";; *) echo "FATAL: No usable sandbox!" >&2; exit 1;; esac'


def program(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def own_cache(folder):
    """Empty, but for what only saves time."""
    (folder / "cache").mkdir()
    for name in ("firefox-profiles", "node"):
        (folder / "cache" / name).symlink_to(discover.cache_dir() / name)
    return {
        "ORCHESTRATOR_CACHE": folder / "cache",
        "ORCHESTRATOR_GECKODRIVER": discover.find("geckodriver", environment()),
    }


def test_firefox_starts_as_root_in_the_home_of_another_user(tmp_path):
    """As in a GitHub container job. Anyone else becomes root in a namespace, where /usr is then another user's."""
    home = tmp_path if os.geteuid() == 0 else "/usr"
    if os.geteuid() == 0:
        os.chown(tmp_path, 1001, 1001)
    through = () if os.geteuid() == 0 else ("unshare", "--map-root-user")
    ran = run("doctor", "--engine", "firefox", through=through, HOME=home, ORCHESTRATOR_CACHE=discover.cache_dir())
    assert (ran.code, ran.last_line) == (0, "Everything that `verify --engine firefox` needs is here, and starts.")


def test_a_chromium_that_is_denied_its_sandbox_makes_way_for_one_that_starts(tmp_path):
    denied = program(tmp_path / "bin" / "chromium", DENIED)
    variables = {"PATH": f"{denied.parent}:{os.environ['PATH']}", **own_cache(tmp_path)}
    (tmp_path / "cache" / "checked-browsers").symlink_to(discover.cache_dir() / "checked-browsers")
    found = run("doctor", "--engine", "chromium", "--json", **variables).json
    assert found["ok"] and found["tools"]["chromium"]["path"] != str(denied)

    alone = run("doctor", "--engine", "chromium", ORCHESTRATOR_CHROMIUM=denied)
    assert alone.code == 3 and "kernel.apparmor_restrict_unprivileged_userns=0" in alone.out


@pytest.mark.parametrize(
    ("engine", "version"), [("chromium", "Chromium 146.0.1.2"), ("firefox", "Mozilla Firefox 128.0")]
)
def test_doctor_refuses_a_browser_that_is_too_old(tmp_path, engine, version):
    old = {f"ORCHESTRATOR_{engine.upper()}": program(tmp_path / "old", f"echo {version}")}
    ran = run_in_process("doctor", "--engine", engine, **old)
    assert ran.code == 3 and f"the oldest that can be judged is {OLDEST[engine]}" in ran.out


def test_a_browser_that_is_too_old_gives_no_verdict(monkeypatch):
    for engine in ENGINES:
        monkeypatch.setitem(OLDEST, engine, 9999)
    ran = run_in_process("verify", COUNTER, "--json")
    assert [(one["verdict"], one["error"]["code"]) for one in ran.engines.values()] == [
        ("UNJUDGED", "browser-unsupported")
    ] * 2


def test_a_firefox_whose_errors_do_not_reach_us_gives_no_verdict(tmp_path, monkeypatch):
    """As if Firefox had renamed the method that our hook for listeners wraps."""
    from engines.firefox import profile

    prepare = profile.prepare

    def without_the_hook(folder, *rest):
        prepare(folder, *rest)
        hooks = folder / "chrome" / "orchestrator" / "observe.js"
        hooks.write_text(hooks.read_text().replace("prototype.recvRunListener = ", "prototype.renamed = "))

    monkeypatch.setattr(profile, "prepare", without_the_hook)
    ran = run_in_process("firefox", COUNTER, "--json", **own_cache(tmp_path))
    error = ran.engines["firefox"]["error"]
    assert (ran.code, error["code"]) == (3, "browser-unsupported")
    assert "we do not see an error in an async listener, so" in error["message"]
    assert not (tmp_path / "cache" / "checked-browsers").exists()


def test_a_chromium_that_discards_our_settings_still_judges_what_does_not_depend_on_them(tmp_path, monkeypatch):
    """As on macOS."""
    from engines.chromium import launch

    monkeypatch.setattr(launch, "_DEVELOPER_MODE", {})
    monkeypatch.setattr(launch, "preset_settings", lambda *_: {})
    write_extension(tmp_path / "plain", "chrome.storage.local.set({ran: true});", bogus=1)
    write_extension(tmp_path / "files", "fetch('file:///none').catch(() => {});")
    ran = run_in_process("-C", tmp_path, "verify", "plain", "files", "--engine", "chromium", "--json")
    plain, files = (row["engines"]["chromium"] for row in ran.json["extensions"])
    assert plain["verdict"] == "PASS" and "Unrecognized manifest key" in json.dumps(plain["warnings"])
    assert files["verdict"] == "UNJUDGED" and "macOS" in files["errors"][0]["doubt"]


def test_a_content_scripts_error_is_seen_in_a_process_that_got_no_process_script(tmp_path, monkeypatch):
    from engines.firefox import profile

    prepare = profile.prepare

    def for_the_extensions_process_alone(folder, *rest):
        prepare(folder, *rest)
        script = folder / "chrome" / "orchestrator" / "process.js"
        script.write_text(script.read_text().replace("web|extension|prealloc", "extension"))

    monkeypatch.setattr(profile, "prepare", for_the_extensions_process_alone)
    folder = write_extension(tmp_path / "x", content="null.boom;", script={"run_at": "document_start"})
    errors = run_in_process("firefox", folder, "--json").engines["firefox"]["errors"]
    assert [(error["file"], error["line"]) for error in errors] == [("content.js", 1)]
