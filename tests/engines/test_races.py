"""Races that a busy machine meets now and then, each forced here, or repeated where only the browser sets the order."""

import asyncio
import os
import signal

import pytest

from engines.base import Presence
from engines.chromium.helpers import HelperPage
from engines.keyboard import parse_key
from tests.engines.conftest import PATIENCE, started
from tests.support import CASES, environment, eventually, write_extension

pytestmark = pytest.mark.browser


def test_a_popup_that_the_extension_is_still_opening_is_the_one_to_use(browser, tmp_path):
    # A popup is shown only once its process has answered, and the background keeps that process busy.
    opens = """chrome.commands.onCommand.addListener(() => {
      chrome.action.openPopup();
      setTimeout(() => { for (const end = Date.now() + 3000; Date.now() < end; ); });
    });"""
    counts = "localStorage.loads = Number(localStorage.loads ?? 0) + 1;"
    browser.load(write_extension(tmp_path / "opens", opens, popup=counts, commands={"open": {"description": "Open"}}))
    browser.wait(browser.engine.controls.press_shortcut("open"))
    browser.wait(asyncio.sleep(1))
    popup = browser.open("popup")
    assert (browser.text(popup), browser.value(popup, "localStorage.loads")) == ("ready", "1")


def test_a_catch_that_comes_before_the_report_of_its_rejection_takes_it_back(browser, tmp_path):
    # The timer is due when the script ends, so it runs before the reports reach the console. One is left uncaught.
    late = """const jobs = Array.from({length: 300}, (_, n) => Promise.reject(new Error(`job ${n}`)));
    setTimeout(() => Promise.allSettled(jobs.slice(1)), 50);
    for (const end = Date.now() + 200; Date.now() < end; );"""
    browser.load(write_extension(tmp_path / "late", popup=f"function run() {{ {late} }}"))
    browser.value(browser.open("popup"), "setTimeout(run)")
    browser.settle()
    assert [problem.message.rpartition(": ")[2] for problem in browser.journal.problems] == ["job 0"]


def test_a_panel_that_chromium_is_slow_to_draw_has_its_tree_when_it_opens(sampler, monkeypatch):
    call = HelperPage.call

    async def with_drawing_held_up(self, helper, *args):
        if helper == "showPanels":
            os.kill(gpu, signal.SIGSTOP)
            asyncio.get_running_loop().call_later(4, os.kill, gpu, signal.SIGCONT)
        return await call(self, helper, *args)

    with started("chromium", environment()) as browser:
        browser.load(sampler)
        processes = browser.wait(browser.engine.controls.connection.send("SystemInfo.getProcessInfo"))["processInfo"]
        gpu = next(row["id"] for row in processes if row["type"] == "GPU")
        monkeypatch.setattr(HelperPage, "call", with_drawing_held_up)
        try:
            assert "button" in [row.role for row in browser.rows(browser.wait(browser.engine.open("devtools")).page)]
        finally:
            os.kill(gpu, signal.SIGCONT)


def test_a_script_gets_into_a_busy_page_just_after_a_shortcut_has_granted_active_tab(tmp_path):
    injects = """let withCallback = false;
    self.inject = (tabId) => {
      const injection = {target: {tabId}, func: () => 1}, say = (error) => console.log(error ? "refused" : "ran");
      withCallback = !withCallback;
      if (withCallback) chrome.scripting.executeScript(injection, () => say(chrome.runtime.lastError));
      else chrome.scripting.executeScript(injection).then(() => say(), say);
    };
    chrome.commands.onCommand.addListener((_, tab) => inject(self.tabId = tab.id));"""
    busy = """const spin = () => { for (const end = Date.now() + 40; Date.now() < end; ); };
    onkeydown = ({key}) => {
      document.body.append(key);
      if (key === "Shift") for (const later of [requestAnimationFrame, setTimeout]) later(spin);
    };"""
    commands = {"go": {"description": "Go", "suggested_key": {"default": "Alt+Shift+Y"}}}
    folder = write_extension(
        tmp_path / "injects",
        injects,
        busy,
        matches=["*://*.example.com/*"],
        permissions=["activeTab", "scripting"],
        commands=commands,
    )
    with started("chromium", environment()) as browser:
        browser.start(folder)
        # Going to another origin takes activeTab away.
        for host in ["example.com", "www.example.com"] * 15:
            browser.wait(browser.visit(f"https://{host}/article").press(parse_key("Alt+Shift+Y")))
            browser.settle()
        browser.visit("https://example.com/")
        browser.value("background", "inject(tabId); inject(tabId)")
        browser.settle()
        assert [row.text for row in browser.journal.logs] == ["ran"] * 30 + ["refused"] * 2


def test_no_question_meets_an_extension_that_is_half_reloaded(browser, tmp_path):
    counts = "chrome.storage.local.get(({starts = 0}) => chrome.storage.local.set({starts: starts + 1}));"
    browser.load(write_extension(tmp_path / "reloads", counts, popup=""))
    browser.value("background", "void setTimeout(() => chrome.runtime.reload(), 50)")

    async def ask_until_it_is_back():
        async with asyncio.timeout(PATIENCE):
            while (await browser.engine.storage())["local"] != {"starts": 2}:
                assert await browser.engine.background() == "ready"
                assert (await browser.engine.presence()).state == "running"

    browser.wait(ask_until_it_is_back())
    assert browser.wait(browser.engine.presence()) == Presence("running", 1)


def test_a_late_reload_does_not_reach_the_next_extension(browser, tmp_path):
    browser.start(write_extension(tmp_path / "old", "self.build = 1;", name="old"))
    browser.value("background", "void setTimeout(() => chrome.runtime.reload())")
    browser.reset()
    browser.load(write_extension(tmp_path / "new", "self.build = 2;", name="new", permissions=["management"]))
    assert browser.value("background", "(await chrome.management.getAll()).some(({name}) => name === 'old')") is False
    assert browser.value("background", "self.build") == 2
    assert browser.wait(browser.engine.presence()) == Presence("running", 0)


@pytest.mark.parametrize(
    ("leaves", "fails"),
    [
        ("chrome.runtime.sendMessage('reload').catch(() => {})", "null.lost"),
        ("chrome.runtime.reload()", "Promise.reject(new Error('lost'))"),
    ],
)
def test_an_error_arrives_before_the_reload_that_ends_its_page(browser, tmp_path, leaves, fails):
    background = "chrome.runtime.onMessage.addListener(() => chrome.runtime.reload());"
    popup = f"function run() {{ {leaves}; for (const end = Date.now() + 600; Date.now() < end; );\n{fails}; }}"
    browser.load(write_extension(tmp_path / "leaves", background, popup=popup))
    browser.value(browser.open("popup"), "void setTimeout(run, 50)")
    browser.settle()
    assert browser.wait(browser.engine.presence()) == Presence("running", 1)
    assert [(one.place.file, one.place.line) for one in browser.journal.problems] == [("popup.js", 2)]


def test_a_page_that_closes_itself_still_gets_its_reload(browser, tmp_path):
    browser.load(write_extension(tmp_path / "closes", "", popup="function run() { chrome.runtime.reload(); close(); }"))
    browser.value(browser.open("popup"), "void setTimeout(run, 50)")
    browser.settle()
    assert browser.wait(browser.engine.presence()) == Presence("running", 1)


def test_a_notification_that_is_closed_as_it_appears_tells_its_listener_once(browser, tmp_path):
    background = """const closed = [];
    chrome.notifications.onClosed.addListener((id) => chrome.storage.local.set({closed: closed.push(id) && closed}));
    const show = (id) => chrome.notifications.create(id, {type: "basic", iconUrl: "icon.png", title: "a", message: "b"});"""
    files = {"icon.png": (CASES / "notification-buttons" / "icon.png").read_bytes()}
    browser.start(
        write_extension(tmp_path / "shows", background, files=files, permissions=["storage", "notifications"])
    )
    for name in "abc":
        browser.value("background", f"await show('{name}')")
        browser.wait(browser.engine.controls.use_notification(name, "close", 0))
    assert browser.stored() == {"closed": list("abc")}


@pytest.mark.parametrize(("call", "kind"), [("sidePanel.open({tabId})", "SIDE_PANEL"), ("action.openPopup()", "POPUP")])
def test_a_popup_or_side_panel_that_the_extension_has_opened_is_no_tab(tmp_path, call, kind):
    opens = f"chrome.commands.onCommand.addListener((_, {{id: tabId}}) => chrome.{call});"
    manifest = {"side_panel": {"default_path": "popup.html"}, "commands": {"open": {"description": "Open"}}}
    with started("chromium", environment()) as browser:
        browser.load(write_extension(tmp_path / "opens", opens, popup="", permissions=["sidePanel"], **manifest))
        before = browser.wait(browser.engine.controls.tabs())
        browser.wait(browser.engine.controls.press_shortcut("open"))
        views = f"(await chrome.runtime.getContexts({{contextTypes: ['{kind}']}})).length"
        eventually(lambda: browser.value("background", views))
        browser.settle()
        assert browser.wait(browser.engine.controls.tabs()) == before
