"""The preview's process: starting, following edits, surviving faults, and leaving nothing behind."""

import json
import re
import shutil
import signal
import stat

import psutil
import pytest

from tests.support import CASES, ENGINES, Workspace, eventually, first_named, page, run, survivors, write_extension

GECKO_SENTENCE = "background.service_worker is currently disabled. Add background.scripts."


@pytest.fixture
def workspace(tmp_path):
    with Workspace(write_extension(tmp_path / "x", "self.build = 1;", "", "")) as workspace:
        yield workspace


def test_preview_firefox_quotes_gecko_then_passes_once_adapted(tmp_path):
    with Workspace(shutil.copytree(CASES / "service-worker-only", tmp_path / "x")) as workspace:
        chromium, firefox = workspace.each("preview-firefox", "--no-adapt", code=1).values()
        assert (chromium["verdict"], chromium["install"]) == ("PASS", "applied")
        assert (firefox["alive"], firefox["install"], firefox["refusal"]) == (True, "refused", GECKO_SENTENCE)
        assert re.fullmatch(r"20\d{12}", firefox["browser_build"])
        shown = workspace("preview-firefox", "--no-adapt", code=1).out
        assert all(part in shown for part in (GECKO_SENTENCE, firefox["browser_build"], firefox["build"], "alive"))

        assert GECKO_SENTENCE in workspace("preview-errors", code=1).out

        adapted = workspace("preview-firefox")
        assert "background.service_worker became background.scripts" in adapted.out
        assert adapted.last_line == "PASS"
        assert (
            f"Build {firefox['build']} (adapted) still runs" in workspace("preview-firefox", "--no-adapt", code=1).out
        )

        state = workspace.folder / ".orchestrator"
        assert (state / ".gitignore").read_text() == "*\n"
        assert stat.S_IMODE((state / "devtools.json").stat().st_mode) == 0o600
        processes = [workspace.process, *workspace.process.children(recursive=True)]
        assert workspace("stop").out == "Stopped the preview.\n"
        eventually(lambda: not survivors(processes))
        assert not (state / "devtools.json").exists()
        assert workspace("stop").out == "No preview is running.\n"


def test_a_command_never_answers_from_stale_code_and_a_failed_build_says_what_runs(workspace):
    def running_build():
        return workspace.both("result", "preview-eval", "--realm", "background", "self.build")

    assert running_build() == 1
    (workspace.folder / "background.js").write_text("self.build = 2;")
    assert running_build() == 2
    good = workspace("build", "--json").json["build"]

    manifest = workspace.folder / "manifest.json"
    text = manifest.read_text()
    manifest.write_text(text.replace('"1.0",', '"1.0"'))
    failed = workspace("build", code=1)
    assert re.match(r"manifest\.json:\d+:\d+: ", failed.out)
    assert f"Build {good}" in failed.out
    assert f"build {good} still runs" in workspace("preview-logs").err
    assert "manifest.json:" in workspace("preview-errors", code=1).out
    assert workspace("preview-verify", code=1).last_line == "FAIL"

    manifest.write_text(text)
    (workspace.folder / "content.js").write_text("\nnull.boom;")
    errors = workspace("preview-errors", code=1).out
    assert errors.count("[guest] content.js:2: ") == 2
    assert re.search(r"(?m)^Reload: \w+$", errors)


def test_what_spins_is_stopped_and_stays_an_error(workspace):
    (workspace.folder / "popup.js").write_text("out.onclick = () => { for (;;); };")
    workspace("preview-open", "popup")
    workspace.refused("surface-not-responding", "preview-eval", "--realm", "background", "for (;;);")
    workspace("preview-errors")
    workspace.refused("surface-not-responding", "preview-click", "#out")
    assert workspace("preview-text").out == "ready\n"
    workspace("preview-errors", code=1)

    (workspace.folder / "background.js").write_text("for (;;);")
    assert all(lane["errors"] for lane in workspace.each("preview-errors", code=1).values())
    assert workspace("preview-verify", code=1).last_line == "FAIL"
    (workspace.folder / "background.js").write_text("self.build = 3;")
    assert workspace.both("result", "preview-eval", "--realm", "background", "self.build") == 3


@pytest.mark.parametrize(
    ("victim", "engine"), [("chromium", "chromium"), ("firefox", "firefox"), ("geckodriver", "firefox")]
)
def test_a_browser_killed_under_us_is_reported_once_and_started_again(workspace, victim, engine):
    workspace("preview-text", "--engine", engine)
    children = workspace.process.children(recursive=True)
    first_named(children, victim).kill()
    workspace.refused("browser-died", "preview-text", "--engine", engine, code=3)
    assert "Example Domain" in workspace("preview-text", "--engine", engine).out


def test_a_killed_preview_leaves_nothing_and_its_files_mislead_nobody(workspace):
    workspace("preview-text")
    processes = [workspace.process, *workspace.process.children(recursive=True)]
    workspace.process.send_signal(signal.SIGKILL)
    eventually(lambda: not survivors(processes))
    address = workspace.folder / ".orchestrator" / "preview.json"
    address.write_text(json.dumps({**json.loads(address.read_text()), "pid": psutil.Process().pid}))
    assert workspace("stop").out == "No preview is running.\n"
    workspace("build")


def test_a_preview_of_another_version_is_replaced(workspace):
    workspace("build")
    older = workspace.process
    address = workspace.folder / ".orchestrator" / "preview.json"
    address.write_text(json.dumps({**json.loads(address.read_text()), "version": "0.0.1"}))
    workspace("build")
    assert workspace.process != older
    eventually(lambda: not survivors([older]))


def test_an_idle_preview_ends_and_a_users_folder_cannot_shadow_ours(tmp_path):
    folder = write_extension(
        tmp_path / "x",
        "",
        files={"engines/__init__.py": "raise SystemExit(9)", "orchestrator.toml": "idle_timeout = 2"},
    )
    assert run("build", cwd=folder).code == 0
    eventually(lambda: not (folder / ".orchestrator" / "preview.json").exists())


def test_a_folder_with_no_extension_starts_nothing(tmp_path):
    assert Workspace(tmp_path)("preview-logs", code=1).err.startswith("no-manifest: ")
    assert list(tmp_path.iterdir()) == []


def test_a_surface_that_firefox_lacks_is_refused_there_alone(tmp_path):
    files = {"h.html": page("h.js", "<p>My history</p>"), "h.js": ""}
    with Workspace(
        write_extension(tmp_path / "x", files=files, chrome_url_overrides={"history": "h.html"})
    ) as workspace:
        opened = workspace.each("preview-open", "history", code=1)
        assert opened["firefox"]["error"]["code"] == "surface-unreachable"
        assert workspace("preview-text", "--engine", "chromium").out == "My history\n"


def test_a_background_that_never_stops_logging_is_kept_in_bounds(workspace):
    flood = "setInterval(() => { for (let i = 0; i < 200; i++) console.log('x'.repeat(2000), {i}); }, 0);"
    (workspace.folder / "background.js").write_text(flood)

    def logs():
        return workspace.each("preview-logs", "--tail", 100_000)

    eventually(lambda: all(lane["total"] > 5000 for lane in logs().values()), 120)
    assert [len(logs()[engine]["entries"]) for engine in ENGINES] == [1000, 1000]
