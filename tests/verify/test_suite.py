"""The suite in orchestrator.toml, run by a bare `verify` and met by the preview."""

import json
from pathlib import Path

import pytest
from lxml import etree

from orchestrator.verify.scenario import Scenario, parts_of
from orchestrator.verify.shards import Shard
from tests.in_process import InProcessWorkspace
from tests.servers import own_server
from tests.support import run, write_extension
from tests.trial_runs import check_trial, trials_in

CHROMIUM = ("--engine", "chromium")
SETTINGS = """
scenarios = ["e2e/*.txt"]
baseline = "known.json"

[pages]
"https://shop.test/cart/*" = "e2e/cart.html"

[[routes]]
url = "https://api.test/*"
body = "from the suite"
"""
BACKGROUND = "fetch('https://api.test/a').then((reply) => reply.text()).then((got) => chrome.storage.local.set({got}));"
# It throws on a first run, which a scenario that stores a name hides.
POPUP = "chrome.storage.local.get('name').then(({name}) => { out.textContent = name.trim(); });"
NAMING = "preview-open options\npreview-click #name\n"
SCENARIOS = {
    "e2e/cart.txt": f'{NAMING}expect-storage local cart "2 items"\nexpect-storage local got "from the suite"',
    "e2e/reset.txt": """preview-route https://api.test/* --body "from the test"
        preview-reset --keep-routes
        expect-storage local got "from the test"
        preview-reset
        expect-storage local got "from the suite"
        """
    + NAMING,
}


def shop(folder, scenarios=SCENARIOS):
    files = {
        **scenarios,
        "orchestrator.toml": SETTINGS,
        "known.json": '{"baseline_format": 1, "engines": {}}',
        "e2e/cart.html": '<p id="cart">2 items</p>',
        "options.html": '<button id="name">Name</button><script src="options.js"></script>',
        "options.js": "document.querySelector('#name').onclick = () => chrome.storage.local.set({name: 'Tea'});",
    }
    content = "chrome.storage.local.set({cart: document.querySelector('#cart').textContent});"
    declared = {"matches": ["https://shop.test/*"], "host_permissions": ["https://api.test/*"]}
    return write_extension(folder, BACKGROUND, content, POPUP, files, options_page="options.html", **declared)


def verdicts_of(ran):
    return {one["file"]: one["verdict"] for one in ran.engines["chromium"].get("scenarios", [])}


@pytest.mark.browser
@pytest.mark.parametrize("trial", trials_in("suite"))
def test_a_trial_gives_its_results(tmp_path, trial):
    check_trial(trial, tmp_path)


@pytest.mark.browser
def test_a_bare_verify_runs_it_beside_the_plain_verdict(tmp_path):
    with own_server() as server:
        folder = shop(tmp_path / "x", {**SCENARIOS, "e2e/server.txt": f"{NAMING}preview-navigate {server.url}"})
        ran = run("verify", *CHROMIUM, "--json", "--junit", tmp_path / "junit.xml", cwd=folder)
    assert verdicts_of(ran) == {"e2e/cart.txt": "PASS", "e2e/reset.txt": "PASS", "e2e/server.txt": "FAIL"}
    first_run, refused = ran.engines["chromium"]["errors"]
    assert first_run["file"] == "popup.js"
    assert "cannot open the network" in refused["message"] and server.seen == []
    cases = etree.parse(tmp_path / "junit.xml").xpath("//testcase[starts-with(@name, 'scenario')]")
    assert [len(case.findall("failure")) for case in cases] == [0, 0, 1]


@pytest.mark.browser
def test_its_baseline_is_written_by_a_shard_and_holds_for_the_preview(tmp_path):
    folder = shop(tmp_path / "x")
    ran = run("verify", *CHROMIUM, "--shard", "1/2", "--update-baseline", "--json", cwd=folder)
    assert (ran.code, verdicts_of(ran)) == (0, {"e2e/cart.txt": "PASS"})
    assert ran.json["shard"] == {"index": 1, "count": 2, "paths": 1, "of": 1, "scenarios": 1, "of_scenarios": 2}
    [entry] = json.loads((folder / "known.json").read_text())["engines"]["chromium"]
    assert (entry["file"], entry["found_with"]) == ("popup.js", [])
    with InProcessWorkspace(folder) as workspace:
        workspace("expect-storage", "local", "cart", "2 items", *CHROMIUM)
        assert "The baseline hid 1" in workspace("preview-verify", *CHROMIUM).out
        (folder / "orchestrator.toml").write_text(SETTINGS.replace("from the suite", "edited"))
        workspace("expect-storage", "local", "got", "edited", *CHROMIUM)


@pytest.mark.parametrize("count", [1, 2, 3, 5, 9])
@pytest.mark.parametrize("is_from_suite", [True, False])
def test_shards_divide_the_scenarios_of_each_path_evenly(count, is_from_suite):
    workspace, parts = Path("/checkout"), parts_of([Scenario(name, (), is_from_suite) for name in "cab"])
    paths = [workspace / "one", workspace / "two"]
    picked = [Shard(index, count).pick(paths, parts, workspace) for index in range(1, count + 1)]
    dealt = [[(path, part) for path, own in shard.items() for part in own] for shard in picked]
    assert sorted(map(str, (one for shard in dealt for one in shard))) == sorted(
        str((path, part)) for path in paths for part in parts
    )
    assert max(map(len, dealt)) - min(map(len, dealt)) <= 1
    assert (None in parts) is is_from_suite
