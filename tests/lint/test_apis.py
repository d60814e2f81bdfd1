import pytest

USE = "chrome.debugger.attach(tab)"
GRANTED = {"permissions": ["debugger", "storage"]}

CHECKED = [
    f"if (chrome.debugger) {USE};",
    f"if (ready && chrome.debugger) {{ {USE}; }}",
    f"if (!chrome.debugger) warn(); else {USE};",
    f"if (typeof chrome.debugger !== 'undefined') {USE};",
    f"if ('object' === typeof chrome.debugger) {USE};",
    f"if (typeof chrome.debugger?.attach === 'function') {USE};",
    f"if (chrome.debugger instanceof Object) {USE};",
    f"if (chrome.debugger != null) {USE};",
    f"if ('debugger' in chrome) {USE};",
    f"if (chrome.hasOwnProperty('debugger')) {USE};",
    f"if (Object.hasOwn(chrome, 'debugger')) {USE};",
    f"if (chrome.debugger) button.onclick = () => {USE};",
    "chrome.debugger?.attach(tab);",
    f"chrome.debugger?.onDetach.addListener(() => {USE});",
    "chrome.downloads?.setUiOptions?.({});",
    f"try {{ {USE}; }} catch {{}}",
    f"function go() {{ if (!chrome.debugger) return; {USE}; }}",
    f"function go() {{ if (done) return; else if (!tab || !('debugger' in chrome)) {{ warn(); throw error; }} {USE}; }}",
    f"for (const tab of tabs) {{ if (chrome.debugger === undefined) continue; {USE}; }}",
    f"const result = chrome.debugger ? {USE} : null;",
    f"const result = !chrome.debugger ? null : {USE};",
    f"chrome.debugger && {USE};",
    f"!chrome.debugger || {USE};",
    f"const has = !!chrome.debugger; if (has) {USE};",
    f"function has() {{ return Boolean(chrome.debugger); }} if (has()) {USE};",
    f"if (chrome.runtime.getBrowserInfo) other(); else {USE};",
    f"if (!navigator.userAgent.includes('Firefox')) {USE};",
    f"chrome.debugger ??= replacement; {USE};",
    "const unused = chrome.debugger;",
    f"// {USE}\nconst text = '{USE}';",
    f"function go(chrome) {{ {USE}; }}",
    f"const chrome = makeFake(); {USE};",
    f"other.{USE};",
    "browser.name.toLowerCase(); chrome.storage.hasOwnProperty('session');",
    "const a = b, b = a; var browser = browser || chrome; if (a) browser.storage.local.get();",
]

UNCHECKED = [
    f"{USE};",
    f"if (chrome.storage) {USE};",
    f"if (!chrome.debugger) {USE};",
    f"if (chrome.debugger) other(); else {USE};",
    f"if (chrome.debugger || ready) {USE};",
    f"if (typeof chrome.debugger === 'undefined') {USE};",
    f"if (chrome.runtime.lastError) other(); else {USE};",
    "if (chrome.debugger.attach) other();",
    "chrome?.debugger.attach?.(tab);",
    f"try {{ {USE}; }} finally {{}}",
    f"try {{ other(); }} catch {{ {USE}; }}",
    f"try {{ button.onclick = () => {USE}; }} catch {{}}",
    f"function go() {{ if (!chrome.debugger) warn(); {USE}; }}",
    f"function go() {{ {USE}; if (!chrome.debugger) return; }}",
    f"chrome.debugger || {USE};",
    f"function other(chrome) {{}} {USE};",
    f"globalThis.{USE};",
    "chrome['debugger'].attach(tab);",
    "const { attach } = chrome.debugger;",
    "const api = globalThis.browser ?? chrome; api.debugger.attach(tab);",
    "const api = typeof browser === 'undefined' ? chrome : browser; api.debugger.attach(tab);",
    "const tool = chrome.debugger; tool.attach(tab);",
    "const { debugger: tool } = chrome; tool.attach(tab);",
    "import browser from 'webextension-polyfill'; browser.debugger.attach(tab);",
]


def messages(findings):
    return [found.message for found in findings]


@pytest.mark.parametrize("code", CHECKED)
def test_code_that_checks_first_is_passed_over(lint, code):
    assert lint(code, permissions=["debugger", "storage", "downloads"]) == []


@pytest.mark.parametrize("code", UNCHECKED)
def test_code_that_would_throw_is_found(lint, code):
    [found] = lint(code, **GRANTED)
    assert (found.level, found.engines, found.message) == ("warning", ("firefox",), "Firefox has no chrome.debugger.")


@pytest.mark.parametrize(
    ("code", "line", "column"),
    [(f"\n  {USE};\n{USE};", 2, 3), (f"\ufeff{USE}", 1, 1), (f"a;\r\n'é😀'; {USE}", 2, 8)],
)
def test_the_first_use_is_placed_as_a_browser_counts(lint, code, line, column):
    assert [(found.file, found.line, found.column) for found in lint(code, **GRANTED)] == [
        ("background.js", line, column)
    ]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("a.ts", "declare const chrome: any;\n(chrome as any).debugger!.attach(<Tab>tab);"),
        ("a.ts", "let a: chrome.tts.Voice, b: typeof chrome.tts.speak;\nchrome.debugger.attach<Tab>(tab);"),
        ("a.ts", "chrome.tts?.speak?.('a');\nchrome.debugger.attach(tab);"),
        ("a.tsx", f"const A = (p: Props) =>\n<b onClick={{() => {USE}}}>chrome.tts.speak()</b>;"),
        ("a.jsx", f"const A = () =>\n<b onClick={{() => {USE}}}>{{chrome.tts && chrome.tts.speak()}}</b>;"),
    ],
)
def test_typescript_and_jsx_are_read(lint, name, code):
    [found] = lint(files={name: code}, **GRANTED)
    assert (found.file, found.line, found.message) == (name, 2, "Firefox has no chrome.debugger.")


@pytest.mark.parametrize(
    ("code", "rule", "message"),
    [
        ("browser.runtime.getBrowserInfo()", "unsupported-api", "Chromium has no chrome.runtime.getBrowserInfo."),
        (
            "chrome.storage.session.setAccessLevel()",
            "unsupported-api",
            "Firefox has no chrome.storage.session.setAccessLevel.",
        ),
        ("chrome.tabs.qeury({})", "unsupported-api", "Firefox has no chrome.tabs.qeury."),
        ("chrome.tab.query({})", "unsupported-api", "Firefox has no chrome.tab. Did you mean chrome.tabs?"),
        (
            "chrome.tabs.executeScript({})",
            "api-manifest-version",
            "chrome.tabs.executeScript exists only in manifest_version 2: use chrome.scripting.executeScript.",
        ),
        (
            "chrome.alarms.create({})",
            "missing-permission",
            'chrome.alarms needs "alarms" among the manifest\'s permissions.',
        ),
        ("chrome.action.enable()", "missing-permission", 'chrome.action needs the key "action" in the manifest.'),
        (
            "chrome.runtime.connectNative('a')",
            "missing-permission",
            'chrome.runtime.connectNative needs "nativeMessaging" among the manifest\'s permissions.',
        ),
    ],
)
def test_each_cause_has_its_sentence(lint, code, rule, message):
    assert [(found.rule, found.message) for found in lint(code)] == [(rule, message)]


def test_what_needs_no_permission_or_has_an_optional_one_is_quiet(lint):
    code = "chrome.tabs.query({}); chrome.management.getSelf(); chrome.history.search({}); chrome.runtime.OnInstalledReason.INSTALL"
    assert lint(code, optional_permissions=["history"]) == []


def test_each_browser_reads_its_own_permissions(lint):
    [found] = lint("chrome.alarms.create({})", manifest={"firefox:permissions": ["alarms"]})
    assert (found.rule, found.engines) == ("missing-permission", ("chromium",))


def test_a_content_script_has_few_apis(lint):
    [found] = lint(content="chrome.storage.local.get(); chrome.runtime.sendMessage(1);\nchrome.tabs.query({});")
    assert (found.rule, found.line) == ("api-in-content-script", 2)


def test_a_content_script_that_the_background_shares_may_have_more(lint):
    assert lint("importScripts('content.js')", "function open() { chrome.tabs.create({}); }") == []


def test_tests_and_type_declarations_are_not_read(lint):
    assert lint(files={"tests/a.js": USE, "a.test.ts": USE, "a.d.ts": USE}) == []


def test_a_stand_in_is_a_note_but_for_what_it_leaves_out(lint):
    code = "chrome.sidePanel.open({});\nchrome.sidePanel.getLayout();\nchrome.declarativeNetRequest.getMatchedRules();"
    found = lint(code, permissions=["sidePanel", "declarativeNetRequest"], engines=["firefox"])
    assert [(each.rule, each.level) for each in found] == [
        ("api-stand-in", "note"),
        ("unsupported-api", "warning"),
        ("api-stand-in", "note"),
    ]


@pytest.mark.parametrize(
    "noise",
    [b"\xff\xfe(((", b"x = " + b"[" * 5000 + b"chrome" + b"]" * 5000, b"chrome" + b".a" * 5000],
    ids=["bytes", "deep", "long"],
)
def test_odd_code_does_not_hide_a_use(lint, noise):
    findings = lint(files={"a.js": USE.encode() + b";\n" + noise}, **GRANTED)
    assert messages(findings) == ["Firefox has no chrome.debugger."]
