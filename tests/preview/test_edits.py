"""A save reaches both browsers, by the smallest reload that is right."""

import json
import signal
import subprocess

import pytest

from orchestrator.preview.debounce import Debounce
from tests.in_process import InProcessWorkspace
from tests.support import ENGINES, PROGRAM, environment, eventually, page, survivors, write_extension

BACKGROUND = "self.edition = {}; self.started = Math.random();"
CONTENT = "document.title = 'content {}';"
POPUP = "out.textContent = 'popup {}';"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {
        "popup.html": page("popup.js", '<link rel="stylesheet" href="popup.css"><p id="out"></p>'),
        "popup.css": "",
    }
    folder = write_extension(
        tmp_path_factory.mktemp("edits") / "x", BACKGROUND.format(0), CONTENT.format(0), POPUP.format(0), files
    )
    with InProcessWorkspace(folder) as workspace:
        assert workspace("loop-trace").out.startswith("No edit cycle yet.")
        workspace("preview-open", "popup")
        workspace("preview-eval", "chrome.storage.local.set({kept: 1})")
        yield workspace


def value(project, *arguments):
    return [lane["result"] for lane in project.each("preview-eval", *arguments).values()]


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


def test_a_content_script_runs_anew(project):
    edit(project, "content.js", CONTENT.format(2), "content")
    assert value(project, "--host", "document.title") == ["content 2"] * 2


def test_a_worker_runs_anew_and_the_surface_and_storage_survive(project):
    edit(project, "background.js", BACKGROUND.format(3), "worker")
    assert value(project, "--realm", "background", "edition") == [3, 3]
    assert project("preview-text").out.startswith("popup ")
    assert project.both("storage", "preview-storage")["local"] == {"kept": 1}
    spans = [line.split()[:-1] for line in project("loop-trace").out.splitlines()[1:]]
    assert [span[0] for span in spans] == ["debounce", "compile", "reload", "reload", "total"]


def test_a_host_added_to_matches_gets_the_content_script(project):
    manifest = json.loads((project.folder / "manifest.json").read_text())
    manifest["content_scripts"][0]["matches"].append("https://added.test/*")
    edit(project, "manifest.json", json.dumps(manifest), "full")
    project("preview-navigate", "https://added.test/")
    assert [title[:8] for title in value(project, "document.title")] == ["content "] * 2


class Dev:
    def __init__(self, folder):
        self.log = folder.parent / "dev.log"
        with self.log.open("w") as output:
            self.process = subprocess.Popen([*PROGRAM, "-C", folder, "dev"], env=environment(), stdout=output)

    def lines(self, start):
        return [line for line in self.log.read_text().splitlines() if line.startswith(start)]

    def hears(self, words, starts=ENGINES):
        eventually(lambda: all(any(words in line for line in self.lines(start)) for start in starts), 90)


def test_dev_streams_each_kind_of_save_with_no_command_given(tmp_path):
    # A burst is one cycle as long as its writes come within the wait, however busy this machine is.
    settings = {"orchestrator.toml": "debounce = 1\ndebounce_burst = 1.5"}
    folder = write_extension(tmp_path / "x", "console.log('one');", files=settings)
    dev = Dev(folder)
    with InProcessWorkspace(folder) as workspace:
        dev.hears(" one")

        (folder / ".background.js.swp").write_text("console.log('two');\nnull.boom;")
        (folder / ".background.js.swp").rename(folder / "background.js")
        dev.hears(" two")
        dev.hears("error [background] background.js:2: ")

        (folder / "background.js").unlink()
        dev.hears("the last good build keeps running", ["build"])

        (folder / "lib").mkdir()
        for number in range(300):
            (folder / "lib" / f"{number}.js").write_text(f"self.last = {number};")
        (folder / "background.js").write_text("importScripts('lib/299.js'); console.log('three', last);")
        dev.hears(" three 299")
        assert len(dev.lines("build")) == 3
        cycles = workspace("loop-trace", "--last", 9, "--json").json["cycles"]
        assert [sorted(cycle["reloads"]) for cycle in cycles] == [list(ENGINES), [], list(ENGINES)]

        processes = workspace.process.children(recursive=True)
        dev.process.send_signal(signal.SIGINT)
        assert dev.process.wait(30) == 130
        eventually(lambda: not survivors(processes))
