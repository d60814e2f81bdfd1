"""Which functions ran, in every realm of both browsers."""

import signal
import subprocess
import sys

import pytest

from tests.support import ENGINES, ROOT, run, write_extension

BACKGROUND = """importScripts("lib.js");
// Offsets differ between bytes and UTF-16: é😀
const add = (a) =>
  (b) => a + b;
add(1), used();
class Box { constructor() {} get size() { return 2; }
  never() {} }
new Box().size;
chrome.tabs.onUpdated.addListener((tabId, { status }, { url }) => status === "complete" && url?.startsWith("http") &&
  chrome.scripting.executeScript({ target: { tabId }, func: () => { ["é"].map((one) => one);
    [].map((one) => one); } }));
"""
TWO = "function used() {} used(); // é\nfunction unused() {}\n"
POPUP = (
    TWO
    + "new Worker('worker.js'); chrome.runtime.getContexts({}).then((all) => chrome.storage.local.set({contexts: all.length}));"
)


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    files = {
        "lib.js": TWO,
        "worker.js": TWO,
        "options.html": '<p>No charset</p><script src="options.js"></script>',
        "options.js": f"/* … */ {TWO}",
        "main.js": f"{{\n{TWO}}}",
        "vendor/big.js": TWO,
        "make.js": f"#!/bin/node\n{TWO}",
    }
    scripts = [
        {"matches": ["<all_urls>"], "js": ["content.js"]},
        {"matches": ["<all_urls>"], "js": ["main.js"], "world": "MAIN"},
    ]
    folder = write_extension(
        tmp_path_factory.mktemp("coverage") / "realms",
        BACKGROUND,
        "\ufeff" + TWO,
        POPUP,
        files,
        permissions=["scripting", "storage"],
        host_permissions=["<all_urls>"],
        content_scripts=scripts,
        options_page="options.html",
    )
    return run("verify", folder, ROOT / "fixtures/templates/react-popup", "--json").json["extensions"]


@pytest.mark.browser
@pytest.mark.parametrize("engine", ENGINES)
def test_each_realms_functions_are_counted(judged, engine):
    result = judged[0]["engines"][engine]
    assert {file: one["not_run"] for file, one in result["coverage"]["files"].items()} == {
        "background.js": [4, 7, 11],
        "content.js": [2],
        "lib.js": [2],
        "main.js": [3],
        "options.js": [2],
        "popup.js": [2],
        "worker.js": [2],
    }
    assert result["coverage"]["functions"] == {"ran": 13, "total": 22}
    # The background and the popup, and not the page through which Chromium is asked.
    assert result["storage"]["local"] == {"contexts": 2}


@pytest.mark.browser
def test_a_bundle_counts_as_its_sources_without_its_packages(judged):
    chromium, firefox = (judged[1]["engines"][engine]["coverage"] for engine in ("chromium", "firefox"))
    assert chromium == firefox
    assert list(chromium["files"]) == ["src/App.tsx", "src/pages.ts"]
    assert 0 < chromium["functions"]["ran"] < chromium["functions"]["total"]


COUNTS_FOR_EVER = """
from engines.coverage import RanFunctions
from orchestrator.frontends.loop import run_until_signalled
from orchestrator.harness import coverage

def for_ever(*_):
    print("counting", flush=True)
    while True:
        pass

coverage._counted = for_ever
run_until_signalled(coverage.coverage_of(None, RanFunctions()), 0)
"""


def test_a_signal_ends_the_process_while_functions_are_counted():
    with subprocess.Popen([sys.executable, "-P", "-c", COUNTS_FOR_EVER], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"counting\n"
            process.terminate()
            assert process.wait(60) == 128 + signal.SIGTERM
        finally:
            process.kill()
