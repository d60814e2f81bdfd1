"""Faults that exploring could see and then drop, or never reach."""

import json
import subprocess

import psutil
import pytest

from tests.explore.errors_only import ERRORS_ONLY
from tests.explore.test_rule_moves import with_rules
from tests.servers import own_server
from tests.support import ENGINES, PROGRAM, environment, eventually, first_named, page, run, write_extension
from tests.trial_runs import check_trial, trials_in

pytestmark = pytest.mark.browser

BUTTON = {"popup.html": page("popup.js", '<button id="a">A</button><p id="out"></p>')}
SLOW_LISTENER = (
    "\nchrome.runtime.onMessage.addListener((_m, _s, reply) => { chrome.storage.local.get().then(reply); });"
)
ASKS_THE_TAB = "chrome.tabs.query({active: true, currentWindow: true}).then(([tab]) => chrome.tabs.sendMessage(tab.id, 1)).catch(() => {});"
ANSWERS = {
    "content": "chrome.runtime.onMessage.addListener((_m, _s, reply) => reply({}));",
    "matches": ["https://site.test/*"],
}
EXTENSIONS = {
    "lacks-return-true": {
        "background": SLOW_LISTENER,
        "popup": "a.onclick = async () => { out.textContent = (await chrome.runtime.sendMessage(1)).name; };",
    },
    "says-oauth2": {"popup": "a.onclick = () => { throw new Error('OAuth2 is not set up'); };"},
    "beside-a-placeholder": {**ANSWERS, "popup": f"{ASKS_THE_TAB}\na.onclick = () => null.own;"},
    "needs-the-real-site": {**ANSWERS, "popup": f"a.onclick = async () => {{ const page = await {ASKS_THE_TAB} page?.price.trim(); }};"},
    "needs-a-web-page": {"popup": "chrome.tabs.query({active: true, currentWindow: true}).then(([tab]) => new URL(tab.url).host.match(/\\w+/)[0]);", "permissions": ["tabs"]},
    "not-for-documents": {"content": "document.querySelector('meta[charset]').id = 'a';", "popup": ""},
}  # fmt: skip


@pytest.mark.parametrize("trial", trials_in("walk"))
def test_a_trial_gives_its_results(tmp_path, trial):
    check_trial(trial, tmp_path)


@pytest.fixture(scope="module")
def explored(tmp_path_factory):
    top = tmp_path_factory.mktemp("dropped")
    for name, extension in EXTENSIONS.items():
        write_extension(top / name, files=BUTTON, **extension)
    conditions = [{"urlFilter": "||ads.test^"}, {"urlFilter": "||news.test^", "resourceTypes": ["main_frame"]}]
    with_rules(top / "rules", conditions, permissions=["declarativeNetRequest"])
    with_rules(top / "rules-without-hosts", conditions, permissions=["declarativeNetRequestWithHostAccess"])
    ran = run("verify", *sorted(top.iterdir()), "--explore", "--budget", "120", "--json", **ERRORS_ONLY)
    return {row["path"].rpartition("/")[2]: row["engines"] for row in ran.json["extensions"]}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("name", "verdict", "places"),
    [
        ("lacks-return-true", "FAIL", ["background.js:2"]),
        ("says-oauth2", "FAIL", ["popup.js:1"]),
        ("beside-a-placeholder", "FAIL", ["popup.js:2"]),
        ("needs-the-real-site", "UNJUDGED", ["popup.js:1"]),
        ("needs-a-web-page", "FAIL", ["popup.js:1"]),
        ("not-for-documents", "PASS", []),
    ],
)
def test_the_fault_is_placed_and_its_doubt_is_tested(explored, engine, name, verdict, places):
    result = explored[name][engine]
    assert (result["verdict"], [f"{one['file']}:{one['line']}" for one in result["errors"]]) == (verdict, places)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("name", "let_through"), [("rules", 0), ("rules-without-hosts", 2)])
def test_each_request_rule_is_tried(explored, engine, name, let_through):
    result = explored[name][engine]
    assert result["explored"]["actions"] >= 2
    assert sum("did not stop" in one["message"] for one in result["warnings"]) == let_through


def test_a_click_during_which_the_browser_is_killed_is_tried_again(tmp_path):
    with own_server() as server:
        server.answering.clear()
        # The request holds the first click until the browser has been killed.
        popup = f"a.onclick = () => {{ const asked = new XMLHttpRequest(); asked.open('GET', '{server.url}', false); asked.send(); null.own; }};"
        folder = write_extension(tmp_path / "ext", popup=popup, files=BUTTON, host_permissions=["<all_urls>"])
        flags = ["--engine", "chromium", "--explore", "--budget", "120", "--json", "--allow-host", server.host]
        with subprocess.Popen([*PROGRAM, "verify", folder, *flags], env=environment(), stdout=subprocess.PIPE) as child:
            eventually(lambda: server.seen, 120)
            first_named(psutil.Process(child.pid).children(recursive=True), "chromium").kill()
            server.answering.set()
            result = json.load(child.stdout)["extensions"][0]["engines"]["chromium"]
    assert [(one["file"], one["steps"][-1]) for one in result["errors"]] == [("popup.js", "preview-click #a")]
