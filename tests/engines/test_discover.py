import os
import subprocess
import sys

import psutil
import pytest

from engines import discover
from engines.errors import MissingProgram

SNAP_STUB = 'exec /snap/bin/firefox "$@"'
NO_GTK = 'echo "libgtk-3.so.0: cannot open shared object file: No such file" >&2; echo "No XPCOM." >&2; exit 255'


def program(path, body="exit 1"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def playwright_download(folder, finished=True):
    chrome = program(folder / "chrome-linux64/chrome")
    if finished:
        (folder / "INSTALLATION_COMPLETE").touch()
    return chrome


@pytest.fixture
def env(tmp_path, monkeypatch):
    """A machine with nothing on it."""
    monkeypatch.setenv("ORCHESTRATOR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(discover, "APPLICATIONS", tmp_path / "Applications")
    return {"PATH": f"{tmp_path}/bin:{tmp_path}/later", "HOME": str(tmp_path / "home")}


def test_cache_can_be_moved(tmp_path, monkeypatch):
    monkeypatch.delenv("ORCHESTRATOR_CACHE", raising=False)
    assert discover.cache_dir().name == "extension-orchestrator"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ORCHESTRATOR_CACHE", "here")
    assert discover.cache_dir() == tmp_path / "here"


def test_setting_then_system_then_cache(tmp_path, env):
    assert discover.cached("node") is None
    ours = program(tmp_path / "cache/programs/node/bin/node")
    assert discover.find("node", env) == ours
    system = program(tmp_path / "bin/nodejs")
    assert discover.find("node", env) == discover.find("node", {**env, "ORCHESTRATOR_NODE": ""}) == system
    chosen = program(tmp_path / "later/node 22")
    assert discover.find("node", {**env, "ORCHESTRATOR_NODE": str(chosen)}) == chosen
    assert discover.find("node", {**env, "ORCHESTRATOR_NODE": "node 22"}) == chosen
    assert discover.cached("node") == ours


@pytest.mark.parametrize("value", ["{}/absent", "{}/bin", "{}/plain.txt", "absent", "~nobody-at-all/firefox"])
def test_wrong_setting_never_falls_back(tmp_path, env, value):
    program(tmp_path / "bin/firefox")
    (tmp_path / "plain.txt").touch()
    env["ORCHESTRATOR_FIREFOX"] = value.format(tmp_path)
    with pytest.raises(MissingProgram, match="unset ORCHESTRATOR_FIREFOX") as raised:
        discover.find("firefox", env)
    assert env["ORCHESTRATOR_FIREFOX"] in str(raised.value)
    assert discover.status("firefox", env).remedy == "unset ORCHESTRATOR_FIREFOX"


@pytest.mark.parametrize(
    ("name", "has_apt", "command"),
    [
        ("chromium", True, "`orchestrator setup --system`"),
        ("chromium", False, "`orchestrator setup`"),
        ("geckodriver", True, "`orchestrator setup`"),
    ],
)
def test_missing_program_names_the_command(tmp_path, env, name, has_apt, command):
    if has_apt:
        program(tmp_path / "bin/apt-get")
    with pytest.raises(MissingProgram, match=command):
        discover.find(name, env)


def test_current_folder_cannot_supply_a_program(tmp_path, env, monkeypatch):
    monkeypatch.chdir(program(tmp_path / "workspace/firefox").parent)
    with pytest.raises(MissingProgram):
        discover.find("firefox", {"PATH": ".::../workspace"})


def test_find_starts_nothing(tmp_path, env):
    firefox = program(tmp_path / "bin/firefox", f": > {tmp_path}/started")
    assert discover.find("firefox", env) == firefox
    assert not (tmp_path / "started").exists()


def test_import_is_light():
    code = "import sys, engines.discover; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"asyncio", "rattler", "playwright", "selenium", "psutil", "orchestrator"}.intersection(loaded)


def test_conda_wrapper_gives_way_to_the_real_program(tmp_path, env):
    wrapper = program(tmp_path / "conda/bin/firefox")
    real = program(tmp_path / "conda/bin/FirefoxApp/firefox")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/firefox").symlink_to(wrapper)
    assert discover.find("firefox", env) == real
    assert discover.find("firefox", {"ORCHESTRATOR_FIREFOX": str(wrapper)}) == real


def test_snap_comes_last(tmp_path, env):
    stub = program(tmp_path / "bin/firefox", SNAP_STUB)
    (tmp_path / "bin/firefox-esr").symlink_to(program(tmp_path / "snap"))
    assert discover.find("firefox", env) == stub
    assert "is a snap" in discover.status("firefox", env).problem
    ours = program(tmp_path / "cache/programs/firefox/bin/firefox")
    assert discover.find("firefox", env) == ours


def test_newest_finished_full_playwright_download(tmp_path, env):
    downloads = tmp_path / "home" / ("Library/Caches" if sys.platform == "darwin" else ".cache") / "ms-playwright"
    playwright_download(downloads / "chromium-999")
    newest = playwright_download(downloads / "chromium-1200")
    playwright_download(downloads / "chromium-1300", finished=False)
    playwright_download(downloads / "chromium_headless_shell-1400")
    assert discover.find("chromium", env) == newest
    moved = playwright_download(tmp_path / "moved/chromium-1")
    assert discover.find("chromium", {**env, "PLAYWRIGHT_BROWSERS_PATH": str(tmp_path / "moved")}) == moved


def test_mac_applications(tmp_path, env, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    firefox = program(tmp_path / "Applications/Firefox.app/Contents/MacOS/firefox")
    chrome = program(tmp_path / "home/Applications/Google Chrome.app/Contents/MacOS/Google Chrome")
    assert (discover.find("firefox", env), discover.find("chromium", env)) == (firefox, chrome)


def test_copy_known_to_be_broken_comes_last_until_it_changes(tmp_path, env):
    system = program(tmp_path / "bin/node")
    ours = program(tmp_path / "cache/programs/node/bin/node")
    discover.remember_broken("node", [system])
    assert discover.find("node", env) == ours
    os.utime(system, (1, 1))
    assert discover.find("node", env) == system


def test_survey(tmp_path, env):
    chromium = program(tmp_path / "bin/chromium", "echo noise >&2; echo Chromium 156.0.8078.73 built on Debian 12.1")
    firefox = program(tmp_path / "bin/firefox", "echo Mozilla Firefox 153.9.0esr")
    node = program(tmp_path / "bin/node", "echo v20.20.2")
    assert discover.survey(env) == [
        discover.ToolStatus("chromium", chromium, "156.0.8078.73", None, None),
        discover.ToolStatus("firefox", firefox, "153.9.0esr", None, None),
        discover.ToolStatus("geckodriver", None, None, "geckodriver was not found", "orchestrator setup"),
        discover.ToolStatus("node", node, "20.20.2", None, None),
    ]


def test_survey_asks_all_at_once(tmp_path, env):
    os.mkfifo(tmp_path / "meeting")
    program(tmp_path / "bin/firefox", f"read version < {tmp_path}/meeting; echo Mozilla Firefox $version")
    program(tmp_path / "bin/node", f"echo 157.0 > {tmp_path}/meeting; echo v1.0")
    assert [status.version for status in discover.survey(env)] == [None, "157.0", None, "1.0"]


@pytest.mark.parametrize(
    ("body", "has_apt", "problem", "remedy"),
    [
        (NO_GTK, True, "needs the library libgtk-3.so.0", "orchestrator setup --system"),
        (NO_GTK, False, "needs the library libgtk-3.so.0", "install the system package that provides libgtk-3.so.0"),
        ("echo Out of luck. >&2; exit 1", True, "does not run (Out of luck)", "orchestrator setup"),
        ("exit 7", True, "does not run (exit status 7)", "orchestrator setup"),
        ("echo true 9.1", True, "does not call itself Firefox", "orchestrator setup"),
    ],
)
def test_program_that_cannot_run(tmp_path, env, body, has_apt, problem, remedy):
    firefox = program(tmp_path / "bin/firefox", body)
    if has_apt:
        program(tmp_path / "bin/apt-get")
    assert discover.status("firefox", env) == discover.ToolStatus(
        "firefox", firefox, None, f"{firefox} {problem}", remedy
    )


def test_program_for_another_processor(tmp_path, env):
    program(tmp_path / "bin/node").write_bytes(b"\x7fELF")
    assert "cannot be started" in discover.status("node", env).problem


def test_program_that_hangs_is_ended_with_its_children(tmp_path, env, monkeypatch):
    monkeypatch.setattr(discover, "VERSION_TIMEOUT", 1)
    program(tmp_path / "bin/node", f"{sys.executable} -c 'import signal; signal.pause()' {tmp_path} & wait")
    assert "did not tell its version" in discover.status("node", env).problem
    children = [
        process for process in psutil.process_iter(["cmdline"]) if str(tmp_path) in (process.info["cmdline"] or [])
    ]
    assert psutil.wait_procs(children, timeout=30)[1] == []


@pytest.mark.parametrize("name", ["chromium", "firefox", "geckodriver"])
@pytest.mark.browser
def test_real_program_tells_its_version(name):
    status = discover.status(name, os.environ)
    assert status.problem is None
    assert status.version in subprocess.check_output([status.path, "--version"], text=True)
