"""One preview through refusals, failed builds, hangs and kills, and what it leaves when it is stopped."""

import re
import shutil
import stat

import pytest

from tests.in_process import InProcessWorkspace
from tests.support import CASES, eventually, first_named, page, survivors, write_extension

GECKO_SENTENCE = "background.service_worker is currently disabled. Add background.scripts."


@pytest.fixture(scope="module")
def preview(tmp_path_factory):
    """Each test writes its own extension over the last. After one that stops the preview, a command starts another."""
    with InProcessWorkspace(tmp_path_factory.mktemp("lifecycle")) as preview:
        yield preview


@pytest.fixture
def workspace(preview):
    write_extension(preview.folder, "self.build = 1;", "", "")
    return preview


def test_preview_firefox_quotes_gecko_then_passes_once_adapted(preview):
    shutil.copytree(CASES / "service-worker-only", preview.folder, dirs_exist_ok=True)
    chromium, firefox = preview.each("preview-firefox", "--no-adapt", code=1).values()
    assert (chromium["verdict"], chromium["install"]) == ("PASS", "applied")
    assert (firefox["alive"], firefox["install"], firefox["refusal"]) == (True, "refused", GECKO_SENTENCE)
    assert re.fullmatch(r"20\d{12}", firefox["browser_build"])
    shown = preview("preview-firefox", "--no-adapt", code=1).out
    assert all(part in shown for part in (GECKO_SENTENCE, firefox["browser_build"], firefox["build"], "alive"))

    assert GECKO_SENTENCE in preview("preview-errors", code=1).out

    adapted = preview("preview-firefox")
    assert "background.service_worker became background.scripts" in adapted.out
    assert adapted.last_line == "PASS"
    assert f"Build {firefox['build']} (adapted) still runs" in preview("preview-firefox", "--no-adapt", code=1).out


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
    spin = ("preview-eval", "--realm", "background", "for (;;);")
    workspace.refused("surface-not-responding", *spin, "--engine", "chromium")
    workspace("preview-errors")
    workspace.refused("surface-not-responding", "preview-click", "#out")
    assert workspace("preview-text").out == "ready\n"
    workspace("preview-errors", code=1)

    (workspace.folder / "background.js").write_text("for (;;);")
    assert all(lane["errors"] for lane in workspace.each("preview-errors", code=1).values())
    assert workspace("preview-verify", code=1).last_line == "FAIL"
    (workspace.folder / "background.js").write_text("self.build = 3;")
    assert workspace.both("result", "preview-eval", "--realm", "background", "self.build") == 3


def test_a_worker_alone_leaves_the_host_page_as_it_is(preview):
    menu = "chrome.runtime.onInstalled.addListener(() => chrome.contextMenus.create({id: 'm', title: 'M'}));"
    write_extension(preview.folder, f"self.build = 0; {menu}", permissions=["contextMenus"])
    preview("preview-type", "--host", "#query", "typed")
    (preview.folder / "background.js").write_text(f"self.build = 1; {menu}")
    assert preview("preview-errors").last_line == "Reload: worker"
    assert preview.both("result", "preview-eval", "--realm", "background", "self.build") == 1
    assert preview.both("text", "preview-text", "--host", "#query") == "typed"


def test_a_surface_that_firefox_lacks_is_refused_there_alone(preview):
    files = {"h.html": page("h.js", "<p>My history</p>"), "h.js": ""}
    write_extension(preview.folder, files=files, chrome_url_overrides={"history": "h.html"})
    opened = preview.each("preview-open", "history", code=1)
    assert opened["firefox"]["error"]["code"] == "surface-unreachable"
    assert preview("preview-text", "--engine", "chromium").out == "My history\n"


def test_the_trace_tells_the_lanes_apart_and_a_rule_can_be_switched_off(preview, request):
    code = 'chrome.storage.local.set({a: 1});\nchrome.sidePanel.setOptions({path: "panel.html"});'
    files = {"panel.html": page("panel.js"), "panel.js": ""}
    write_extension(preview.folder, code, files=files, permissions=["storage", "sidePanel"])
    firefox = InProcessWorkspace(preview.folder, ORCHESTRATOR_ENGINE="firefox")
    [_, emulated] = firefox("preview-trace", "--lane", "emulated").out.splitlines()
    row = r"  t\+\d+ms background chrome.sidePanel.setOptions lane=emulated downgraded=yes dur=\d+ms"
    assert re.fullmatch(row, emulated)
    [_, real] = firefox("preview-trace", "--lane", "real").out.splitlines()
    assert "chrome.storage.local.set lane=real dur=" in real
    firefox("preview-open", "side-panel")
    assert firefox("preview-text").out == "ready\n"

    settings = preview.folder / "orchestrator.toml"
    settings.write_text('disable_rules = ["side-panel"]')
    request.addfinalizer(settings.unlink)
    assert "Firefox has no chrome.sidePanel." in firefox("preview-errors", code=1).out


def test_a_background_that_never_stops_logging_is_kept_in_bounds(preview):
    flood = "self.flood = setInterval(() => { for (let i = 0; i < 200; i++) console.log('x'.repeat(2000), {i}); }, 0);"
    write_extension(preview.folder, flood)
    eventually(lambda: all(lane["total"] > 5000 for lane in preview.each("preview-logs", "--tail", 1).values()), 120)
    assert [len(lane["entries"]) for lane in preview.each("preview-logs", "--tail", 100_000).values()] == [1000, 1000]
    preview("preview-eval", "--realm", "background", "clearInterval(flood)")


@pytest.mark.parametrize(
    ("victim", "engine"), [("chromium", "chromium"), ("firefox", "firefox"), ("geckodriver", "firefox")]
)
def test_a_browser_killed_under_us_is_reported_once_and_started_again(workspace, victim, engine):
    workspace("preview-text", "--host", "--engine", engine)
    children = workspace.process.children(recursive=True)
    first_named(children, victim).kill()
    workspace.refused("browser-died", "preview-text", "--engine", engine, code=3)
    assert "Example Domain" in workspace("preview-text", "--host", "--engine", engine).out


def test_a_stopped_preview_leaves_no_process_and_no_address(workspace):
    workspace("preview-text", "--host")
    state = workspace.folder / ".orchestrator"
    assert (state / ".gitignore").read_text() == "*\n"
    assert stat.S_IMODE((state / "devtools.json").stat().st_mode) == 0o600
    processes = [workspace.process, *workspace.process.children(recursive=True)]
    assert workspace("stop").out == "Stopped the preview.\n"
    eventually(lambda: not survivors(processes))
    assert not (state / "devtools.json").exists()
    assert workspace("stop").out == "No preview is running.\n"
