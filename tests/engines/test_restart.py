"""What a restart keeps and fires, held against a permanent install in Firefox."""

import json
import shutil
from urllib.parse import unquote, urlsplit

import pytest

from engines.chromium import restart
from orchestrator.build.builder import Builder
from orchestrator.harness.coverage import coverage_of
from orchestrator.harness.network.site import HOME
from tests.engines.conftest import started
from tests.support import environment, eventually, write_extension

pytestmark = pytest.mark.browser

TELLS = f"""const tell = (what, state = null) =>
  fetch(`{HOME}told?${{encodeURIComponent(JSON.stringify([chrome.runtime.getManifest().name, what, state]))}}`);
const api = globalThis.browser ?? chrome, button = api.action ?? api.browserAction;
tell("ran");
api.alarms.onAlarm.addListener(() => {{}});
api.runtime.onInstalled.addListener(async () => {{
  const rule = (id) => ({{addRules: [{{id, action: {{type: "block"}}, condition: {{urlFilter: "ads.test"}}}}]}});
  await api.declarativeNetRequest.updateSessionRules(rule(1));
  await api.declarativeNetRequest.updateDynamicRules(rule(2));
  await api.declarativeNetRequest.updateEnabledRulesets({{enableRulesetIds: ["extra"]}});
  await api.scripting.registerContentScripts([true, false].map((persistAcrossSessions) =>
    ({{id: String(persistAcrossSessions), js: ["a.js"], matches: ["https://a.test/*"], persistAcrossSessions}})));
  await api.alarms.create("daily", {{periodInMinutes: 1440}});
  await new Promise((resolve) => chrome.contextMenus.create({{id: "item", title: "Item"}}, resolve));
  await Promise.all(["local", "sync", "session"].map((area) => api.storage[area].set({{[area]: 1}})));
  await button.setBadgeText({{text: "1"}});
  await tell("onInstalled");
}});
"""
AT_START_UP = """api.runtime.onStartup.addListener(async () => {
  const ids = async (rows) => (await rows).map((row) => row.id ?? row.name);
  const stored = await Promise.all(["local", "sync", "session"].map((area) => api.storage[area].get()));
  await tell("onStartup", {
    rules: [...await ids(api.declarativeNetRequest.getSessionRules()), ...await ids(api.declarativeNetRequest.getDynamicRules())],
    rulesets: await api.declarativeNetRequest.getEnabledRulesets(),
    scripts: await ids(api.scripting.getRegisteredContentScripts()),
    alarms: await ids(api.alarms.getAll()),
    menu: await api.contextMenus.update("item", {}).then(() => true, () => false),
    stored: stored.flatMap(Object.keys),
    badge: await button.getBadgeText({}),
  });
});
"""
PERMISSIONS = ["alarms", "contextMenus", "declarativeNetRequest", "scripting", "storage"]
KEPT = {
    "rules": [2],
    "rulesets": ["extra"],
    "scripts": ["true"],
    "alarms": [],
    "menu": True,
    "stored": ["local", "sync"],
    "badge": "",
}
AFTER_A_RESTART = {
    "chromium": {"listens": [("ran", None), ("onStartup", {**KEPT, "alarms": ["daily"]})], "sleeps": []},
    "firefox": {
        "listens": [("ran", None), ("onStartup", KEPT)],
        "sleeps": [],
        "persistent": [("ran", None), ("onStartup", {**KEPT, "menu": False})],
    },
}


def write_kind(folder, kind):
    manifest = {"background": {"service_worker": "bg.js", "scripts": ["bg.js"]}, "action": {}}
    manifest |= {"permissions": PERMISSIONS, "host_permissions": ["<all_urls>"]}
    if kind == "persistent":
        manifest = {"manifest_version": 2, "background": {"scripts": ["bg.js"]}, "browser_action": {}}
        manifest["permissions"] = [*PERMISSIONS, "<all_urls>"]
    manifest["browser_specific_settings"] = {"gecko": {"id": f"{kind}@cases.test"}}
    manifest["declarative_net_request"] = {"rule_resources": [{"id": "extra", "enabled": False, "path": "rules.json"}]}
    files = {"a.js": "", "rules.json": "[]", "bg.js": TELLS + AT_START_UP * (kind != "sleeps")}
    return write_extension(folder / kind, files=files, manifest=manifest)


def told(browser, kind):
    rows = [json.loads(unquote(urlsplit(url).query)) for url in browser.requested() if "/told?" in url]
    # The first two requests may overtake each other.
    return sorted(((what, state) for name, what, state in rows if name == kind), key=lambda row: row[0] != "ran")


def restarted(browser, folder):
    assert browser.install(folder, adapting=False).refusal is None
    browser.wait(browser.engine.background())
    browser.settle()
    assert told(browser, folder.name) == [("ran", None), ("onInstalled", None)]
    browser.process.proxy.traffic.requests.clear()
    why_simulated = browser.wait(browser.engine.restart())
    browser.wait(browser.engine.background())
    browser.settle()
    assert browser.journal.problems == []
    return why_simulated, told(browser, folder.name)


@pytest.mark.parametrize("kind", AFTER_A_RESTART["firefox"])
def test_what_a_restart_keeps_and_fires(browser, tmp_path, kind):
    if kind in AFTER_A_RESTART[browser.name]:
        assert restarted(browser, write_kind(tmp_path, kind)) == (None, AFTER_A_RESTART[browser.name][kind])
        assert [url for url in browser.requested() if "/told?" not in url] == []
    else:
        assert "manifest version" in browser.install(write_kind(tmp_path, kind), adapting=False).refusal


@pytest.mark.parametrize("running", ["chromium"], indirect=True)
@pytest.mark.parametrize("kind", AFTER_A_RESTART["chromium"])
def test_the_simulation_for_macos_does_the_same(browser, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(restart, "CAN_EDIT_PROFILE", False)
    why_simulated, seen = restarted(browser, write_kind(tmp_path, kind))
    assert ("macOS" in why_simulated, seen) == (True, AFTER_A_RESTART["chromium"][kind])


def test_a_permanent_install_in_firefox_does_the_same(tmp_path):
    """It needs a build that can do without signatures, such as ESR."""
    expected = AFTER_A_RESTART["firefox"]
    archives = [shutil.make_archive(tmp_path / kind, "zip", write_kind(tmp_path, kind)) for kind in expected]
    install = """Services.prefs.setBoolPref("xpinstall.signatures.required", false);
      return Promise.all(arguments[0].map(async (path) =>
        (await AddonManager.getInstallForFile(await IOUtils.getFile(path), "application/x-xpinstall")).install())).then(() => 0);"""
    states = """const {ExtensionParent} = ChromeUtils.importESModule("resource://gre/modules/ExtensionParent.sys.mjs");
      return ExtensionParent.browserStartupPromise.then(() => WebExtensionPolicy.getByID("sleeps@cases.test").extension.backgroundState);"""
    with started("firefox", environment()) as browser:
        engine = browser.engine

        def run(source, *arguments):
            marionette = engine._running.marionette
            return browser.wait(marionette._on_thread(lambda: marionette._session.run(source, *arguments), 30))

        def wait_until_told(what, kinds):
            eventually(lambda: run("return 1") and all(what in dict(told(browser, kind)) for kind in kinds))

        run(install, archives)
        wait_until_told("onInstalled", expected)
        browser.process.proxy.traffic.requests.clear()
        run("setTimeout(() => Services.startup.quit(Ci.nsIAppStartup.eForceQuit), 100);")
        engine._running = browser.wait(engine._running.start_again())
        wait_until_told("onStartup", ["listens", "persistent"])
        assert run(states) == "stopped"
        assert {kind: told(browser, kind) for kind in expected} == expected


def test_what_was_seen_before_outlasts_a_restart_and_start_up_is_watched(browser, tmp_path):
    background = """chrome.runtime.onInstalled.addListener(function installed() { console.log("installed"); null.before; });
      chrome.runtime.onStartup.addListener(function begun() { console.log("begun"); null.after; });
      function never() {}"""
    # With no Gecko id, Firefox makes one up for each session.
    manifest = {"background": {"service_worker": "bg.js", "scripts": ["bg.js"]}}
    folder = write_extension(tmp_path / "x", content="", files={"bg.js": background}, manifest=manifest)
    browser.install(folder, adapting=False)
    browser.wait(browser.engine.background())
    browser.value("background", "chrome.storage.local.set({id: chrome.runtime.id})")
    for _ in range(2):
        browser.wait(browser.engine.restart())
        browser.wait(browser.engine.background())
        browser.settle()
    browser.wait(browser.engine.collect_coverage())
    assert [row.text for row in browser.journal.logs if row.level == "log"] == ["installed", "begun", "begun"]
    assert [(row.place.file, row.place.line) for row in browser.journal.problems] == [("bg.js", 1), ("bg.js", 2)]
    assert browser.stored() == {"id": browser.value("background", "chrome.runtime.id")}
    assert browser.wait(browser.engine.presence()).reloads == 0
    ran = browser.wait(coverage_of(Builder(folder, {}).build(browser.name, False), browser.journal.ran))
    assert {function.name for function in ran.ran} == {"installed", "begun"}

    assert browser.install(folder, adapting=False).reads_files is False
    browser.reset()
    assert browser.install(folder).reads_files is False
    assert browser.stored() == {}
