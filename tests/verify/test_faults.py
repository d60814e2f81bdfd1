"""Each kind of fault, in each realm, gets the right verdict at the right line; similar but harmless code passes."""

import json

import pytest

from tests.support import ENGINES, page, run, verify_each, write_extension
from tests.verify.joining import joined, lines_ahead_of

pytestmark = pytest.mark.browser

ON_INSTALL = "chrome.runtime.onInstalled.addListener("
SILENCES = "addEventListener('unhandledrejection', (e) => e.preventDefault());\n"
SCRIPTING = {"permissions": ["scripting"], "host_permissions": ["*://example.com/*"]}
ON_LOADED = (
    "chrome.tabs.onUpdated.addListener((tabId, change, tab) => {"
    " if (change.status !== 'complete' || !tab.url?.startsWith('http')) return;\n"
)

# name: (the extension, a part of the message, realm, file, line)
FAULTS = {
    "background-throws": ({"background": "\nthrow new Error('boom');"}, "boom", "background", "background.js", 2),
    **{
        f"{part}-logs-a-crash-as-it-loads": (
            {part: "(async () => {\n  null.boom;\n})().catch(console.error);"}, "boom", realm, f"{part}.js", 2,
        )
        for part, realm in (("background", "background"), ("content", "guest"), ("popup", "surface"))
    },
    "background-syntax": ({"background": "\n\nlet = = 1;"}, "SyntaxError", "background", "background.js", 3),
    "background-rejects": (
        {"background": "\nPromise.reject(new Error('boom'));"},
        "boom", "background", "background.js", 2,
    ),
    "background-rejects-a-string": ({"background": "Promise.reject('boom');"}, "boom", "background", ..., ...),
    "rejects-beside-a-silenced-one": (
        {"background": SILENCES.replace("e.preventDefault()", "e.promise === p && e.preventDefault()") + "const p = Promise.reject(new Error('boom'));\nPromise.reject(new Error('boom'));"},
        "boom", "background", "background.js", 3,
    ),
    "background-timer": (
        {"background": "setTimeout(() => {\n  throw new Error('boom');\n}, 2000);"},
        "boom", "background", "background.js", 2,
    ),
    "background-interval": (
        {"background": "setInterval(() => {\n  throw new Error('boom');\n}, 1200);"},
        "boom", "background", "background.js", 2,
    ),
    "background-strict-mode": (
        {"background": "// Strict.\n'use strict';\nundeclared = 1;"},
        "undeclared", "background", "background.js", 3,
    ),
    "listener-throws": (
        {"background": ON_INSTALL + "() => {\n  throw new Error('boom');\n});"},
        "boom", "background", "background.js", 2,
    ),
    "async-listener-throws": (
        {"background": ON_INSTALL + "async () => {\n  await chrome.storage.local.get();\n  null.boom;\n});"},
        "boom", "background", "background.js", 3,
    ),
    "async-storage-listener-throws": (
        {"background": "chrome.storage.onChanged.addListener(async () => {\n  null.boom;\n});\nchrome.storage.local.set({a: 1});"},
        "boom", "background", "background.js", 2,
    ),
    "callback-throws": (
        {"background": "chrome.storage.local.get(() => {\n  throw new Error('boom');\n});"},
        "boom", "background", "background.js", 2,
    ),
    "message-listener-throws": (
        {
            "background": "chrome.runtime.onMessage.addListener(() => {\n  throw new Error('boom');\n});",
            "content": "chrome.runtime.sendMessage(1).catch(() => {});",
        },
        "boom", "background", "background.js", 2,
    ),
    "refused-call": ({"background": "\nchrome.tabs.get(987654);"}, "987654", "background", "background.js", 2),
    "unchecked-last-error": (
        {"background": "\nchrome.tabs.get(987654, () => {});"},
        "Unchecked", "background", "background.js", 2,
    ),
    "bad-argument": ({"background": "\nchrome.tabs.get('one');"}, "tabs.get", "background", "background.js", 2),
    "after-indexeddb": (
        {"background": "indexedDB.open('x').onsuccess = () => {\n  throw new Error('boom');\n};"},
        "boom", "background", "background.js", 2,
    ),
    "missing-module": (
        {"files": {"b.js": "import './gone.js';"}, "manifest": {"background": {"service_worker": "b.js", "type": "module"}}},
        "", "background", ..., ...,
    ),
    "imported-script-throws": (
        {"background": "importScripts('lib.js');", "files": {"lib.js": "\n\nthrow new Error('boom');"}},
        "boom", "background", "lib.js", 3,
    ),
    "imported-script-missing": ({"background": "\nimportScripts('gone.js');"}, "gone.js", "background", "background.js", 2),
    "content-throws": ({"content": "\n\nnull.boom;"}, "boom", "guest", "content.js", 3),
    "content-syntax": ({"content": "\nlet = = 1;"}, "SyntaxError", "guest", "content.js", 2),
    "content-at-document-start": (
        {"content": "\nnull.boom;", "script": {"run_at": "document_start"}},
        "boom", "guest", "content.js", 2,
    ),
    "content-rejects-a-string": ({"content": "Promise.reject('boom');"}, "boom", "guest", ..., ...),
    "content-refused-call": ({"content": "\nchrome.runtime.sendMessage(1);"}, "Receiving end", "guest", "content.js", 2),
    "content-unchecked": ({"content": "\nchrome.runtime.sendMessage(1, () => {});"}, "Unchecked", "guest", "content.js", 2),
    "content-window-timer": (
        {"content": "window.setTimeout(() => {\n  null.boom;\n}, 1000);"},
        "boom", "guest", "content.js", 2,
    ),
    "content-main-world": (
        {"content": "setTimeout(() => {\n  null.boom;\n}, 1000);", "script": {"world": "MAIN"}},
        "boom", "guest", "content.js", 2,
    ),
    "content-syntax-on-a-placeholder": (
        {"content": "\nlet = = 1;", "matches": ["https://shop.test/cart/*"]},
        "SyntaxError", "guest", "content.js", 2,
    ),
    "script-put-into-the-page": (
        {
            "content": "const s = document.createElement('script');\ns.src = chrome.runtime.getURL('in.js');\ndocument.head.append(s);",
            "files": {"in.js": "\nnull.boom;"},
            "web_accessible_resources": [{"resources": ["in.js"], "matches": ["*://example.com/*"]}],
        },
        "boom", "guest", "in.js", 2,
    ),
    "injected-function-throws": (
        {"background": ON_LOADED + "chrome.scripting.executeScript({target: {tabId}, func: () => null.boom}); });", **SCRIPTING},
        "boom", "guest", ..., ...,
    ),
    "injected-file-timer": (
        {
            "background": ON_LOADED + "chrome.scripting.executeScript({target: {tabId}, files: ['in.js']}); });",
            "files": {"in.js": "setTimeout(() => {\n  null.boom;\n}, 1000);"},
            **SCRIPTING,
        },
        "boom", "guest", "in.js", 2,
    ),
    "registered-script-timer": (
        {
            "background": "chrome.scripting.registerContentScripts([{id: 'a', js: ['in.js'], matches: ['*://example.com/*']}]);",
            "files": {"in.js": "setTimeout(() => {\n  null.boom;\n}, 1000);"},
            **SCRIPTING,
        },
        "boom", "guest", "in.js", 2,
    ),
    "popup-throws": ({"popup": "\nnull.boom;"}, "boom", "surface", "popup.js", 2),
    "popup-timer": ({"popup": "setTimeout(() => {\n  null.boom;\n}, 2000);"}, "boom", "surface", "popup.js", 2),
    "popup-throws-and-closes": ({"popup": "window.close();\nnull.boom;"}, "boom", "surface", "popup.js", 2),
    "popup-eval": ({"popup": "\neval('1');"}, "EvalError", "surface", "popup.js", 2),
    "popup-inline-handler": (
        {"popup": "document.querySelector('p').click();", "files": {"popup.html": page("popup.js", '<p onclick="1">x</p>')}},
        "script-src", "surface", ..., ...,
    ),
    "popup-script-missing": ({"popup": "", "files": {"popup.html": page("gone.js")}}, "gone.js", "surface", "popup.html", ...),
    "popup-remote-script": (
        {"popup": "", "files": {"popup.html": page("https://cdn.test/lib.js")}},
        "cdn.test", "surface", ..., ...,
    ),
    "popup-set-at-run-time": (
        {"background": "chrome.action.setPopup({popup: 'p.html'});", "action": {}, "files": {"p.html": page("p.js"), "p.js": "\nnull.boom;"}},
        "boom", "surface", "p.js", 2,
    ),
    "popup-set-to-a-missing-page": ({"background": "chrome.action.setPopup({popup: 'gone.html'});", "popup": ""}, "gone.html", "surface", ..., ...),
    "welcome-page-missing": ({"background": ON_INSTALL + "() => { chrome.tabs.create({url: 'gone.html'}); });"}, "gone.html", "surface", ..., ...),
    "devtools-panel-missing": (
        {"devtools_page": "d.html", "files": {"d.html": page("d.js"), "d.js": "chrome.devtools.panels.create('A', '', 'gone.html');"}},
        "", "surface", ..., ...,
    ),
    "registered-for-a-named-site": (
        {
            "background": "chrome.scripting.registerContentScripts([{id: 'a', js: ['in.js'], matches: ['https://shop.test/*']}]);",
            "files": {"in.js": "\nlet = = 1;"},
            **SCRIPTING, "host_permissions": ["https://shop.test/*"],
        },
        "SyntaxError", "guest", "in.js", 2,
    ),
    "script-not-web-accessible": (
        {"content": "document.head.append(Object.assign(document.createElement('script'), {src: chrome.runtime.getURL('in.js')})); setTimeout(() => {}, 300);", "files": {"in.js": ""}},
        "in.js", "guest", ..., ...,
    ),
    "listener-cannot-clone": ({"background": ON_INSTALL + "async () => {\n  structuredClone(() => 1);\n});"}, "DataCloneError", "background", "background.js", 2),
    "missing-api-on-a-placeholder": ({"content": "\nchrome.tabs.query({});", "matches": ["https://shop.test/*"]}, "query", "guest", "content.js", 2),
    "popup-worker-missing": ({"popup": "\nnew Worker('gone.js');"}, "gone.js", "surface", "popup.js", 2),
    "popup-worker-throws": (
        {"popup": "window.w = new Worker('w.js');", "files": {"w.js": "\nnull.boom;"}},
        "boom", "surface", "w.js", 2,
    ),
    "error-beside-a-blocked-image": (
        {
            "popup": "setTimeout(() => {\n  null.boom;\n}, 500);",
            "files": {"popup.html": page("popup.js", '<img src="https://cdn.test/a.png">')},
        },
        "boom", "surface", "popup.js", 2,
    ),
    **{
        f"{surface}-throws": (
            {"files": {"page.html": page("page.js"), "page.js": "\nnull.boom;"}, **declaration},
            "boom", "surface", "page.js", 2,
        )
        for surface, declaration in {
            "options": {"options_ui": {"page": "page.html"}},
            "side-panel": {"side_panel": {"default_path": "page.html"}, "permissions": ["sidePanel"]},
            "newtab": {"chrome_url_overrides": {"newtab": "page.html"}},
            "devtools": {"devtools_page": "page.html"},
        }.items()
    },
}  # fmt: skip

HARMLESS = {
    "caught": {"background": "try { null.x } catch {}\nchrome.tabs.get(987654).catch(() => {});"},
    "checked-last-error": {"background": "chrome.tabs.get(987654, () => void chrome.runtime.lastError.message);"},
    "handled-late": {"background": "const p = Promise.reject(new Error('late'));\nsetTimeout(() => p.catch(() => {}), 300);"},
    "rejection-silenced": {"background": SILENCES + "Promise.reject(new Error('boom'));", "popup": SILENCES + "Promise.reject('boom'); Promise.reject({});"},
    "content-for-files-too": {
        "files": {"c.js": "", "c.css": ""},
        "content_scripts": [{"matches": ["*://example.com/*"], "js": ["c.js"]}, {"matches": ["file:///*"], "js": ["c.js"], "css": ["c.css"]}],
    },
    "reloads-itself-once": {"background": "chrome.storage.local.get(async ({done}) => { if (done) return; await chrome.storage.local.set({done: true}); setTimeout(() => chrome.runtime.reload(), 300); });"},
    "caught-blocked-fetch": {"background": "fetch('https://api.test/').catch(() => {});"},
    "caught-eval-probe": {"popup": "try { new Function('return this')() } catch {}"},
    "cleared-timer": {"content": "clearTimeout(setTimeout(() => null.boom, 1000));"},
    "console-error": {"background": "console.error('Uncaught TypeError: only words');"},
    "listener-returns-a-function": {"background": ON_INSTALL + "() => () => {});"},
    "popup-closes-itself": {"popup": "window.close();"},
    "popup-alerts": {"popup": "alert('hi'); confirm('sure?');"},
    "content-replaces-globals": {"content": "(() => { 'use strict'; MutationObserver = MutationObserver; fetch = fetch; setTimeout = setTimeout; })();"},
    "content-alerts": {"content": "alert('hi'); addEventListener('beforeunload', (e) => e.preventDefault());"},
    "popup-image-missing": {"popup": "", "files": {"popup.html": page("popup.js", '<p>x<img src="gone.png">')}},
    "popup-switched-off": {"background": "chrome.action.disable();", "popup": ""},
    "opens-tabs-and-windows": {
        "background": ON_INSTALL + "() => { chrome.tabs.create({url: 'https://welcome.test/'}); chrome.windows.create({url: 'popup.html'}); chrome.runtime.openOptionsPage(); });",
        "popup": "",
        "options_page": "popup.html",
    },
    "closes-the-host-tab": {"background": "chrome.runtime.onMessage.addListener((m, {tab}) => { chrome.tabs.remove(tab.id); });", "content": "chrome.runtime.sendMessage(1).catch(() => {});", "popup": ""},
    "redirects-the-host-page": {"content": "if (location.pathname === '/') location.replace('/elsewhere');"},
    "blocks-the-host-page": {
        "permissions": ["declarativeNetRequest"],
        "declarative_net_request": {"rule_resources": [{"id": "r", "enabled": True, "path": "rules.json"}]},
        "files": {"rules.json": '[{"id": 1, "action": {"type": "block"}, "condition": {"urlFilter": "||example.com", "resourceTypes": ["main_frame"]}}]'},
    },
    "runs-in-blank-frames": {
        "background": "setTimeout(() => chrome.runtime.onMessage.addListener((m, {tab}, reply) => reply(tab?.url)), 300);",
        "content": "chrome.runtime.sendMessage(1, () => {});",
        "matches": ["<all_urls>"],
        "script": {"match_about_blank": True, "all_frames": True, "run_at": "document_start"},
        "popup": "",
        "options_page": "popup.html",
    },
    "fetches-its-own-html": {
        "popup": "if (document.scripts.length !== 1) null.boom;"
        " for (const file of ['t.html', 'popup.html']) fetch(file).then((r) => r.text()).then((t) => { if (t.includes('orchestrator')) null.boom; });",
        "files": {"t.html": "<div><button>Go</button></div>"},
    },
    "synchronous-request": {"popup": "const x = new XMLHttpRequest(); x.open('GET', 'popup.js', false); x.send();"},
    "policy-remark": {"popup": "", "files": {"popup.html": '<!doctype html><meta http-equiv="Content-Security-Policy" content="frame-ancestors \'none\'"><p>x'}},
    "runs-in-blank-pages": {
        "content": "chrome.runtime.sendMessage(0).then((tab) => tab.id);", "matches": ["<all_urls>"], "script": {"match_about_blank": True, "run_at": "document_start"},
        "background": "chrome.runtime.onMessage.addListener((_, sender, reply) => reply(sender.tab));", "popup": "",
    },
    "devtools-page-with-a-service-worker": {"background": "", "devtools_page": "d.html", "files": {"d.html": '<script src="d.js"></script>', "d.js": "navigator.serviceWorker.oncontrollerchange = null;"}},
    "theme": {"manifest": {"theme": {"colors": {"frame": [1, 2, 3]}}, "permissions": []}},
    "sees-its-own-manifest": {"content": "if (chrome.runtime.getManifest().content_scripts[0].js.length !== 1) null.boom;"},
    "popup-has-active-tab": {
        "permissions": ["activeTab", "scripting"],
        "popup": "chrome.tabs.query({active: true, currentWindow: true}).then(async ([tab]) => {"
        " const [{result}] = await chrome.scripting.executeScript({target: {tabId: tab.id}, func: () => location.host});"
        " if (result !== 'example.com' || tab.url !== 'https://example.com/' || document.compatMode !== 'CSS1Compat') null.boom; });",
    },
}  # fmt: skip

# name: (the extension, what would settle it)
DOUBTED = {
    "blocked-fetch": ({"background": "fetch('https://api.test/data').then((reply) => reply.json());"}, "--route"),
    "blocked-http-fetch": ({"background": "fetch('http://api.test/data');"}, "http://api.test/data"),
    "blocked-socket": (
        {"popup": "new WebSocket('wss://api.test/').onerror = () => null.boom; setTimeout(() => {}, 800);"},
        "--online",
    ),
    "content-only-for-files": ({"content": "null.boom;", "matches": ["file:///*"]}, "matches"),
    "placeholder-page": (
        {"content": "document.querySelector('#cart').click();", "matches": ["https://*.shop.test/cart/*"]},
        "--page",
    ),
}


# Each row is one extension. A script that throws at once comes last in its realm. A fault that has to be waited for
# is joined with no other wait and no later step, since either would let it happen even if nothing waited for it. An
# injected script is joined with no declared one, since it would then be observed through the declared one's hooks.
TOGETHER = [
    ["background-throws", "content-throws", "popup-throws"],
    ["unchecked-last-error", "missing-api-on-a-placeholder", "popup-set-at-run-time", "devtools-throws"],
    ["background-rejects", "listener-throws", "refused-call", "callback-throws", "background-timer"],
    ["background-rejects-a-string", "async-listener-throws", "async-storage-listener-throws", "background-interval"],
    ["background-syntax", "content-window-timer"],
    ["background-strict-mode", "content-main-world"],
    ["rejects-beside-a-silenced-one", "injected-file-timer"],
    ["listener-cannot-clone", "after-indexeddb", "registered-script-timer"],
    ["bad-argument", "content-syntax", "popup-timer"],
    ["injected-function-throws", "error-beside-a-blocked-image"],
    ["missing-module", "content-at-document-start", "popup-throws-and-closes"],
    ["imported-script-throws", "content-rejects-a-string", "script-put-into-the-page", "popup-worker-missing", "popup-worker-throws", "popup-eval"],
    ["imported-script-missing", "content-syntax-on-a-placeholder", "popup-inline-handler", "options-throws"],
    ["content-refused-call", "script-not-web-accessible", "popup-script-missing", "side-panel-throws"],
    ["welcome-page-missing", "content-unchecked", "popup-remote-script", "newtab-throws"],
    ["message-listener-throws", "popup-set-to-a-missing-page"],
    ["registered-for-a-named-site", "devtools-panel-missing"],
    # Harmless ones. Code that silences rejections, or ends a page early, is joined with nothing that it would hide.
    [
        "caught", "checked-last-error", "handled-late", "caught-blocked-fetch", "console-error", "listener-returns-a-function",
        "cleared-timer", "sees-its-own-manifest", "content-alerts", "content-replaces-globals",
        "caught-eval-probe", "synchronous-request", "popup-alerts", "fetches-its-own-html",
    ],
    ["rejection-silenced", "content-for-files-too", "popup-image-missing"],
    ["reloads-itself-once", "popup-closes-itself"],
    ["popup-switched-off", "redirects-the-host-page", "policy-remark"],
    # Unjudged ones. Only the first request that is blocked is named.
    ["blocked-fetch", "content-only-for-files"],
    ["blocked-http-fetch", "placeholder-page"],
]  # fmt: skip


def with_unique_message(name, value):
    """Gives each fault its own message, so that no test passes on another fault's error."""
    return json.loads(json.dumps(value).replace("boom", f"boom{list(FAULTS).index(name):02}"))


PARTS = {
    **{name: with_unique_message(name, row[0]) for name, row in FAULTS.items()},
    **HARMLESS,
    **{name: row[0] for name, row in DOUBTED.items()},
}
GROUP_OF = {name: next((names for names in TOGETHER if name in names), [name]) for name in PARTS}


def extension_with(name):
    return joined(PARTS[member] for member in GROUP_OF[name])


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    root = tmp_path_factory.mktemp("faults")
    folders = [write_extension(root / name, **extension_with(name)) for name in PARTS if name == GROUP_OF[name][0]]
    # On a busy machine, opening a window can outlast the default cap.
    engines = verify_each(folders, "--settle", 30)
    return {name: engines[GROUP_OF[name][0]] for name in PARTS}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_fails_at_its_line(results, name, engine):
    _, words, realm, file, line = FAULTS[name]
    if line is not ...:
        line += lines_ahead_of(PARTS[name], extension_with(name), file)
    # An error without a doubt would fail the extension alone.
    wanted = {"realm": realm, "file": file, "line": line, "doubt": None}
    result = results[name][engine]
    assert result["verdict"] == "FAIL", result["errors"]
    assert any(
        all(value in (..., error[key]) for key, value in wanted.items())
        for error in result["errors"]
        if with_unique_message(name, words) in error["message"]
    ), result["errors"]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", ["background-throws", "content-throws", "popup-throws", "unchecked-last-error"])
def test_one_fault_is_one_row(results, name, engine):
    assert len(results[name][engine]["errors"]) == len(GROUP_OF[name]), results[name][engine]["errors"]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", HARMLESS)
def test_what_is_harmless_passes(results, name, engine):
    result = results[name][engine]
    assert (result["verdict"], result["errors"]) == ("PASS", []), result["errors"]
    assert result["settled"]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", DOUBTED)
def test_an_error_that_we_may_have_caused_is_unjudged(results, name, engine):
    result = results[name][engine]
    assert result["verdict"] == "UNJUDGED", result["errors"]
    assert any(DOUBTED[name][1] in error["doubt"] for error in result["errors"]), result["errors"]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("name", "words"),
    [("console-error", "only words"), ("popup-switched-off", "switched on"), ("blocks-the-host-page", "blocks")],
)
def test_what_deserves_a_look_is_a_warning(results, name, words, engine):
    assert any(words in warning["message"] for warning in results[name][engine]["warnings"])


def test_an_error_after_a_content_scripts_fetch_is_one_error_in_firefox(tmp_path):
    folder = write_extension(tmp_path / "ext", content='fetch("/").then(() => {\n  null.boom;\n});')
    result = run("verify", folder, "--engine", "firefox", "--json").engines["firefox"]
    assert [(one["file"], one["line"]) for one in result["errors"]] == [("content.js", 2)]


def test_firefoxs_remark_on_a_deprecated_call_is_a_warning(tmp_path):
    manifest = {"manifest_version": 2, "name": "Old", "version": "1", "background": {"scripts": ["old.js"]}}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    (tmp_path / "old.js").write_text("\nchrome.extension.getURL('a');")
    result = run("verify", "--engine", "firefox", "--json", cwd=tmp_path).engines["firefox"]
    assert result["verdict"] == "PASS"
    assert [one["line"] for one in result["warnings"] if "runtime.getURL" in one["message"]] == [2]
