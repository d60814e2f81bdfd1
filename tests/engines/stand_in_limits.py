"""A stand-in does the job, fails as Chrome would, or says what is lost. Chromium is the reference, as in stand_ins.py."""

import json

import pytest

from orchestrator.harness.network.site import HOME
from tests.engines.stand_ins import (
    ACTIVE_TAB,
    ICON,
    OPENS_ON_CLICK,
    button_works,
    failure,
    is_firefox,
    page_rule,
    panels,
    press,
)
from tests.support import eventually, page, write_extension

OPEN_PANELS = "(await chrome.runtime.getContexts({contextTypes: ['SIDE_PANEL']})).length"
# For each stand-in: its permission, and code that uses it and gives true.
USES = {
    "imports": (None, "imported === 'beside the worker'"),
    "globals": (None, "(await (await fetch('data.txt')).text()) === 'data' && Array.isArray(await clients.matchAll())"),
    "panel": ("sidePanel", "(await chrome.sidePanel.getOptions({})) && chrome.permissions.contains({permissions: ['sidePanel']})"),
    "offscreen": ("offscreen", "!(await chrome.offscreen.createDocument({url: '/off.html', reasons: ['BLOBS'], justification: 'x'})) && chrome.offscreen.hasDocument()"),
    "page rules": ("declarativeContent", "Array.isArray(await new Promise((r) => chrome.declarativeContent.onPageChanged.getRules(r)))"),
    "feedback": ("declarativeNetRequestFeedback", "Array.isArray((await chrome.declarativeNetRequest.getMatchedRules({})).rulesMatchedInfo)"),
    "arguments": ("alarms", "!(await chrome.alarms.create('a', {delayInMinutes: 9, persistAcrossSessions: false}))"),
}  # fmt: skip
# Every pair meets in the first. The second has no importScripts, which changes how the worker is loaded.
GROUPS = {"all": list(USES), "no-imports": list(USES)[1:], "worker-alone": list(USES)[:2]}


def losses(browser):
    browser.settle()
    return [problem.message for problem in browser.journal.problems if "Reduced in this browser" in problem.message]


class TestStandInLimits:
    @pytest.mark.parametrize("folder", ["", "deep/bg/"])
    @pytest.mark.parametrize("names", GROUPS.values(), ids=GROUPS)
    def test_stand_ins_work_together_wherever_the_worker_is(self, browser, tmp_path, folder, names):
        checks = ", ".join(f"{json.dumps(name)}: await ({USES[name][1]})" for name in names)
        worker = "importScripts('lib/a.js');\n" * ("imports" in names) + f"self.check = async () => ({{{checks}}});"
        files = {
            f"{folder}worker.js": worker,
            f"{folder}lib/a.js": "var imported = 'beside the worker';",
            f"{folder}data.txt": "data",
            "off.html": "<p>off",
        }
        permissions = [USES[name][0] for name in names if USES[name][0]] + ["declarativeNetRequest"] * (
            "feedback" in names
        )
        background = {"background": {"service_worker": f"{folder}worker.js"}}
        browser.start(write_extension(tmp_path, files=files, permissions=permissions, manifest=background))
        assert browser.value("background", "await check()") == dict.fromkeys(names, True)
        assert [problem for problem in browser.journal.problems if problem.kind != "notice"] == []

    def test_an_aliased_api_is_fitted_and_a_loss_that_no_search_found_is_reported(self, browser, tmp_path):
        code = """
            const api = chrome["notifi" + "cations"], extra = {["but" + "tons"]: [{title: "Later"}]};
            self.notify = () => api.create("a", {type: "basic", iconUrl: "icon.png", title: "T", message: "M", ...extra});
            for (const name of ["sy" + "nc"]) self.addEventListener(name, () => {});
        """
        browser.start(write_extension(tmp_path, code, files={"icon.png": ICON}, permissions=["notifications"]))
        assert browser.value("background", "await notify()") == "a"
        said = " ".join(losses(browser))
        assert ["sync" in said, "buttons" in said] == [is_firefox(browser)] * 2

    def test_a_permission_is_granted_only_with_its_api(self, browser, tmp_path):
        asks = "self.has = () => chrome.permissions.contains({permissions: ['sidePanel']});"
        files = {"first.html": "<p>", "own.js": "browser.sidebarAction"}
        own_sidebar = {"sidebar_action": {"default_panel": "first.html", "open_at_install": False}}
        browser.start(write_extension(tmp_path, asks, files=files, permissions=["sidePanel"], **own_sidebar))
        granted, is_there = browser.value("background", "[await has(), 'sidePanel' in chrome]")
        assert granted == is_there == (not is_firefox(browser))

    def test_address_blocks_match_and_an_unknown_filter_key_is_refused(self, browser, tmp_path):
        inside, outside = "http://192.0.2.7/", "http://198.51.100.7/"
        browser.serve_placeholder_at(inside)
        browser.serve_placeholder_at(outside)
        browser.load(page_rule(tmp_path, "{pageUrl: {cidrBlocks: ['192.0.2.0/24']}}"))
        for url, works in ((inside, True), (outside, False)):
            browser.visit(url)
            eventually(lambda works=works: button_works(browser) == works)
        misspelt = "(async () => new chrome.declarativeContent.PageStateMatcher({pageUrl: {hostIs: 'a'}}))()"
        assert "hostIs" in failure(browser, misspelt)

    def test_a_notification_without_the_permission_is_refused(self, browser, tmp_path):
        browser.start(write_extension(tmp_path, ""))
        assert "No notification permission" in failure(browser, "registration.showNotification('Tea')")

    def test_a_message_reaches_a_page_that_is_still_loading(self, browser, tmp_path):
        worker = "self.onmessage = (event) => event.source.postMessage('early');"
        popup = """navigator.serviceWorker.ready.then(({active}) => active.postMessage("hello"));
            navigator.serviceWorker.onmessage = ({data}) => { out.textContent = data; };"""
        browser.start(write_extension(tmp_path, worker, popup=popup))
        shown = browser.open("popup")
        eventually(lambda: browser.text(shown) == "early")

    def test_removing_data_that_firefox_cannot_remove_is_no_success(self, browser, tmp_path):
        browser.start(write_extension(tmp_path, "", permissions=["browsingData"]))
        refusal = failure(browser, "chrome.browsingData.remove({}, {cacheStorage: true})")
        assert ("nothing was removed" in refusal) if is_firefox(browser) else refusal is None
        assert failure(browser, "chrome.browsingData.remove({}, {cacheStorage: true, history: true})") is None
        assert len(losses(browser)) == is_firefox(browser)

    def test_closing_a_tabs_panel_leaves_the_global_one_and_its_events_name_the_tab(self, browser, tmp_path):
        listens = "self.opened = []; chrome.sidePanel.onOpened.addListener(({tabId}) => opened.push(tabId ?? null));"
        browser.start(panels(tmp_path, OPENS_ON_CLICK + listens))
        tab = browser.value("background", ACTIVE_TAB)
        press(browser)
        failure(browser, f"chrome.sidePanel.close({{tabId: {tab}}})")
        browser.settle()
        assert browser.value("background", OPEN_PANELS) == 1
        browser.wait(browser.engine.close_surface())
        browser.value("background", f"await chrome.sidePanel.setOptions({{tabId: {tab}, path: 'second.html'}})")
        press(browser)
        eventually(lambda: browser.value("background", "opened") == [None, tab])
        assert failure(browser, f"chrome.sidePanel.close({{tabId: {tab}}})") is None
        eventually(lambda: browser.value("background", OPEN_PANELS) == 0)

    def test_a_sidebar_is_open_in_its_own_window_alone(self, browser, tmp_path):
        files = {"bg.js": "browser.sidebarAction;", "first.html": page("panel.js", "<p>first"), "panel.js": ""}
        manifest = {
            "background": {"scripts": ["bg.js"]},
            "sidebar_action": {"default_panel": "first.html", "open_at_install": False},
        }
        browser.load(write_extension(tmp_path, files=files, manifest=manifest))
        first = browser.value("background", "(await browser.windows.getLastFocused()).id")
        browser.open("side-panel")
        second = browser.value("background", f"(await browser.windows.create({{url: '{HOME}', type: 'popup'}})).id")
        is_open = (
            f"await Promise.all([{first}, {second}].map((windowId) => browser.sidebarAction.isOpen({{windowId}})))"
        )
        eventually(lambda: browser.value("background", is_open) == [True, False])

    def test_an_extension_written_for_firefox_runs_in_both(self, browser, tmp_path):
        files = {
            "bg/one.js": "window.first = 'one';",
            "bg/two.js": """
                browser.storage.local.set({done: first});
                browser.action.onClicked.addListener(() => { browser.sidebarAction.open(); });
            """,
            "first.html": page("panel.js", '<p id="out">first</p>'),
            "second.html": page("panel.js", '<p id="out">second</p>'),
            "panel.js": "",
        }
        manifest = {
            "background": {"scripts": ["bg/one.js", "bg/two.js"]},
            "sidebar_action": {"default_panel": "first.html", "open_at_install": False},
            "action": {},
        }
        browser.start(write_extension(tmp_path, files=files, manifest=manifest))
        assert browser.stored() == {"done": "one"}
        assert browser.text(press(browser).page) == "first"
        assert browser.value("background", "await browser.sidebarAction.isOpen({})") is True
        browser.wait(browser.engine.close_surface())
        browser.value("background", "await browser.sidebarAction.setPanel({panel: '/second.html'})")
        assert browser.text(browser.open("side-panel")) == "second"
        lanes = {call.lane for call in browser.journal.calls if "side" in call.name}
        assert lanes == {"real" if is_firefox(browser) else "emulated"}
