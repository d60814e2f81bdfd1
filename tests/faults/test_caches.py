"""What earlier runs leave for later ones (the warm profile, downloads, a preview's address) when it is not as it should be."""

import json
import shutil
import signal
import socket
import tempfile
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from engines import discover
from orchestrator.preview.address import THIS_VERSION
from tests.faults.nobody import as_nobody, confined_renderer
from tests.faults.runner import EXPECTED_ERRORS, Runner, assert_both_judged, faulty_extension, healthy_extension, places
from tests.servers import own_server
from tests.support import Ran, environment, eventually, survivors


def point_launcher_at(launcher, program):
    """As with Debian's /usr/bin/firefox, an upgrade leaves the file that we start as it was."""
    real = launcher.with_name("real")
    real.unlink(missing_ok=True)
    real.symlink_to(program)


def warm_profile(runner):
    (profile,) = (path for path in (runner.folder / "cache" / "firefox-profiles").iterdir() if path.is_dir())
    return profile


@dataclass
class FirstRuns:
    runner: Runner
    in_both: Ran
    in_firefox: list[Ran]
    sandboxed: psutil.Process | bool


@pytest.fixture(scope="module")
def first_runs():
    """Four at once, on an empty cache, by a user who is not root. Only Firefox keeps anything there."""
    # pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(Path(folder))
        runner.variables |= runner.own_cache()
        program = as_nobody(runner)
        launcher = runner.folder / "launcher"
        launcher.write_text(f'#!/bin/sh\nexec "$(readlink "{runner.folder}/real")" "$@"\n')
        launcher.chmod(0o755)
        point_launcher_at(launcher, runner.variables["ORCHESTRATOR_FIREFOX"])
        runner.variables["ORCHESTRATOR_FIREFOX"] = launcher
        healthy_extension(runner.folder / "healthy"), faulty_extension(runner.folder / "faulty")
        both = runner.start("verify", "healthy", "faulty", "--json", program=program)
        others = [runner.start("firefox", name, "--json", program=program) for name in ("healthy", "faulty", "faulty")]
        try:
            sandboxed = eventually(lambda: both.poll() is not None or confined_renderer(both), 300)
        finally:
            in_both, *in_firefox = map(runner.finish, [both, *others])
        shutil.copytree(runner.folder / "cache", runner.folder / "undamaged-cache")
        # Later runs are our own user's.
        runner.variables = {"TMPDIR": runner.temporary, **runner.own_cache(), "ORCHESTRATOR_FIREFOX": launcher}
        yield FirstRuns(runner, in_both, in_firefox, sandboxed)
        runner.close()


@pytest.fixture
def warmed(first_runs):
    runner = first_runs.runner
    shutil.rmtree(runner.folder / "cache")
    shutil.copytree(runner.folder / "undamaged-cache", runner.folder / "cache")
    point_launcher_at(runner.folder / "launcher", discover.find("firefox", environment()))
    return runner


@pytest.mark.browser
def test_four_runs_at_once_on_an_empty_cache_agree_and_share_one_profile(first_runs, warmed):
    assert_both_judged(first_runs.in_both)
    clean, *faulty = (ran.engines["firefox"] for ran in first_runs.in_firefox)
    assert (clean["verdict"], clean["storage"]["local"]) == ("PASS", {"ran": True})
    assert list(map(places, faulty)) == [EXPECTED_ERRORS] * 2
    assert (warm_profile(warmed) / "compatibility.ini").is_file()
    warmed.assert_nothing_is_left()


@pytest.mark.browser
def test_a_user_who_is_not_root_is_judged_alike_in_a_sandboxed_chromium(first_runs):
    assert_both_judged(first_runs.in_both)
    assert isinstance(first_runs.sandboxed, psutil.Process)


@pytest.mark.browser
def test_a_damaged_profile_that_still_starts_is_not_used(warmed):
    # With this Firefox starts, and installs, and then cannot store.
    harmful = 'user_pref("dom.quotaManager.temporaryStorage.fixedLimit", 0);\nuser_pref("javascript.enabled", false);\n'
    with (warm_profile(warmed) / "prefs.js").open("a") as preferences:
        preferences.write(harmful)
    for part in (warm_profile(warmed) / "startupCache").iterdir():
        part.write_bytes(part.read_bytes()[:1000])
    assert_both_judged(warmed.run("firefox", "healthy", "faulty", "--json"), ["firefox"])
    assert not any(harmful in path.read_text() for path in warmed.folder.glob("cache/firefox-profiles/*/prefs.js"))


@pytest.mark.browser
def test_a_browser_replaced_under_its_profile_drops_it(warmed):
    current = discover.cached("firefox")
    assert current, "The current Firefox is missing: run `orchestrator setup --current-firefox`."
    point_launcher_at(warmed.folder / "launcher", current)
    older = warm_profile(warmed)
    made_by = (older / "compatibility.ini").read_text()
    ran = warmed.run("firefox", "healthy", "faulty", "--json")
    assert_both_judged(ran, ["firefox"])
    assert ran.engines["firefox"]["browser_build"] not in made_by
    assert not older.exists() or (older / "compatibility.ini").read_text() != made_by


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["interrupted", "killed"])
def test_a_setup_ended_in_mid_download_leaves_no_program_and_no_process(runner, ending):
    with socket.create_server(("127.0.0.1", 0)) as channel:
        channel.settimeout(120)
        setup = runner.start(
            *("setup", "--engine", "firefox"),
            CONDA_CHANNEL_ALIAS=f"http://127.0.0.1:{channel.getsockname()[1]}",
            NO_PROXY="127.0.0.1",
            no_proxy="127.0.0.1",
            PATH="",
            ORCHESTRATOR_FIREFOX=discover.cached("firefox"),
            ORCHESTRATOR_GECKODRIVER="",
            ORCHESTRATOR_CACHE=runner.folder / "cache",
        )
        with channel.accept()[0]:
            downloaders = psutil.Process(setup.pid).children(recursive=True)
            runner.watch(setup)
            setup.send_signal(ending)
            assert downloaders and runner.finish(setup).code == {signal.SIGINT: 130, signal.SIGKILL: -9}[ending]
            eventually(lambda: not survivors(downloaders))
    assert not (runner.folder / "cache" / "programs" / "geckodriver").exists()


def test_a_stale_discovery_file_is_neither_called_nor_kept(runner):
    state = healthy_extension(runner.folder / "x") / ".orchestrator"
    state.mkdir()
    with own_server() as other:
        # The dead preview's port and process id have both gone to others.
        stale = {"format": 1, "pid": psutil.Process().pid, "port": int(other.host.partition(":")[2]), "token": "old"}
        for name in ("devtools.json", "preview.json"):
            (state / name).write_text(json.dumps({**stale, "url": other.url, "version": THIS_VERSION}))
        try:
            assert runner.run("-C", "x", "build").code == 0
            fresh = json.loads((state / "devtools.json").read_text())
        finally:
            assert runner.run("-C", "x", "stop").out == "Stopped the preview.\n"
        assert fresh["port"] != stale["port"] and fresh["token"] != "old" and other.seen == []
    assert not (state / "devtools.json").exists()
