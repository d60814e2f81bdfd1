"""What each stand-in does. Chromium runs the same tests on its own APIs, so it is the reference.

test_engines.py collects them, because a test file of their own would start each browser again.
"""

import json

import pytest

from engines import errors
from orchestrator.harness.network.site import HOME
from tests.support import CASES, eventually, page, write_extension

ELSEWHERE = "https://other.test/"
ICON = (CASES / "notification-buttons" / "icon.png").read_bytes()
ACTIVE_TAB = "(await chrome.tabs.query({active: true}))[0].id"
# An empty module with one function, which returns 42.
WASM = bytes.fromhex("0061736d010000000105016000017f03020100070501016600000a06010400412a0b")


def is_firefox(browser):
    return browser.name == "firefox"


def failure(browser, call):
    return browser.value("background", f"await ({call}).then(() => null, (error) => error.message)")


def press(browser):
    opened = browser.wait(browser.engine.press_button())
    browser.settle()
    return opened


def panels(folder, background, **manifest):
    files = {f"{name}.html": page("panel.js", f'<p id="out">{name}</p>') for name in ("first", "second")}
    manifest = {"side_panel": {"default_path": "first.html"}, "action": {}, **manifest}
    files["panel.js"] = ""
    return write_extension(folder, background, files=files, permissions=["storage", "sidePanel"], manifest=manifest)


OPENS_ON_CLICK = """
    const {sidePanel: p, action: a, runtime: r} = chrome;
    r.onInstalled.addListener(() => { p.setPanelBehavior({openPanelOnActionClick: true}); });
    a.onClicked.addListener(() => { chrome.storage.local.set({clicked: true}); });
"""


CREATE = "chrome.offscreen.createDocument({url: 'off.html', reasons: [chrome.offscreen.Reason.DOM_PARSER], justification: 'x'})"


PAGE_RULES = """
    const {PageStateMatcher, SetIcon, ShowAction, onPageChanged} = chrome.declarativeContent;
    chrome.action.onClicked.addListener(() => {});
    chrome.runtime.onConnect.addListener(() => chrome.storage.local.set({overheard: true}));
    chrome.runtime.onInstalled.addListener(() => {
      onPageChanged.removeRules(undefined, () => {
        onPageChanged.addRules([{conditions: [new PageStateMatcher(CONDITION)], actions: [new ShowAction()]}, OTHER_RULE]);
      });
    });
"""


def page_rule(folder, condition, other_rule=""):
    code = PAGE_RULES.replace("CONDITION", condition).replace("OTHER_RULE", other_rule)
    action = {"default_state": "disabled", "default_popup": "popup.html"}
    return write_extension(folder, code, popup="", permissions=["storage", "declarativeContent"], action=action)


def button_works(browser):
    try:
        return press(browser) is not None
    except errors.NotInteractable:
        return False
    finally:
        browser.wait(browser.engine.close_surface())


class TestStandIns:
    @pytest.fixture(autouse=True)
    def nothing_goes_wrong(self, browser, request):
        browser.serve_placeholder_at(ELSEWHERE)
        yield
        if "error" not in request.node.name:
            assert [problem for problem in browser.journal.problems if problem.kind != "notice"] == []

    def test_the_panels_behaviour_and_options_for_all_tabs_and_for_one_outlast_the_background(self, browser, tmp_path):
        browser.start(panels(tmp_path, OPENS_ON_CLICK))
        assert browser.value("background", "await chrome.sidePanel.getOptions({})") == {
            "enabled": True,
            "path": "first.html",
        }
        assert browser.text(press(browser).page) == "first"
        browser.wait(browser.engine.close_surface())
        browser.value("background", "await chrome.sidePanel.setOptions({path: 'second.html'})")
        browser.wait(browser.engine.suspend())
        assert browser.text(press(browser).page) == "second"
        assert browser.stored() == {}

        browser.value("background", "await chrome.sidePanel.setPanelBehavior({openPanelOnActionClick: false})")
        assert press(browser) is None
        assert browser.stored() == {"clicked": True}

        browser.value("background", "await chrome.storage.local.clear()")
        browser.value("background", "await chrome.sidePanel.setPanelBehavior({openPanelOnActionClick: true})")
        tab = browser.value("background", ACTIVE_TAB)
        browser.value("background", f"await chrome.sidePanel.setOptions({{tabId: {tab}, path: '/first.html'}})")
        browser.wait(browser.engine.suspend())
        read = f"[await chrome.sidePanel.getOptions({{}}), await chrome.sidePanel.getOptions({{tabId: {tab}}})]"
        own = {"enabled": True, "path": "/first.html", "tabId": tab}
        assert browser.value("background", read) == [{"enabled": True, "path": "second.html"}, own]
        panel = browser.open("side-panel")
        assert browser.text(panel) == "first"
        assert browser.value(panel, "await chrome.sidePanel.getPanelBehavior()") == {"openPanelOnActionClick": True}

        browser.value("background", f"await chrome.sidePanel.setOptions({{tabId: {tab}, enabled: false}})")
        assert browser.value("background", read)[1] == own | {"enabled": False}
        eventually(
            lambda: not browser.value("background", "await chrome.runtime.getContexts({contextTypes: ['SIDE_PANEL']})")
        )
        assert press(browser) is None
        assert browser.stored() == {"clicked": True}

    def test_a_click_listener_opens_another_page_than_the_manifests_panel(self, browser, tmp_path):
        code = """
            chrome.action.onClicked.addListener(({id: tabId}) => {
              chrome.sidePanel.setOptions({tabId, path: "second.html"});
              chrome.sidePanel.open({tabId});
            });
        """
        browser.load(panels(tmp_path, code))
        opened = press(browser)
        assert (opened.surface, browser.value(opened.page, "location.pathname")) == ("side-panel", "/second.html")

    def test_a_click_listener_opens_a_panel_that_the_manifest_does_not_name(self, browser, tmp_path):
        code = """
            chrome.sidePanel.onOpened.addListener(({path}) => chrome.storage.local.set({path}));
            chrome.action.onClicked.addListener(({windowId}) => {
              chrome.sidePanel.setOptions({path: "second.html"});
              chrome.sidePanel.open({windowId});
            });
        """
        folder = panels(tmp_path, code)
        manifest = json.loads((folder / "manifest.json").read_text())
        del manifest["side_panel"]
        (folder / "manifest.json").write_text(json.dumps(manifest))
        browser.start(folder)
        assert "side-panel" not in browser.wait(browser.engine.surfaces())
        assert press(browser).surface == "side-panel"
        assert "side-panel" in browser.wait(browser.engine.surfaces())
        eventually(lambda: browser.stored() == {"path": "/second.html"})
        window = "(await chrome.windows.getLastFocused()).id"
        browser.value("background", f"await chrome.sidePanel.close({{windowId: {window}}})")
        eventually(
            lambda: not browser.value("background", "await chrome.runtime.getContexts({contextTypes: ['SIDE_PANEL']})")
        )
        assert "user gesture" in failure(browser, f"chrome.sidePanel.open({{windowId: {window}}})")

    def test_errors_are_chromes_at_the_authors_line_and_calls_are_emulated(self, browser, tmp_path):
        code = """chrome.sidePanel.open({}, () => chrome.storage.local.set({said: chrome.runtime.lastError.message}));
            chrome.sidePanel.open({});
            chrome.sidePanel.open({}, () => {});
            chrome.sidePanel.setOptions({colour: 1});
        """
        browser.start(panels(tmp_path, code))
        assert "At least one of `tabId` and `windowId`" in browser.stored()["said"] or not is_firefox(browser)
        places = {(problem.place.file, problem.place.line) for problem in browser.journal.problems}
        assert places == {("background.js", line) for line in (2, 3, 4)}
        assert any("Unchecked runtime.lastError" in problem.message for problem in browser.journal.problems)
        lane = "emulated" if is_firefox(browser) else "real"
        assert {(call.name, call.lane, bool(call.error)) for call in browser.journal.calls} == {
            ("chrome.sidePanel.open", lane, True),
            ("chrome.sidePanel.setOptions", lane, True),
            ("chrome.storage.local.set", "real", False),
        }

    def test_an_offscreen_document_lives_talks_and_closes(self, browser, tmp_path):
        offscreen = """
            chrome.runtime.onMessage.addListener((text, _, reply) => {
              if (text === "close") return window.close();
              reply(new DOMParser().parseFromString(text, "text/html").body.textContent);
            });
            chrome.runtime.sendMessage("hello");
        """
        background = f"""import "./more.js";
            chrome.runtime.onMessage.addListener((heard) => void chrome.storage.local.set({{heard}}));
            self.urls = async () => (await clients.matchAll()).map((client) => new URL(client.url).pathname);
            self.create = () => {CREATE};
        """
        folder = write_extension(
            tmp_path,
            background,
            popup="",
            files={"off.html": page("off.js"), "off.js": offscreen, "more.js": ""},
            permissions=["storage", "offscreen"],
            content_security_policy={
                "extension_pages": "default-src 'none'; script-src 'self'; frame-ancestors 'none'"
            },
            manifest={"background": {"service_worker": "background.js", "type": "module"}},
        )
        browser.start(folder)
        state = """[await chrome.offscreen.hasDocument(), (await urls()).filter((url) => url === "/off.html"),
            (await chrome.runtime.getContexts({contextTypes: ["OFFSCREEN_DOCUMENT"]})).map((c) => c.documentUrl.slice(-9))]"""
        assert browser.value("background", state) == [False, [], []]
        assert failure(browser, "chrome.offscreen.closeDocument()") == "No current offscreen document."
        assert failure(browser, CREATE.replace("off.html", "gone.html")) is not None
        assert (
            failure(browser, "Promise.all([create(), create()])") == "Only a single offscreen document may be created."
        )
        assert browser.stored() == {"heard": "hello"}
        assert browser.value("background", state) == [True, ["/off.html"], ["/off.html"]]
        assert browser.value("background", "await chrome.runtime.sendMessage('<b>plum</b>')") == "plum"

        popup = browser.open("popup")
        browser.value(popup, "await chrome.offscreen.closeDocument()")
        assert browser.value(popup, f"await {CREATE}, await chrome.offscreen.hasDocument()") is True
        browser.value("background", "void chrome.runtime.sendMessage('close').catch(() => {})")
        eventually(lambda: browser.value("background", state) == [False, [], []])

    def test_page_rules_enable_the_button_and_set_the_icon_on_a_matching_page_and_no_other(self, browser, tmp_path):
        url = "{hostSuffix: '.example.com', urlMatches: '(?i)^HTTPS:', schemes: ['https'], ports: [[1, 443]]}"
        sets_icon = """{
          id: "icon",
          conditions: [new PageStateMatcher({pageUrl: {pathEquals: "/"}})],
          actions: [new SetIcon({imageData: new ImageData(16, 16)})],
        }"""
        browser.load(page_rule(tmp_path, f"{{pageUrl: {url}}}", sets_icon))
        assert button_works(browser)
        browser.visit(ELSEWHERE)
        assert not button_works(browser)
        browser.wait(browser.engine.suspend())
        browser.visit(HOME)
        eventually(lambda: button_works(browser))
        rules = "await new Promise((resolve) => chrome.declarativeContent.onPageChanged.getRules(resolve))"
        [rule] = browser.value("background", f"({rules}).filter(({{id}}) => id !== 'icon')")
        assert (rule["priority"], rule["actions"]) == (100, [{"instanceType": "declarativeContent.ShowAction"}])
        browser.value("background", f"chrome.declarativeContent.onPageChanged.removeRules(['{rule['id']}'])")
        eventually(lambda: not button_works(browser))
        assert browser.stored() == {}

        # No API reads an icon back, so the test listens to what the stand-in asks of Firefox.
        if is_firefox(browser):
            spy = "(details) => { self.width = details.imageData?.width ?? 0; return set(details); }"
            browser.value("background", f"const set = chrome.action.setIcon; chrome.action.setIcon = {spy}; null")
            for url, width in ((f"{HOME}article", 0), (HOME, 16)):
                browser.visit(url)
                eventually(lambda width=width: browser.value("background", "self.width") == width)

    def test_a_css_condition_follows_the_page_beside_a_rule_for_an_address(self, browser, tmp_path):
        # With `css`, Firefox shows the stand-in no address for the blank tab that is open at the install.
        never = (
            "{conditions: [new PageStateMatcher({pageUrl: {hostEquals: 'never.test'}})], actions: [new ShowAction()]}"
        )
        host = browser.load(page_rule(tmp_path, "{css: ['video']}", never))
        assert not button_works(browser)
        browser.value(host, "void document.body.append(document.createElement('video'))")
        eventually(lambda: button_works(browser))
        browser.value(host, "document.querySelector('video').remove()")
        eventually(lambda: not button_works(browser))
        assert browser.stored() == {}

    def test_a_worker_in_a_folder_has_its_events_globals_and_urls(self, browser, tmp_path):
        worker = """
            const seen = [];
            self.addEventListener("install", (event) => {
              self.skipWaiting();
              event.waitUntil(fetch("data.txt").then((answer) => answer.text()).then((text) => seen.push(text)));
            });
            self.onactivate = (event) => event.waitUntil(clients.claim().then(() => seen.push("activate")));
            self.addEventListener("message", (event) => event.source.postMessage(`${event.data} back`));
            chrome.runtime.onInstalled.addListener(async () => {
              const {instance} = await WebAssembly.instantiateStreaming(fetch("answer.wasm"));
              await chrome.action.setIcon({path: "icon.png"});
              seen.push(instance.exports.f(), location.pathname, new URL(registration.scope).pathname);
              chrome.storage.local.set({seen});
            });
        """
        popup = """
            navigator.serviceWorker.onmessage = ({data}) => { out.textContent = data; };
            self.send = async () => (await navigator.serviceWorker.ready).active.postMessage("there and");
        """
        folder = write_extension(
            tmp_path,
            popup=popup,
            files={"bg/worker.js": worker, "bg/data.txt": "install", "bg/answer.wasm": WASM, "bg/icon.png": ICON},
            content_security_policy={"extension_pages": "script-src 'self' 'wasm-unsafe-eval'"},
            manifest={"background": {"service_worker": "bg/worker.js"}},
        )
        browser.start(folder)
        assert browser.stored() == {"seen": ["install", "activate", 42, "/bg/worker.js", "/"]}
        browser.wait(browser.engine.suspend())
        shown = browser.open("popup")
        browser.value(shown, "await send()")
        eventually(lambda: browser.text(shown) == "there and back")
        assert browser.value("background", "seen") == []

    def test_an_error_while_installing_is_not_swallowed(self, browser, tmp_path):
        code = """self.addEventListener("install", (event) => event.waitUntil(Promise.resolve()));
            chrome.runtime.onInstalled.addListener(() => null.installed);
            self.addEventListener("activate", (event) => event.waitUntil((async () => null.activated)()));
        """
        browser.start(write_extension(tmp_path, code))
        lines = {problem.place.line for problem in browser.journal.problems}
        assert lines >= ({2, 3} if is_firefox(browser) else {2})

    def test_rejected_arguments_are_fitted_and_the_call_does_its_job(self, browser, tmp_path):
        code = """
            const {webRequest, declarativeNetRequest: rules} = chrome;
            webRequest.onSendHeaders.addListener(
              ({url, requestHeaders}) => void chrome.storage.local.set({[url]: requestHeaders.length > 0}),
              {urls: ["https://example.com/"], types: ["main_frame", "webbundle"]},
              ["requestHeaders", webRequest.OnSendHeadersOptions.EXTRA_HEADERS],
            );
            self.notify = () => chrome.notifications.create("tea", {
              type: "basic", iconUrl: "icon.png", title: "Tea", message: "Brewed", buttons: [{title: "Later"}],
              requireInteraction: true, silent: true,
            });
            self.update = (id) => chrome.notifications.update(id, {message: "Cold"});
            self.block = () => rules.updateSessionRules({addRules: [
              {id: 1, action: {type: rules.RuleActionType.BLOCK}, condition: {domains: ["a.test"], urlFilter: "x"}},
            ]});
            self.ask = () => chrome.permissions.contains({permissions: ["sidePanel", "storage"]}, console.log) ?? chrome.sidePanel;
            chrome.contextMenus.create({id: "a", title: "A", contexts: ["browser_action"]});
        """
        permissions = ["storage", "notifications", "webRequest", "declarativeNetRequest", "contextMenus", "sidePanel"]
        folder = write_extension(
            tmp_path,
            code,
            files={"icon.png": ICON},
            permissions=permissions,
            host_permissions=["<all_urls>"],
            action={},
        )
        browser.load(folder)
        assert browser.stored() == {HOME: True}
        created = "[await notify(), Object.keys(await chrome.notifications.getAll()), await update('tea'), await update('no')]"
        assert browser.value("background", created) == ["tea", ["tea"], True, False]
        [rule] = browser.value("background", "await block(), await chrome.declarativeNetRequest.getSessionRules()")
        assert ["a.test"] in rule["condition"].values()
        assert browser.value("background", "await chrome.permissions.contains({permissions: ['sidePanel', 'storage']})")
        browser.value("background", "await chrome.declarativeNetRequest.updateSessionRules({removeRuleIds: [1]})")
        lanes = [call.lane for call in browser.journal.calls if call.name.endswith("updateSessionRules")]
        assert lanes == ["emulated" if is_firefox(browser) else "real", "real"]

    def test_matched_rules_are_reported_and_counted(self, browser, tmp_path):
        def rule(number, action, priority=1, **condition):
            return {"id": number, "priority": priority, "action": {"type": action}, "condition": condition}

        rules = [
            rule(1, "block", urlFilter="||example.com/ad^"),
            rule(2, "allow", 2, urlFilter="/ad?*keep|"),
            rule(3, "block", regexFilter=r"track\d+", domains=["example.com"]),
            rule(4, "block", urlFilter="never", excludedDomains=["example.com"]),
            rule(5, "block", urlFilter="picture", resourceTypes=["image"]),
        ]
        code = """
            const api = chrome.declarativeNetRequest;
            self.heard = [];
            api.onRuleMatchedDebug.addListener(({rule, request}) => heard.push([rule.ruleId, request.url.slice(20)]));
            api.setExtensionActionOptions({displayActionCountAsBadgeText: true});
        """
        folder = write_extension(
            tmp_path,
            code,
            files={"rules.json": json.dumps(rules)},
            permissions=["declarativeNetRequest", "declarativeNetRequestFeedback"],
            host_permissions=["<all_urls>"],
            declarative_net_request={"rule_resources": [{"id": "set", "enabled": True, "path": "rules.json"}]},
            action={},
        )
        host = browser.load(folder)
        added = json.dumps({"addRules": [rule(6, "block", urlFilter="later")]})
        browser.value("background", f"await api.updateDynamicRules({added})")
        paths = ["ad?1", "ad?keep", "adder", "track7", "never", "picture", "later"]
        blocked = [path for path in paths if browser.value(host, f"await fetch('/{path}').then(() => 0, () => 1)")]
        assert blocked == ["ad?1", "track7", "later"]
        heard = [[1, "ad?1"], [2, "ad?keep"], [3, "track7"], [6, "later"]]
        eventually(lambda: browser.value("background", "heard") == heard)
        browser.settle()
        browser.wait(browser.engine.suspend())
        tab = f"{{tabId: {ACTIVE_TAB}}}"
        matched = browser.value("background", f"(await api.getMatchedRules({tab})).rulesMatchedInfo.map((m) => m.rule)")
        assert [match["ruleId"] for match in matched if match["ruleId"] != 2] == [1, 3, 6]
        assert matched[-1]["rulesetId"] == "_dynamic"
        assert browser.value("background", f"await chrome.action.getBadgeText({tab})") == "3"
        outcome = "await api.testMatchOutcome({url: 'https://example.com/ad', type: 'script'})"
        assert browser.value("background", outcome)["matchedRules"][0]["ruleId"] == 1
