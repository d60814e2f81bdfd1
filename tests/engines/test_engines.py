"""One suite for every browser: Chromium, the Firefox that is found first, and the current Firefox release."""

import json
import struct

import pytest

from engines import errors
from engines.base import Locator
from orchestrator.preview.site import HOME
from tests.sampler import write_sampler
from tests.support import CASES, write_extension


@pytest.fixture(scope="module")
def sampler(tmp_path_factory):
    return write_sampler(tmp_path_factory.mktemp("engines") / "sampler")


def test_the_browser_names_itself(running):
    assert int(running.lane.browser.version.split(".")[0]) >= 140
    assert len(running.lane.browser.build) >= 14


def test_a_refusal_is_in_the_browsers_words_and_leaves_the_older_build_running(browser, tmp_path):
    folder = write_extension(tmp_path / "x", "self.build = 1;")
    browser.load(folder)
    write_extension(folder, "self.build = 2;", version=1)
    refusal = browser.install(folder).refusal
    words = {
        "chromium": "Required value 'version' is missing or invalid.",
        "firefox": "Extension is invalid\nReading manifest: Error processing version: Expected string instead of 1",
    }
    assert refusal.startswith(words[browser.lane.name])
    assert browser.value("background", "self.build") == 1


def test_a_service_worker_alone_is_refused_by_firefox_only(browser):
    refusal = browser.install(CASES / "service-worker-only", adapting=False).refusal
    gecko = "background.service_worker is currently disabled. Add background.scripts."
    assert refusal == {"chromium": None, "firefox": gecko}[browser.lane.name]


def test_a_reload_runs_new_code_on_new_hosts_and_keeps_storage(browser, tmp_path):
    folder = write_extension(tmp_path / "x", "chrome.storage.local.set({first: 1}); null.old;", "")
    browser.load(folder)
    write_extension(
        folder, "self.build = 2;", "chrome.storage.local.set({at: location.host});", matches=["https://new.test/*"]
    )
    browser.load(folder)
    browser.lane.proxy.site.stand_ins.add("https://new.test/")
    browser.visit("https://new.test/")
    assert browser.value("background", "self.build") == 2
    assert browser.stored() == {"first": 1, "at": "new.test"}
    assert browser.journal.problems == []


def test_nothing_outlives_a_reset(browser, tmp_path):
    script = """(async () => {
      const seen = [document.cookie, localStorage.getItem("k"), (await indexedDB.databases()).length,
        await chrome.storage.local.get(), await chrome.storage.sync.get()];
      document.cookie = "k=1; max-age=999"; localStorage.setItem("k", 1); indexedDB.open("k");
      await chrome.storage.sync.set({k: 1}); await chrome.storage.local.set({seen: JSON.stringify(seen)});
    })();"""
    folder = write_extension(tmp_path / "x", "", script)
    for _ in range(2):
        browser.load(folder)
        assert json.loads(browser.stored()["seen"]) == ["", None, 0, {}, {}]
        browser.wait(browser.engine.reset())


def test_logs_come_from_every_realm_with_their_lines(browser, sampler):
    browser.load(sampler)
    browser.open("popup")
    assert [(r.place.source, r.level, r.text, r.place.file, r.place.line) for r in browser.journal.logs] == [
        ("background", "log", 'first line {a: 1, b: "x"} [1, 2]', "background.js", 1),
        ("guest", "info", "guest here", "content.js", 2),
        ("popup", "warn", "popup here", "popup.js", 3),
    ]


def test_errors_come_from_every_realm_with_their_lines(browser, tmp_path):
    listener = "chrome.runtime.onInstalled.addListener(async () => {\nnull.a; });"
    browser.load(write_extension(tmp_path / "x", listener, "\n\nnull.b;", "\n\n\nchrome.tabs.get(987654, () => {});"))
    browser.open("popup")
    assert [(p.place.source, p.kind, p.place.file, p.place.line) for p in browser.journal.problems] == [
        ("background", "uncaught", "background.js", 2),
        ("guest", "uncaught", "content.js", 3),
        ("popup", "last-error", "popup.js", 4),
    ]


def test_calls_are_traced_with_realm_and_outcome(browser, tmp_path):
    background = "chrome.tabs.get(987654).catch(() => {}); chrome.tabs.remove(987654, () => chrome.runtime.lastError);"
    browser.load(
        write_extension(tmp_path / "x", background, "chrome.storage.local.set({a: 1});", "chrome.runtime.getURL('a');")
    )
    browser.open("popup")
    calls = {
        call.name: (call.place.realm, bool(call.error and "987654" in call.error)) for call in browser.journal.calls
    }
    assert calls == {
        "chrome.tabs.get": ("background", True),
        "chrome.tabs.remove": ("background", True),
        "chrome.storage.local.set": ("guest", False),
        "chrome.runtime.getURL": ("surface", False),
    }
    assert browser.journal.problems == []


@pytest.mark.parametrize(
    ("surface", "name"), [("options",) * 2, ("side-panel",) * 2, ("newtab",) * 2, ("devtools", "panel")]
)
def test_each_surface_can_be_read_clicked_typed_into_and_captured(browser, sampler, surface, name):
    browser.load(sampler)
    page = browser.open(surface)
    assert browser.text(page) == f"{name} page"
    browser.click(page, ref=next(row.ref for row in browser.rows(page) if row.role == "button"))
    browser.type(page, "input", "abc")
    assert (browser.text(page), browser.text(page, "input")) == ("pressed", "abc")
    assert browser.wait(page.screenshot(None, False)).startswith(b"\x89PNG")
    browser.wait(browser.engine.close_surface())
    with pytest.raises(errors.SurfaceNotOpen):
        browser.text(page)
    assert [problem for problem in browser.journal.problems if problem.kind != "notice"] == []


def test_the_popup_is_the_toolbars_own_with_active_tab(browser, sampler):
    browser.load(sampler)
    seen = browser.value(
        browser.open("popup"),
        """const [tab] = await chrome.tabs.query({active: true, currentWindow: true});
        const [{result}] = await chrome.scripting.executeScript({target: {tabId: tab.id}, func: () => document.title});
        [tab.url, result, chrome.extension.getViews({type: "popup"}).includes(window)]""",
    )
    assert seen == [HOME, "Example Domain", True]


def test_input_is_trusted_and_reaches_controlled_fields(browser, sampler):
    browser.load(sampler)
    popup = browser.open("popup")
    browser.click(popup, "#trusted")
    assert browser.text(popup) == "trusted true"
    browser.type(popup, "#name", "Zoë's (1.5) 😀 <b>")
    assert browser.text(popup) == "name Zoë's (1.5) 😀 <b> true"
    browser.type(popup, "#name", "")
    assert browser.text(popup, "#name") == ""
    browser.type(popup, "#fruit", "Pear")
    assert browser.text(popup) == "fruit p"
    browser.click(popup, "option")
    assert browser.text(popup) == "fruit Apple"
    browser.type(popup, "#editor", "final")
    assert browser.text(popup, "#editor") == "final"


def test_what_a_user_could_not_click_is_refused(browser, sampler):
    browser.load(sampler)
    popup = browser.open("popup")
    for selector, error, words in [
        ("a[", errors.BadSelector, "a["),
        ("#nothing", errors.NoMatch, "#nothing"),
        ("#off", errors.NotInteractable, "disabled"),
        ("#unseen", errors.NotInteractable, "not visible"),
        ("#covered", errors.NotInteractable, "covered by <div#lid>"),
    ]:
        with pytest.raises(error) as refusal:
            browser.click(popup, selector)
        assert words in str(refusal.value)
    browser.click(popup, "#close")
    with pytest.raises(errors.SurfaceNotOpen):
        browser.text(popup)


def test_snapshots_reach_into_frames_and_shadow_roots(browser, sampler):
    browser.load(sampler)
    page = browser.visit(f"{HOME}frames")
    for name, afterwards in [("Save", "Note saved."), ("Shadow button", "Shadow true")]:
        browser.click(page, ref=next(row.ref for row in browser.rows(page) if row.name == name))
        assert afterwards in [row.name for row in browser.rows(page)]
    assert "Shadow true" in browser.wait(page.call("text"))


def test_snapshots_reach_into_another_sites_frame_and_a_closed_shadow_root(browser, tmp_path):
    content = """const frame = Object.assign(document.createElement("iframe"), {src: chrome.runtime.getURL("popup.html")});
    const closed = document.createElement("div");
    closed.attachShadow({mode: "closed"}).innerHTML = "<h2>Closed</h2>";
    document.body.append(closed, frame);"""
    popup = "out.onclick = () => { out.textContent = 'clicked'; };"
    resources = [{"resources": ["popup.html"], "matches": ["<all_urls>"]}]
    page = browser.load(write_extension(tmp_path / "x", None, content, popup, web_accessible_resources=resources))
    browser.click(page, ref=next(row.ref for row in browser.rows(page) if row.name == "ready"))
    assert {"Closed", "clicked"} <= {row.name for row in browser.rows(page)}


def test_code_runs_in_each_realm_under_its_csp(browser, sampler):
    host = browser.load(sampler)
    assert browser.value("background", "typeof woken") == "number"
    assert browser.value("guest", "[secretOfGuest, await chrome.runtime.sendMessage(1)]") == [42, "pong"]
    assert browser.value(host, "typeof secretOfGuest") == "undefined"
    popup = browser.open("popup")
    assert browser.value(popup, "{tracked}") == {"tracked": "old"}
    assert browser.value(popup, "var own = 1; const o = {own}; o.o = o; o") == {"own": 1, "o": "[circular]"}
    assert browser.value(popup, "typeof own") == "undefined"
    for source, words in [("null.x", "TypeError"), ("let = =", "SyntaxError"), ("Promise.reject('no')", "no")]:
        with pytest.raises(errors.ScriptFailed, match=words):
            browser.value(popup, source)
    browser.settle()
    assert browser.journal.problems == []


def test_storage_is_read_without_waking_a_suspended_background(browser, sampler):
    browser.load(sampler)
    before = browser.value(
        "background", "for (const a of ['local', 'sync', 'session']) await chrome.storage[a].set({[a]: [1]}); woken"
    )
    browser.wait(browser.engine.suspend())
    assert browser.wait(browser.engine.storage()) == {area: {area: [1]} for area in ("local", "sync", "session")}
    assert browser.wait(browser.engine.background()) == "stopped"
    assert browser.value("guest", "chrome.runtime.sendMessage(1)") == "pong"
    assert browser.wait(browser.engine.background()) == "ready"
    assert browser.value("background", "woken") != before


def test_the_button_shortcuts_and_menu_items_fire(browser, sampler):
    browser.load(sampler)
    engine = browser.engine
    assert browser.wait(engine.press_button()).surface == "popup"
    browser.value("background", "chrome.action.setPopup({popup: ''})")
    assert browser.wait(engine.press_button()) is None
    assert browser.stored()["action"] == HOME
    for name, simulated in [("keyed", False), ("keyless", True)]:
        assert browser.wait(engine.press_shortcut(name)) is simulated
        assert browser.stored()["command"] == name
    assert browser.wait(engine.choose_menu_item("quote", Locator("h1"))) is (browser.lane.name == "chromium")
    assert browser.stored()["menu"] == ["quote", "Example Domain", HOME]
    assert browser.wait(engine.choose_menu_item("plain", Locator("h1"))) is True
    assert browser.stored()["menu"][0] == "plain"
    with pytest.raises(errors.NoMatch):
        browser.wait(engine.choose_menu_item("absent", Locator("body")))


def test_dialogs_are_answered_and_recorded(browser, sampler):
    browser.load(sampler)
    popup = browser.open("popup")
    for accept in (True, False):
        browser.wait(browser.engine.answer_dialogs(accept))
        browser.click(popup, "#ask")
        assert browser.text(popup) == f"answer {json.dumps(accept)}"
    assert [(dialog.kind, dialog.message) for dialog in browser.journal.dialogs] == [("confirm", "Sure?")] * 2


@pytest.mark.parametrize("realm", ["background", "guest"])
def test_a_spinning_script_is_stopped_and_its_realm_kept(browser, sampler, realm):
    browser.load(sampler)
    browser.value(realm, "globalThis.kept = 1")
    browser.engine.patience = 3
    with pytest.raises(errors.NotResponding):
        browser.value(realm, "for (;;);")
    browser.wait(browser.engine.interrupt())
    assert browser.value(realm, "globalThis.kept") == 1


def test_screenshots_have_the_size_of_what_was_asked_for(browser, sampler):
    browser.load(sampler)
    page = browser.visit(f"{HOME}article")
    state = browser.wait(page.call("state"))

    def size(locator, full_page):
        return list(struct.unpack(">II", browser.wait(page.screenshot(locator, full_page))[16:24]))

    assert size(None, False) == state["viewport"]
    assert size(None, True)[1] == state["size"][1] > state["viewport"][1]
    assert size(Locator("footer"), False)[0] == 736
