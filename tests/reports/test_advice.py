"""Each piece of advice, against words that it is for and words that only look like them."""

import pytest

from orchestrator.advice import ADVICE
from orchestrator.notes import Note
from orchestrator.policy_messages import without_policy

POLICY = "script-src 'self' 'wasm-unsafe-eval' 'unsafe-eval' 'inline-speculation-rules' http://localhost:*"
IN_CHROMIUM = (
    "{} violates the following Content Security Policy directive '" + POLICY + "'. The action has been blocked."
)
IN_FIREFOX = (
    "Content-Security-Policy: The page\u2019s settings blocked {} from being executed because it violates the following directive: “"
    + POLICY
    + "”"
)
INLINE = [IN_CHROMIUM.format("Executing inline script"), IN_FIREFOX.format("an inline script (script-src-elem)")]
HANDLER = [
    IN_CHROMIUM.format("Executing inline event handler"),
    IN_FIREFOX.format("an event handler (script-src-attr)"),
]
REMOTE = [
    IN_CHROMIUM.format("Loading the script 'https://cdn.test/a.js'"),
    IN_FIREFOX.format("a script (script-src-elem) at https://cdn.test/a.js"),
]
WASM = [
    f"CompileError: WebAssembly.compile(): Compiling or instantiating WebAssembly module violates the following Content Security policy directive because neither 'wasm-eval' nor 'unsafe-eval' is an allowed source of script in the following Content Security Policy directive: \"{POLICY}\".",
    IN_FIREFOX.format("WebAssembly (script-src)") + " (Missing 'wasm-unsafe-eval' or 'unsafe-eval')",
]
EVAL = [
    f"Evaluating a string as JavaScript violates the following Content Security Policy directive because 'unsafe-eval' is not an allowed source of script: \"{POLICY}\".\n The action has been blocked.",
    IN_FIREFOX.format("a JavaScript eval (script-src)") + " (Missing 'unsafe-eval')",
]
PORT_CLOSED = "Unchecked runtime.lastError: The message port closed before a response was received."
PROMISED = "Error: A listener indicated an asynchronous response by returning true, but the message channel closed before a response was received"

# What must get it, and what must not. A pair names the realm.
CASES = {
    "page's objects": (['Error: Permission denied to access property "then"'], ['SecurityError: Permission denied to access property "document" on cross-origin object']),
    "userAgentData": (["TypeError: navigator.userAgentData is undefined"], ["TypeError: navigator.userAgentData.brand.at is not a function"]),
    "system": (["Firefox has no chrome.system."], ['chrome.system.cpu needs "system.cpu" among the manifest\'s permissions.']),
    "date": (["RangeError: invalid date", "Uncaught RangeError: Invalid time value"], ["Error: Invalid date range"]),
    "eval": ([*EVAL, "EvalError: call to eval() blocked by CSP"], [*INLINE, *HANDLER, *REMOTE, *WASM]),
    "WebAssembly": (WASM, [*EVAL, *INLINE, "CompileError: WebAssembly.compile(): expected magic word"]),
    "remote script": (REMOTE, [IN_CHROMIUM.format("Loading the script 'blob:https://a.test/1'"), IN_CHROMIUM.format("Loading the image 'https://a.test/a.png'"), "The script at 'chrome-extension://a/b.js' failed to load."]),
    "inline script": (INLINE, [*HANDLER, IN_CHROMIUM.format("Applying inline style")]),
    "inline handler": (HANDLER, [*INLINE, "Error in event handler: TypeError: a is not a function"]),
    "Firefox version": (["Add-on a is not compatible with application version. add-on minVersion: 999.0."], ["Error: This file is not compatible with version 2"]),
    "service worker": (["background.service_worker is currently disabled. Add background.scripts."], ["Service worker registration failed. Status code: 15"]),
    "importScripts": ([("background", "ReferenceError: importScripts is not defined")], [("surface", "ReferenceError: importScripts is not defined")]),
    "manifest version": (["Cannot install extension because it uses an unsupported manifest version."], ["Required value 'version' is missing or invalid."]),
    "shortcut": (["Invalid value for 'commands[1].default': Ctrl+Alt+K."], ["Invalid value for 'commands[1].description'."]),
    "no listener": (["Error: Could not establish connection. Receiving end does not exist."], [PORT_CLOSED, "Error: The file does not exist"]),
    "promised reply": ([PROMISED], [PORT_CLOSED]),
    "no reply": ([PORT_CLOSED], [PROMISED]),
    "old content script": (["Error: Extension context invalidated."], ["WebGL: context lost"]),
    "gesture": (["Error: This function must be called during a user gesture"], ["The AudioContext must be resumed (or created) after a user gesture on the page."]),
    "injected twice": ([("guest", "SyntaxError: Identifier 'a' has already been declared"), ("guest", "SyntaxError: redeclaration of const a")], [("surface", "SyntaxError: Identifier 'a' has already been declared")]),
    "closed tab": (["Error: No tab with id: 12.", "Error: Invalid tab ID: 12"], ["Error: Invalid tab ID: -1"]),
    "Trusted Types": (["TypeError: This document requires 'TrustedHTML' assignment."], ["TypeError: This document requires 'TrustedScriptURL' assignment.", "ReferenceError: TrustedHTML is not defined"]),
    "no page": ([("background", "ReferenceError: window is not defined")], [("guest", "TypeError: Cannot read properties of undefined (reading 'writeText')"), ("background", "ReferenceError: mywindow is not defined")]),
    "menu id": (["Unchecked runtime.lastError: Cannot create item with duplicate id a", "Unchecked lastError value: Error: ID already exists: a"], ["Error: The list has a duplicate id", "Error: A user with this ID already exists"]),
    "host permission": (['Error: Cannot access contents of url "https://a.test/".', "Error: Missing host permission for the tab"], ['Error: Cannot access contents of url "about:blank".']),
    "plain data": (["DataCloneError: Function object could not be cloned."], ["Error: The repository could not be cloned"]),
    "null": (["TypeError: Cannot set properties of null (setting 'onclick')"], ["TypeError: Cannot read properties of null (reading '1')", "TypeError: text.match(...) is null"]),
    "missing API": (["Firefox has no chrome.gcm.", "Firefox 140 has no chrome.a: it comes in Firefox 150."], ["Firefox has no chrome.tabs.qurey. Did you mean chrome.tabs.query?", "This Firefox has no sandbox key, so a sandboxed page runs under the extension's own policy."]),
}  # fmt: skip


def advice_on(case):
    realm, message = case if isinstance(case, tuple) else (None, case)
    return Note(message, realm=realm).advice


@pytest.mark.parametrize("name", ADVICE)
def test_it_is_given_for_its_own_error_and_not_for_one_that_looks_like_it(name):
    own, others = CASES[name]
    assert [advice_on(case) for case in own] == [ADVICE[name].text] * len(own)
    assert others and [case for case in others if advice_on(case) == ADVICE[name].text] == []


@pytest.mark.parametrize("message", [*INLINE, *HANDLER, *REMOTE, *WASM, *EVAL])
def test_one_block_reads_the_same_under_any_policy(message):
    assert without_policy(message) == without_policy(message.replace(POLICY, "default-src 'self'")) != message
