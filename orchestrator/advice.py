"""What to do about each known kind of error. It is chosen by the browser's words, and no verdict rests on it."""

import re
from dataclasses import dataclass
from functools import lru_cache

from engines.events import BACKGROUND, GUEST
from orchestrator.policy_messages import without_policy


@dataclass(frozen=True)
class Advice:
    """`words` is a pattern. With a `realm`, the same words have another cause elsewhere."""

    words: str
    text: str
    realm: str | None = None


# The first that fits is given.
ADVICE = {
    "page's objects": Advice(
        r"Permission denied to access (object|property (?!\S+ on cross-origin))|Not allowed to define cross-origin"
        r"|over Xrays|from Xray wrapper",
        "Firefox keeps a content script's objects apart from the page's. Give the page cloneInto(value, window) or a "
        "JSON string, and copy what comes from it with structuredClone.",
    ),
    "userAgentData": Advice(
        r"userAgentData is undefined|no navigator\.userAgentData",
        "Fall back on navigator.userAgent, or ask runtime.getPlatformInfo().",
    ),
    "system": Advice(
        r"Firefox has no chrome\.system\b",
        "Use runtime.getPlatformInfo(), navigator.hardwareConcurrency or screen, or leave that out in Firefox.",
    ),
    "date": Advice(
        r"Invalid time value|RangeError: invalid date",
        "Write dates as 2024-03-01 or 2024-03-01T09:00. Browsers differ on other forms.",
    ),
    "eval": Advice(
        r"call to (Function|eval)\(\) blocked|blocked a JavaScript eval"
        r"|(Evaluating|to evaluate) a string as JavaScript",
        "Extensions may not run text as code. Write globalThis for Function('return this')(), give setTimeout a "
        "function, and have your bundler leave out eval.",
    ),
    "WebAssembly": Advice(
        r"WebAssembly module violates|WebAssembly\.\w+\(\) blocked by CSP|blocked WebAssembly",
        "Add 'wasm-unsafe-eval' to script-src, in the manifest's content_security_policy.",
    ),
    "remote script": Advice(
        r"(Loading|Refused to load) the script 'https?:|blocked a script \(script-src\S*\) at https?:"
        r"|importScripts cannot load https?:|The script at 'https?:",
        "Extensions may not load code from a server. Put a copy of that file in the extension, and load that.",
    ),
    "inline script": Advice(
        r"(Executing|to execute) inline script|blocked an inline script",
        "Move the code into a .js file, and load that with <script src>.",
    ),
    "inline handler": Advice(
        r"(Executing|to execute) inline event handler|blocked an event handler",
        "Move the code into a .js file, and use addEventListener in place of attributes such as onclick.",
    ),
    "Firefox version": Advice(
        r"not compatible with application version",
        "Bring strict_min_version and strict_max_version around this Firefox, or choose one with --firefox-version.",
    ),
    "service worker": Advice(
        r"service_worker is currently disabled",
        "Firefox runs a background as a page: list its files in background.scripts, or give --adapt.",
    ),
    "importScripts": Advice(
        r"importScripts is not defined",
        "Firefox runs a background as a page: list its files in background.scripts, or give --adapt.",
        BACKGROUND,
    ),
    "manifest version": Advice(
        r"unsupported manifest version", "Move to manifest_version 3, or judge Firefox alone with --engine firefox."
    ),
    "shortcut": Advice(
        r"Invalid value for 'commands\[\d+\]\.(default|linux|mac|windows|chromeos)'",
        "Give Ctrl or Alt but not both, perhaps Shift, and one key.",
    ),
    "no listener": Advice(
        r"Receiving end does not exist",
        "Nothing was listening. Send once that page or script has loaded, or catch this.",
    ),
    "promised reply": Advice(
        r"by returning true, but the message channel closed"
        r"|Promised response from onMessage listener went out of scope",
        "Return true from a message listener only where it goes on to call sendResponse.",
    ),
    "no reply": Advice(
        r"message port closed before a response",
        "No listener replied. Call sendResponse, and return true if that comes later; or send with no callback.",
    ),
    "old content script": Advice(
        r"Extension context invalidated",
        "An update leaves old content scripts running. Check chrome.runtime?.id first, or inject the new ones.",
    ),
    "gesture": Advice(
        r"from a user input handler|during a user gesture|in response to a user gesture",
        "Make this call first in the handler, before any await.",
    ),
    "injected twice": Advice(
        r"Identifier '.+' has already been declared|redeclaration of (let|const|class)",
        "A script that is injected twice runs in the same scope. Wrap it in a block, or inject it only once.",
        GUEST,
    ),
    "closed tab": Advice(
        r"No tab with id: \d|Invalid tab ID: \d", "A tab can close at any moment: catch this where you use a kept id."
    ),
    "Trusted Types": Advice(
        r"requires 'TrustedHTML'|Sink type mismatch",
        "This site forbids markup from strings: build it with createElement.",
    ),
    "no page": Advice(
        r"\b(window|document|localStorage|DOMParser|XMLHttpRequest) is not defined|reading 'writeText'",
        "A service worker has no page. Use chrome.storage and fetch there, and an offscreen document for the rest.",
        BACKGROUND,
    ),
    "menu id": Advice(
        r"Cannot create item with duplicate id|: ID already exists: |menu id .* already exists",
        "Create menu items in runtime.onInstalled, or after contextMenus.removeAll().",
    ),
    "host permission": Advice(
        r'Cannot access contents of (the page|url "https?:)|Missing host permission',
        "Add the site to host_permissions, or use activeTab in answer to a user's action.",
    ),
    "plain data": Advice(
        r"DataCloneError|(Failed to execute .*|object) could not be cloned|non-structured-clonable",
        "Send and store plain data: no functions, elements or proxies.",
    ),
    "null": Advice(
        r"Cannot (read|set) properties of null(?! \(reading '(\d+|length|groups)')"
        r"|(querySelector|getElementById)\(\.\.\.\) is null",
        "If an element was sought, check the selector, and that the script runs after the element exists.",
    ),
    "missing API": Advice(
        r"(Firefox|Chromium)( [\d.]+)? has no chrome\.(?![^ ]* Did you mean)|Firefox gives an extension no",
        "Check that it exists before you use it, and leave that feature out where it does not.",
    ),
}


@lru_cache(maxsize=256)
def advice_for(said: str, realm: str | None = None) -> str | None:
    words = without_policy(said[:2000])
    fitting = (one for one in ADVICE.values() if one.realm in (None, realm) and re.search(one.words, words))
    return next((one.text for one in fitting), None)
