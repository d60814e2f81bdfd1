"""A save reaches both browsers, by the smallest reload that is right. The tests share the preview that `dev` runs."""

import json
import re
import shutil
import signal
import subprocess

import pytest

from orchestrator.preview.debounce import Debounce
from tests.in_process import InProcessWorkspace
from tests.support import ENGINES, PROGRAM, environment, eventually, first_named, page, survivors, write_extension

BACKGROUND = "self.edition = {}; self.started = Math.random();"
CONTENT = "document.title = 'content {}';"
POPUP = "out.textContent = 'popup {}';"


class Dev:
    def __init__(self, folder):
        self.workspace = InProcessWorkspace(folder)
        self.log = folder.parent / "dev.log"
        with self.log.open("w") as output:
            self.process = subprocess.Popen([*PROGRAM, "-C", folder, "dev"], env=environment(), stdout=output)

    def lines(self, start):
        return [line for line in self.log.read_text().splitlines() if line.startswith(start)]

    def wait_for_line(self, words, starts=ENGINES):
        eventually(lambda: all(any(words in line for line in self.lines(start)) for start in starts), 90)


@pytest.fixture(scope="module")
def dev(tmp_path_factory):
    # A burst is one cycle as long as its writes come within the wait, however busy this machine is.
    settings = {"orchestrator.toml": "debounce = 1\ndebounce_burst = 1.5"}
    dev = Dev(write_extension(tmp_path_factory.mktemp("edits") / "x", "console.log('one');", files=settings))
    with dev.workspace:
        dev.wait_for_line(" one")
        yield dev
    dev.process.wait(30)


@pytest.fixture(scope="module")
def project(dev):
    files = {
        "popup.html": page("popup.js", '<link rel="stylesheet" href="popup.css"><p id="out"></p>'),
        "popup.css": "",
    }
    write_extension(dev.workspace.folder, BACKGROUND.format(0), CONTENT.format(0), POPUP.format(0), files)
    dev.workspace("preview-open", "popup")
    dev.workspace("preview-eval", "chrome.storage.local.set({kept: 1})")
    return dev.workspace


def value(project, *arguments):
    return [result["result"] for result in project.each("preview-eval", *arguments).values()]


def edit(project, name, text, expected_class):
    (project.folder / name).write_text(text)
    assert project("preview-errors").last_line == f"Reload: {expected_class}"


def test_a_lone_write_waits_briefly_and_a_second_one_longer():
    now = [10.0]
    debounce = Debounce(lambda: now[0])
    assert debounce.remaining is None
    debounce.write(0.15, 0.5)
    now[0] += 0.1
    assert debounce.remaining == pytest.approx(0.05)
    debounce.write(0.15, 0.5)
    assert debounce.remaining == pytest.approx(0.5)
    now[0] += 0.6
    assert (debounce.remaining, debounce.take(), debounce.remaining) == (0, pytest.approx(0.7), None)
    debounce.write(0.15, 0.5)
    assert debounce.remaining == pytest.approx(0.15)


@pytest.mark.browser
def test_dev_streams_each_kind_of_save_with_no_command_given(dev):
    folder = dev.workspace.folder
    (folder / ".background.js.swp").write_text("console.log('two');\nnull.boom;")
    (folder / ".background.js.swp").rename(folder / "background.js")
    dev.wait_for_line(" two")
    dev.wait_for_line("error [background] background.js:2: ")

    (folder / "background.js").unlink()
    dev.wait_for_line("the last good build keeps running", ["build"])

    (folder / "lib").mkdir()
    for number in range(300):
        (folder / "lib" / f"{number}.js").write_text(f"self.last = {number};")
    (folder / "background.js").write_text("importScripts('lib/299.js'); console.log('three', last);")
    dev.wait_for_line(" three 299")
    assert len(dev.lines("build")) == 3
    cycles = dev.workspace("loop-trace", "--last", 9, "--json").json["cycles"]
    assert [sorted(cycle["reloads"]) for cycle in cycles] == [list(ENGINES), [], list(ENGINES)]
    shutil.rmtree(folder / "lib")


@pytest.mark.browser
def test_a_worker_alone_is_broken_and_mended_leaving_the_host_page_and_file_access_as_they_are(dev):
    preview = dev.workspace
    menu = "chrome.runtime.onInstalled.addListener(() => chrome.contextMenus.create({id: 'm', title: 'M'}));"
    write_extension(preview.folder, f"self.build = 0; {menu}", permissions=["contextMenus"])
    preview("preview-type", "--host", "#query", "typed")
    edit(preview, "background.js", f"self.build = 1; {menu}", "worker")
    state = ("preview-eval", "--realm", "background", "[build, await chrome.extension.isAllowedFileSchemeAccess()]")
    assert preview.both("result", *state) == [1, False]

    (preview.folder / "background.js").write_text("\nlet = = 2;")
    for engine in ENGINES:
        errors = preview("preview-errors", "--engine", engine, code=1).out
        assert re.search(r"\[background\] background\.js:2: .*SyntaxError", errors)
    edit(preview, "background.js", f"self.build = 3; {menu}", "worker")
    assert preview.both("result", *state) == [3, False]
    assert preview.both("text", "preview-text", "--host", "#query") == "typed"


@pytest.mark.browser
def test_an_error_that_the_popup_caused_in_the_background_goes_with_the_popups_mend(dev):
    preview = dev.workspace
    listener = "chrome.runtime.onMessage.addListener((message) => { message.user.name; });"
    write_extension(preview.folder, listener, popup="chrome.runtime.sendMessage({usr: {}}).catch(() => {});")
    assert "[background] background.js:1: " in preview("preview-verify", code=1).out
    (preview.folder / "popup.js").write_text("chrome.runtime.sendMessage({user: {}}).catch(() => {});")
    assert preview("preview-verify").last_line == "PASS"


@pytest.mark.browser
def test_a_surfaces_files_reload_only_that_surface(project):
    started = value(project, "--realm", "background", "started")
    (project.folder / "popup.js").write_text("null.boom;")
    project("preview-errors", code=1)
    edit(project, "popup.js", POPUP.format(1), "frame")
    assert project("preview-text").out == "popup 1\n"
    edit(project, "popup.css", "p { color: rgb(1, 2, 3) }", "frame")
    assert value(project, "getComputedStyle(out).color") == ["rgb(1, 2, 3)"] * 2
    assert value(project, "--realm", "background", "started") == started
    project("preview-open", "popup")
    assert project("preview-text").out == "popup 1\n"


@pytest.mark.browser
def test_a_worker_runs_anew_before_the_next_command_answers_and_the_surface_and_storage_survive(project):
    assert value(project, "--realm", "background", "edition") == [0, 0]
    (project.folder / "background.js").write_text(BACKGROUND.format(3))
    assert value(project, "--realm", "background", "edition") == [3, 3]
    assert project("preview-errors").last_line == "Reload: worker"
    assert project("preview-text").out.startswith("popup ")
    assert project.both("storage", "preview-storage")["local"] == {"kept": 1}
    spans = [line.split()[:-1] for line in project("loop-trace").out.splitlines()[1:]]
    assert [span[0] for span in spans] == ["debounce", "compile", "reload", "reload", "total"]


@pytest.mark.browser
def test_a_host_added_to_matches_gets_the_content_script(project):
    manifest = json.loads((project.folder / "manifest.json").read_text())
    manifest["content_scripts"][0]["matches"].append("https://added.test/*")
    edit(project, "manifest.json", json.dumps(manifest), "full")
    project("preview-navigate", "https://added.test/")
    assert [title[:8] for title in value(project, "document.title")] == ["content "] * 2


@pytest.mark.browser
def test_a_failed_build_says_what_runs_and_a_content_script_then_runs_anew(project):
    good = project("build", "--json").json["build"]

    manifest = project.folder / "manifest.json"
    text = manifest.read_text()
    manifest.write_text(text.replace('"1.0",', '"1.0"'))
    failed = project("build", code=1)
    assert re.match(r"manifest\.json:\d+:\d+: ", failed.out)
    assert f"Build {good}" in failed.out
    assert f"build {good} still runs" in project("preview-logs").err
    assert "manifest.json:" in project("preview-errors", code=1).out
    assert project("preview-verify", code=1).last_line == "FAIL"

    (project.folder / "content.js").write_text(CONTENT.format(2) + "\nnull.boom;")
    manifest.write_text(text)
    errors = project("preview-errors", code=1).out
    assert errors.count("[content script] content.js:2: ") == 2
    assert re.search(r"(?m)^Reload: content$", errors)
    assert value(project, "--host", "document.title") == ["content 2"] * 2


@pytest.mark.browser
def test_ctrl_c_ends_dev_and_its_browsers(dev):
    processes = dev.workspace.process.children(recursive=True)
    assert all(first_named(processes, engine) for engine in ENGINES)
    dev.process.send_signal(signal.SIGINT)
    assert dev.process.wait(30) == 130
    eventually(lambda: not survivors(processes))
