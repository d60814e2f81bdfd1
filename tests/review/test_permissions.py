import pytest

from orchestrator.harness.actions.interacting import Click
from orchestrator.review.judge import judged
from orchestrator.review.record.actions import AskForPrompts
from tests.review.evidence import evidence_of, found_in, levels, request, step

RULES = {"declarative_net_request": {"rule_resources": [{"id": "a", "enabled": True, "path": "rules.json"}]}}
POLYFILL = 'const table = {"history": {"search": {minArgs: 1}}, history2: 1}; const browser = wrap(chrome, table);'


def use_of(folder, name, code, *steps, **keys):
    asked = {"host_permissions" if "/" in name or "<" in name else "permissions": [name]}
    _, permissions = judged([evidence_of(folder, *steps, background=code, **asked | keys)])
    return next(one.use for one in permissions if one.first.grant.name == name)


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("history", "// chrome.history.search() comes later"),
        ("history", "window.history.back(); history.pushState(1); state.history.push(2); alert('Your history');"),
        ("history", POLYFILL),
        ("storage", "localStorage.a = 1; addEventListener('resize', f);"),
        ("tabs", "chrome.tabs.create({url: 'a.html'});"),
        ("activeTab", "chrome.storage.local.set({url: 1});"),
        ("unlimitedStorage", "console.log(1);"),
        ("nativeMessaging", "chrome.runtime.sendMessage(1);"),
        ("clipboardRead", "event.clipboardData.getData('text');"),
        ("favicon", "img.src = '/favicon.ico';"),
        ("https://api.test/*", "fetch('https://other.test/a'); fetch('data.json');"),
        ("<all_urls>", "chrome.storage.local.get();"),
    ],
)
def test_no_code_can_use_it(tmp_path, name, code):
    assert use_of(tmp_path, name, code).status == "unused"


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("history", "e.history.search({})"),
        ("history", "const {history: h} = chrome;"),
        ("history", "const {history} = api;"),
        ("history", "const h = t.history; later(h);"),
        ("history", "api?.history?.getVisits({})"),
        ("history", "api['history'].deleteAll()"),
        ("history", "call('history', 'search')"),
        ("history", "call('history.search')"),
        ("history", "run('await chrome.history.deleteAll()')"),
        ("history", "onmessage = ({data}) => chrome[data.api][data.method]();"),
        ("history", "const api = globalThis.browser ?? chrome; onmessage = ({data}) => api[data.name];"),
        ("history", "path.split('.').reduce((at, key) => at[key], chrome)"),
        ("identity", "e.identity.getAuthToken({})"),
        ("system.cpu", "chrome.system.cpu.getInfo()"),
        ("contextMenus", "browser.menus.create({})"),
        ("tabs", "chrome.runtime.onMessage.addListener((m, sender) => save(sender.tab));"),
        ("tabs", "chrome.tabs.query({}).then(save);"),
        ("activeTab", "chrome.action.onClicked.addListener(save);"),
        ("activeTab", "chrome.tabs.captureVisibleTab();"),
        ("unlimitedStorage", "indexedDB.open('a');"),
        ("notifications", "new Notification('a');"),
        ("clipboardWrite", "document.execCommand('copy');"),
        ("geolocation", "navigator.geolocation.watchPosition(f);"),
        ("background", ""),
        ("bookmarks", "browser.menus.create({contexts: ['bookmark']});"),
        ("nativeMessaging", "chrome[word(1)][word(2)]();"),
        ("https://api.test/*", "fetch(settings.server);"),
        ("https://api.test/*", "fetch(`https://${name}.test/`);"),
        ("https://api.test/*", "new XMLHttpRequest();"),
        ("https://api.test/*", "chrome.tabs.query({}, ([tab]) => show(tab.url));"),
        ("file:///*", ""),
    ],
)
def test_what_some_code_could_use_is_no_finding(tmp_path, name, code):
    assert use_of(tmp_path, name, code).status == "not-seen"


def test_a_script_with_another_suffix_is_read(tmp_path):
    keys = {
        "files": {"worker.txt": "chrome.history.deleteAll()"},
        "manifest": {"background": {"service_worker": "worker.txt"}},
    }
    assert use_of(tmp_path, "history", "", **keys).status == "not-seen"


def test_a_rule_file_uses_its_permission_and_its_hosts(tmp_path):
    keys = {"permissions": ["declarativeNetRequest"], "host_permissions": ["<all_urls>"], **RULES}
    assert not found_in(tmp_path, "unused-permission", files={"rules.json": "[]"}, **keys)


def test_an_unused_one_has_its_line_its_prompt_and_the_rule(tmp_path):
    asked = step(AskForPrompts(), result={"history": ("Read your history",)})
    keys = {"permissions": ["history"], "optional_permissions": ["bookmarks"]}
    required, optional = found = found_in(tmp_path, "unused-permission", asked, **keys)
    assert levels(found) == ["error", "warning"] and '"bookmarks"' in optional.message
    assert '"history"' in (tmp_path / "manifest.json").read_text().splitlines()[required.line - 1]
    assert "“Read your history”" in required.mend
    assert required.store_rules == {
        "chromium": "https://developer.chrome.com/docs/webstore/program-policies/permissions"
    }


def test_a_used_one_has_the_line_and_the_occasion_of_its_call(tmp_path):
    clicked = step(Click("#find"), calls=["history.search"], surface="popup")
    use = use_of(tmp_path, "history", "chrome.history.deleteAll;\nchrome.history.search({});", clicked)
    assert (use.status, list(map(str, use.sites))) == ("used", ["background.js:2"])
    assert use.reason == "It used history.search after `preview-click #find` in its popup."


@pytest.mark.parametrize(
    ("name", "code", "calls", "narrower"),
    [
        ("tabs", "chrome.tabs.query({active: true}, ([tab]) => tab.url)", ["tabs.query"], "activeTab"),
        ("tabs", "chrome.tabs.query({}, ([tab]) => tab.url)", ["tabs.query"], None),
        ("tabs", "chrome.tabs.onUpdated.addListener((tab) => tab.url)", ["tabs.onUpdated.addListener"], None),
        (
            "<all_urls>",
            "chrome.scripting.executeScript({})",
            ["scripting.executeScript"],
            "activeTab and https://api.test/*",
        ),
        ("<all_urls>", "chrome.cookies.getAll({})", ["cookies.getAll"], None),
        ("management", "chrome.management.getSelf()", ["management.getSelf"], "no permission"),
    ],
)
def test_a_narrower_permission_is_named_only_if_it_serves_every_call(tmp_path, name, code, calls, narrower):
    clicked = step(Click("#go"), request("https://api.test/a"), calls=calls, surface="popup")
    said = use_of(tmp_path, name, code, clicked).narrower
    assert narrower in said if narrower else said is None
