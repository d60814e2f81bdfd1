"""What exploring reports, what it must not blame on the extension, and what it survives."""

import json

import pytest
from lxml import etree

from tests.explore.errors_only import NO_CHECKS
from tests.support import COUNTER, ENGINES, page, run, write_extension

THREE_BUTTONS = '<button id="a">A</button> <button id="b">B</button> <button id="c">C</button> <p id="out"></p>'
BLOCKED = 'fetch("https://api.test/config").then((r) => r.json()).then((config) => chrome.storage.local.set({config})).catch(() => {});'
POPUPS = {
    "two-faults": "a.onclick = b.onclick = () => null.first;\nc.onclick = () => null.second;",
    "minified": "0;" * 150 + "a.onclick=()=>null.first;b.onclick=()=>null.second;",
    "after-a-blocked-start": "a.onclick = () => document.querySelector('#nothing').remove();",
    "needs-the-blocked-answer": "a.onclick = async () => (await chrome.storage.local.get('config')).config.title;",
    "asks-a-service": "a.onclick = () => fetch('https://api.test/items');",
    "leaves": "a.onclick = () => chrome.runtime.reload();\nb.onclick = () => chrome.management.uninstallSelf();\n"
    "c.onclick = () => null.still;",
    "opens-without-end": "a.onclick = () => chrome.runtime.sendMessage(1);\nb.onclick = () => null.still;",
    "needs-what-was-stored": "a.onclick = async () => (await chrome.storage.local.get('on')).on && null.late;",
}
BACKGROUNDS = {
    "after-a-blocked-start": BLOCKED,
    "needs-the-blocked-answer": BLOCKED,
    "opens-without-end": "chrome.runtime.onMessage.addListener(() => void setInterval(() => chrome.tabs.create({url: 'about:blank', active: false}), 150));",
}
OPTIONS = {
    "options.html": page("options.js", THREE_BUTTONS),
    "options.js": "b.onclick = () => chrome.storage.local.set({on: true});",
}


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    return tmp_path_factory.mktemp("findings")


@pytest.fixture(scope="module")
def explored(top):
    for name, popup in POPUPS.items():
        more = {"options_page": "options.html"} if name == "needs-what-was-stored" else {}
        files = {"popup.html": page("popup.js", THREE_BUTTONS), **(OPTIONS if more else {})}
        write_extension(top / name, BACKGROUNDS.get(name), None, popup, files, **more)
    outputs = ["--findings", "found", "--coverage", "lcov.info", "--junit", "junit.xml", "--html", "report.html"]
    ran = run("verify", *POPUPS, "--explore", "--budget", "120", "--json", *outputs, cwd=top, **NO_CHECKS)
    return {row["path"]: row["engines"] for row in ran.json["extensions"]}


def found(result):
    """The note that the time ran out has no steps."""
    errors = ((one["line"], bool(one["doubt"]), "; ".join(one.get("steps", ()))) for one in result["errors"])
    return [(line, has_doubt, steps.replace("preview-", "")) for line, has_doubt, steps in errors]


@pytest.mark.browser
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("two-faults", [(1, False, "open popup; click #a"), (2, False, "open popup; click #c")]),
        ("minified", [(1, False, "open popup; click #a"), (1, False, "open popup; click #b")]),
        ("after-a-blocked-start", [(1, False, "open popup; click #a")]),
        ("needs-the-blocked-answer", [(1, True, "open popup; click #a")]),
        ("asks-a-service", [(1, True, "open popup; click #a")]),
        ("leaves", [(3, False, "open popup; click #c")]),
        ("needs-what-was-stored", [(1, False, "open options; click #b; open popup; click #a")]),
    ],
)
def test_each_cause_is_one_finding_with_its_doubt_and_its_steps(explored, engine, name, wanted):
    assert found(explored[name][engine]) == wanted


@pytest.mark.browser
@pytest.mark.parametrize("engine", ENGINES)
def test_tabs_without_end_hide_no_error(explored, engine):
    certain = [one for one in found(explored["opens-without-end"][engine]) if not one[1]]
    assert certain == [(2, False, "open popup; click #b")]


@pytest.mark.browser
def test_what_was_not_reached_has_its_reason(explored):
    for result in explored["asks-a-service"].values():
        assert {
            "what": "What follows an answer from api.test",
            "why": "It needs that site. Answer for it with --route.",
        } in result["explored"]["not_reached"]


@pytest.mark.browser
def test_every_report_has_the_steps(explored, top):
    assert "preview-click #c" in etree.parse(top / "junit.xml").find(".//failure").text
    assert "<code>preview-click #c</code>" in (top / "report.html").read_text()
    record = (top / "lcov.info").read_text().split("SF:two-faults/popup.js\n")[1].partition("end_of_record")[0]
    assert "FNF:2\nFNH:2\n" in record
    ran = run(
        "verify", "two-faults", "--engine", "firefox", "--scenario", "found/finding-two-faults-2.txt", "--json", cwd=top
    )
    assert [error["line"] for error in ran.engines["firefox"]["errors"]] == [2]


@pytest.mark.browser
def test_it_starts_from_a_scenario_and_says_when_the_budget_ends_it(tmp_path):
    popup = "a.onclick = async () => (await chrome.storage.local.get('on')).on && null.late;"
    write_extension(tmp_path / "ext", "", None, popup, {"popup.html": page("popup.js", THREE_BUTTONS)})
    first = "preview-eval 'chrome.storage.local.set({on: true})' --realm background"
    (tmp_path / "start.txt").write_text(first)
    flags = ["verify", "ext", "--engine", "chromium", "--explore", "--json"]
    (error,) = run(*flags, "--scenario", "start.txt", cwd=tmp_path).engines["chromium"]["errors"]
    assert error["steps"] == [first, "preview-open popup", "preview-click #a"]
    explored = run(*flags, "--budget", "0", cwd=tmp_path).engines["chromium"]["explored"]
    assert explored["complete"] is False
    assert {"what": "preview-open popup", "why": "The budget ran out."} in explored["not_reached"]


@pytest.mark.browser
def test_no_native_host_is_started(tmp_path):
    gecko_id, mark = "native@cases.test", tmp_path / "started"
    program = tmp_path / "host.sh"
    program.write_text(f"#!/bin/sh\ntouch {mark}\n")
    program.chmod(0o755)
    hosts = tmp_path / "home" / ".mozilla" / "native-messaging-hosts"
    hosts.mkdir(parents=True)
    described = {
        "name": "a.host",
        "description": "",
        "path": str(program),
        "type": "stdio",
        "allowed_extensions": [gecko_id],
    }
    (hosts / "a.host.json").write_text(json.dumps(described))
    background = (
        "chrome.runtime.sendNativeMessage('a.host', {}).catch(({message}) => chrome.storage.local.set({message}));"
    )
    settings = {"gecko": {"id": gecko_id}}
    folder = write_extension(
        tmp_path / "ext", background, permissions=["nativeMessaging", "storage"], browser_specific_settings=settings
    )
    from engines.discover import cache_dir

    variables = {"HOME": tmp_path / "home", "ORCHESTRATOR_CACHE": cache_dir()}
    run("verify", folder, "--engine", "firefox", "--explore", **variables)
    assert not mark.exists()
    run("verify", folder, "--engine", "firefox", **variables)
    assert mark.exists()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--explore", "--online"], "refused with --online"),
        (["--findings", "out"], "add --explore"),
        (["--explore", "--budget", "-1"], "0 or more"),
    ],
)
def test_wrong_flags_are_refused_before_a_browser_starts(tmp_path, flags, words):
    ran = run("verify", COUNTER, *flags, cwd=tmp_path)
    assert (ran.code, words in ran.err, list(tmp_path.iterdir())) == (2, True, [])


@pytest.mark.browser
def test_a_side_panel_that_shows_a_page_of_its_own_choice_is_judged(tmp_path):
    background = """chrome.runtime.onInstalled.addListener(() => chrome.contextMenus.create({id: "show", title: "Show"}));
      chrome.contextMenus.onClicked.addListener((_, tab) => {
        chrome.sidePanel.setOptions({tabId: tab.id, path: "second.html"});
        chrome.sidePanel.open({tabId: tab.id});
      });"""
    files = {"first.html": "<p>First</p>", "second.html": "<p>Second</p>"}
    panel = {"side_panel": {"default_path": "first.html"}, "permissions": ["sidePanel", "contextMenus"]}
    write_extension(tmp_path / "ext", background, None, None, files, **panel)
    steps = ["--step", "preview-menu show", "--step", "preview-open side-panel"]
    ran = run("verify", "ext", "--engine", "chromium", *steps, "--json", cwd=tmp_path)
    assert ran.engines["chromium"]["verdict"].upper() == "PASS"


@pytest.mark.browser
def test_a_field_is_emptied_though_its_page_was_opened_anew(tmp_path):
    files = {"popup.html": page("popup.js", '<input id="size" type="number">')}
    write_extension(tmp_path / "ext", None, None, "size.onchange = () => size.value.match(/\\d+/)[0];", files)
    results = run("verify", "ext", "--explore", "--json", cwd=tmp_path).engines
    for engine in ENGINES:
        (error,) = results[engine]["errors"]
        assert "preview-type #size ''" in error["steps"]
