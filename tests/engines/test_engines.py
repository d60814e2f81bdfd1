"""One suite for every browser: Chromium, the Firefox that is found first, and the current Firefox release."""

import json
import struct

import pytest

from engines import errors
from engines.page import Locator
from orchestrator.harness.network.site import HOME
from tests.engines.listed_controls import TestListedControls, pages  # noqa: F401 (collected here, to share the browsers)
from tests.engines.stand_in_limits import TestStandInLimits  # noqa: F401 (collected here, to share the browsers)
from tests.engines.stand_ins import TestStandIns  # noqa: F401 (collected here, to share the browsers)
from tests.support import CASES, write_extension

pytestmark = pytest.mark.browser


def test_the_browser_names_itself(running):
    assert int(running.info.version.split(".")[0]) >= 140
    assert len(running.info.build) >= 14


def test_a_service_worker_alone_is_refused_by_firefox_only(browser):
    refusal = browser.install(CASES / "service-worker-only", adapting=False).refusal
    gecko = "background.service_worker is currently disabled. Add background.scripts."
    assert refusal == {"chromium": None, "firefox": gecko}[browser.name]


ANNOUNCE = f'fetch("{HOME}started", {{mode: "no-cors", cache: "no-store"}});'
FAULTY_BACKGROUND = f"""chrome.runtime.onInstalled.addListener(async () => {{
  null.a; }});
chrome.tabs.get(987654).catch(() => {{}});
chrome.tabs.remove(987654, () => chrome.runtime.lastError);
self.build = 1;
{ANNOUNCE}"""
FAULTY_CONTENT = "chrome.storage.local.set({first: 1});\n\nnull.b;"
FAULTY_POPUP = "chrome.runtime.getURL('a');\n\n\nchrome.tabs.get(987654, () => {});"


@pytest.fixture(scope="module")
def faulty_folder(tmp_path_factory):
    return write_extension(tmp_path_factory.mktemp("faulty") / "x", FAULTY_BACKGROUND, FAULTY_CONTENT, FAULTY_POPUP)


@pytest.fixture
def faulty(running, faulty_folder):
    """The browser with an extension in it that makes calls and mistakes in each realm."""
    return running.keep_installed(faulty_folder)


def test_errors_come_from_every_realm_with_their_lines_and_handled_ones_do_not(faulty):
    assert [(p.place.source, p.kind, p.place.file, p.place.line) for p in faulty.after_load.problems] == [
        ("background", "uncaught", "background.js", 2),
        ("guest", "uncaught", "content.js", 3),
        ("popup", "last-error", "popup.js", 4),
    ]


def test_calls_are_traced_with_realm_and_outcome(faulty):
    calls = [call for call in faulty.after_load.calls if not call.name.endswith("addListener")]
    assert {(call.name, call.place.realm, bool(call.error and "987654" in call.error)) for call in calls} == {
        ("chrome.tabs.get", "background", True),
        ("chrome.tabs.remove", "background", True),
        ("chrome.storage.local.set", "guest", False),
        ("chrome.runtime.getURL", "surface", False),
        ("chrome.tabs.get", "surface", True),
    }


def test_an_install_runs_the_background_once(faulty):
    assert faulty.after_load.requested.count(f"{HOME}started") == 1


def test_a_refusal_is_in_the_browsers_words_and_leaves_the_older_build_running(faulty, tmp_path):
    refusal = faulty.install(write_extension(tmp_path / "x", "self.build = 2;", version=1)).refusal
    words = {
        "chromium": "Required value 'version' is missing or invalid.",
        "firefox": "Extension is invalid\nReading manifest: Error processing version: Expected string instead of 1",
    }
    assert refusal.startswith(words[faulty.name])
    assert faulty.value("background", "self.build") == 1


def test_a_reload_runs_new_code_on_new_hosts_with_no_second_copy_and_only_a_reset_forgets_what_was_stored(
    faulty, tmp_path
):
    content = """(async () => {
      const seen = [document.cookie, localStorage.getItem("k"), (await indexedDB.databases()).length,
        await chrome.storage.local.get(), await chrome.storage.sync.get()];
      document.cookie = "k=1; max-age=999"; localStorage.setItem("k", 1); indexedDB.open("k");
      await chrome.storage.sync.set({k: 1}); await chrome.storage.local.set({seen: JSON.stringify(seen)});
    })();"""
    host = "https://new.test/"
    faulty.serve_placeholder_at(host)
    folder = write_extension(
        tmp_path / "x",
        f"self.build = 2; {ANNOUNCE}",
        content,
        matches=[f"{host}*"],
        permissions=["storage", "management"],
    )

    def stored_before_this_install():
        faulty.start(folder)
        faulty.visit(host)
        assert faulty.value("background", "self.build") == 2
        assert faulty.requested().count(f"{HOME}started") == 1
        listed = "(await chrome.management.getAll()).filter(({name}) => name === 'x').map(({id}) => id)"
        assert faulty.value("background", listed) == [faulty.value("background", "chrome.runtime.id")]
        assert faulty.journal.problems == []
        return json.loads(faulty.stored()["seen"])

    assert stored_before_this_install() == ["", None, 0, {"first": 1}, {}]
    faulty.reset()
    assert stored_before_this_install() == ["", None, 0, {}, {}]


def test_logs_come_from_every_realm_with_their_lines(sampled):
    assert [(r.place.source, r.level, r.text, r.place.file, r.place.line) for r in sampled.after_load.logs] == [
        ("background", "log", 'first line {a: 1, b: "x"} [1, 2]', "background.js", 1),
        ("guest", "info", "guest here", "content.js", 2),
        ("popup", "warn", "popup here", "popup.js", 3),
    ]


@pytest.mark.parametrize(
    ("surface", "name"), [("options",) * 2, ("side-panel",) * 2, ("newtab",) * 2, ("devtools", "panel")]
)
def test_each_surface_can_be_read_clicked_typed_into_and_captured(sampled, surface, name):
    page = sampled.open(surface)
    assert sampled.text(page) == f"{name} page"
    buttons = [row.ref for row in sampled.rows(page) if row.role == "button"]
    sampled.click(page, ref=buttons[0])
    sampled.type(page, "input", "abc")
    assert (sampled.text(page), sampled.text(page, "input")) == ("pressed", "abc")
    assert sampled.wait(page.screenshot(None, False)).startswith(b"\x89PNG")
    sampled.wait(sampled.engine.close_surface())
    with pytest.raises(errors.SurfaceNotOpen):
        sampled.text(page)
    assert [problem for problem in sampled.journal.problems if problem.kind != "notice"] == []


def test_the_popup_is_the_toolbars_own_with_active_tab(sampled):
    sampled.home()
    seen = sampled.value(
        sampled.open("popup"),
        """const [tab] = await chrome.tabs.query({active: true, currentWindow: true});
        const [{result}] = await chrome.scripting.executeScript({target: {tabId: tab.id}, func: () => document.title});
        [tab.url, result, chrome.extension.getViews({type: "popup"}).includes(window)]""",
    )
    assert seen == [HOME, "Example Domain", True]


def test_input_is_trusted_and_reaches_controlled_fields(sampled):
    popup = sampled.open("popup")
    sampled.click(popup, "#trusted")
    assert sampled.text(popup) == "trusted true"
    sampled.type(popup, "#name", "Zoë's (1.5) 😀 <b>")
    assert sampled.text(popup) == "name Zoë's (1.5) 😀 <b> true"
    sampled.type(popup, "#name", "")
    assert sampled.text(popup, "#name") == ""
    sampled.type(popup, "#fruit", "Pear")
    assert sampled.text(popup) == "fruit p"
    sampled.click(popup, "option")
    assert sampled.text(popup) == "fruit Apple"
    sampled.type(popup, "#editor", "final")
    assert sampled.text(popup, "#editor") == "final"


def test_what_a_user_could_not_click_is_refused(sampled):
    popup = sampled.open("popup")
    for selector, error, words in [
        ("a[", errors.BadSelector, "a["),
        ("#nothing", errors.NoMatch, "#nothing"),
        ("#off", errors.NotInteractable, "disabled"),
        ("#unseen", errors.NotInteractable, "not visible"),
        ("#covered", errors.NotInteractable, "covered by <div#lid>"),
    ]:
        with pytest.raises(error) as refusal:
            sampled.click(popup, selector)
        assert words in str(refusal.value)
    sampled.click(popup, "#close")
    with pytest.raises(errors.SurfaceNotOpen):
        sampled.text(popup)


def test_code_runs_in_each_realm_under_its_csp(sampled):
    host = sampled.home()
    assert sampled.value("background", "typeof woken") == "number"
    assert sampled.value("guest", "[secretOfGuest, await chrome.runtime.sendMessage(1)]") == [42, "pong"]
    assert sampled.value(host, "typeof secretOfGuest") == "undefined"
    popup = sampled.open("popup")
    assert sampled.value(popup, "{tracked}") == {"tracked": "old"}
    assert sampled.value(popup, "var own = 1; const o = {own}; o.o = o; o") == {"own": 1, "o": "[circular]"}
    assert sampled.value(popup, "typeof own") == "undefined"
    for source, words in [("null.x", "TypeError"), ("let = =", "SyntaxError"), ("Promise.reject('no')", "no")]:
        with pytest.raises(errors.ScriptFailed, match=words):
            sampled.value(popup, source)
    sampled.settle()
    assert sampled.journal.problems == []


def test_storage_is_read_without_waking_a_suspended_background(sampled):
    sampled.home()
    before = sampled.value(
        "background",
        "const {local, sync, session} = chrome.storage; for (const [a, area] of Object.entries({local, sync, session})) { await area.clear(); await area.set({[a]: [1]}); } woken",
    )
    sampled.wait(sampled.engine.suspend())
    assert sampled.wait(sampled.engine.storage()) == {area: {area: [1]} for area in ("local", "sync", "session")}
    assert sampled.wait(sampled.engine.background()) == "stopped"
    assert sampled.value("guest", "chrome.runtime.sendMessage(1)") == "pong"
    assert sampled.wait(sampled.engine.background()) == "ready"
    assert sampled.value("background", "woken") != before


def test_the_button_and_shortcuts_fire(sampled):
    sampled.home()
    engine = sampled.engine
    assert sampled.wait(engine.press_button()).surface == "popup"
    sampled.value("background", "chrome.action.setPopup({popup: ''})")
    assert sampled.wait(engine.press_button()) is None
    assert sampled.stored()["action"] == HOME
    sampled.value("background", "chrome.action.setPopup({popup: 'popup.html'})")
    shortcuts = "Object.fromEntries((await chrome.commands.getAll()).map(({name, shortcut}) => [name, shortcut]))"
    assert sampled.value("background", shortcuts)["keyed"] == "Ctrl+Shift+Y"
    keyless = {"chromium": None, "firefox": "it has no shortcut that can be pressed here"}[engine.family]
    for name, reason in [("keyed", None), ("keyless", keyless)]:
        assert sampled.wait(engine.controls.press_shortcut(name)) == reason
        assert sampled.stored()["command"] == name


def test_dialogs_are_answered_and_recorded(sampled):
    popup = sampled.open("popup")
    for accept in (True, False):
        sampled.wait(sampled.engine.answer_dialogs(accept))
        sampled.click(popup, "#ask")
        assert sampled.text(popup) == f"answer {json.dumps(accept)}"
    assert [(dialog.kind, dialog.message) for dialog in sampled.journal.dialogs] == [("confirm", "Sure?")] * 2


@pytest.mark.parametrize("realm", ["background", "guest"])
def test_a_spinning_script_is_stopped_and_its_realm_kept(sampled, realm):
    sampled.value(realm, "globalThis.kept = 1")
    # Firefox can stop only a script that it has itself come to see as hung.
    brief = {"chromium": 1, "firefox": 3}[sampled.name]
    patience, sampled.engine.patience = sampled.engine.patience, brief
    with pytest.raises(errors.NotResponding):
        sampled.value(realm, "for (;;);")
    sampled.engine.patience = patience
    sampled.wait(sampled.engine.interrupt())
    assert sampled.value(realm, "globalThis.kept") == 1


def test_screenshots_have_the_size_of_what_was_asked_for(sampled):
    page = sampled.visit(f"{HOME}article")
    state = sampled.wait(page.state())

    def size(locator, full_page):
        return struct.unpack(">II", sampled.wait(page.screenshot(locator, full_page))[16:24])

    assert size(None, False) == state.viewport
    assert size(None, True)[1] == state.size[1] > state.viewport[1]
    assert size(Locator("footer"), False)[0] == 736


def test_snapshots_reach_into_frames_of_any_site_and_open_and_closed_shadow_roots(sampled):
    page = sampled.visit(f"{HOME}frames?more")
    for name, afterwards in [("Press", "pressed"), ("Save", "Note saved."), ("Shadow button", "Shadow true")]:
        sampled.click(page, ref=next(row.ref for row in sampled.rows(page) if row.name == name))
        assert {"Closed", afterwards} <= {row.name for row in sampled.rows(page)}
    assert "Shadow true" in sampled.wait(page.text())
