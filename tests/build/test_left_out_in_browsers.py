"""A file that a running extension asks for, and that its package leaves out."""

import pytest

from tests.support import ENGINES, page, verify_each, write_extension

pytestmark = pytest.mark.browser

# Each name is put together so that no reading of the code could find it.
HELPER = (
    "const own = (name) => chrome.runtime.getURL(name.replaceAll('!', '.').replace('0', '')); const quiet = () => {};\n"
)
BACKGROUND = """
fetch(own('0worker!json')).catch(quiet);
chrome.tabs.onUpdated.addListener((tabId, { status }, { url }) => {
  if (status === 'complete' && url?.startsWith('http'))
    chrome.scripting.executeScript({ target: { tabId }, files: ['0injected!js'.slice(1).replace('!', '.')] }).catch(quiet);
});
setTimeout(() => importScripts(own('0imported!js')));
"""
POPUP = """
fetch(own('0popup!json')).catch(quiet);
new Image().src = own('0picture!png');
import(own('0module!js')).catch(quiet);
const request = new XMLHttpRequest(); request.open('GET', own('0request!txt')); request.send();
new Worker('job.js');
"""
ASKED = [
    "worker.json",
    "imported.js",
    "injected.js",
    "popup.json",
    "picture.png",
    "module.js",
    "request.txt",
    "job.json",
]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    top = tmp_path_factory.mktemp("left-out")
    files = {
        **dict.fromkeys([*ASKED, "content.json", "style.css", "unused.json"], ""),
        ".gitignore": "\n".join([*ASKED, "unused.json"]),
        "orchestrator.toml": 'exclude = ["content.json", "style.css"]',
        "job.js": "fetch(new URL('0job!json'.slice(1).replace('!', '.'), location.href)).catch(() => {})",
        "popup.html": page("popup.js", '<link rel="stylesheet" href="style.css">ready'),
    }
    keys = {
        "permissions": ["scripting"],
        "host_permissions": ["*://example.com/*"],
        "web_accessible_resources": [{"resources": ["content.js*"], "matches": ["<all_urls>"]}],
    }
    content = HELPER + "fetch(own('0content!json')).catch(quiet)"
    lacking = write_extension(top / "lacking", HELPER + BACKGROUND, content, HELPER + POPUP, files, **keys)
    files = {"config.js": "self.LANG = 'de'", "data/de.json": "{}", ".gitignore": "config.js\ndata"}
    loads = "importScripts('config.js'); fetch(`data/${LANG}.json`); fetch('absent.json').catch(() => {})"
    return verify_each([lacking, write_extension(top / "whole", loads, files=files)])


@pytest.mark.parametrize("engine", ENGINES)
def test_each_is_an_error_that_says_why_even_when_it_is_caught(results, engine):
    reasons = dict.fromkeys(ASKED, "git ignores it")
    reasons |= dict.fromkeys(["content.json", "style.css"], "`exclude` in orchestrator.toml names it")
    said = {error["message"] for error in results["lacking"][engine]["errors"] if "asked for" in error["message"]}
    assert results["lacking"][engine]["verdict"] == "FAIL"
    assert said == {
        f"The extension asked for {name}, which is left out of packages because {reason}."
        for name, reason in reasons.items()
    }


@pytest.mark.parametrize("engine", ENGINES)
def test_ignored_files_that_it_loads_are_there(results, engine):
    assert (results["whole"][engine]["verdict"], results["whole"][engine]["errors"]) == ("PASS", [])
