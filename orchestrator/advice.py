"""What to do about each known kind of error. It is chosen by the browser's words, and no verdict rests on it."""

import re
from functools import lru_cache

_BY_WORDS = {
    r"Permission denied to access (property|object)|Not allowed to define cross-origin|over Xrays|from Xray wrapper": (
        "Firefox keeps a content script's objects apart from the page's. Give the page cloneInto(value, window) or a "
        "JSON string, and copy what comes from it with structuredClone."
    ),
    r"userAgentData": "Fall back on navigator.userAgent, or ask runtime.getPlatformInfo().",
    r"(chrome|browser)\.system\b": (
        "Use runtime.getPlatformInfo(), navigator.hardwareConcurrency or screen, or leave that out in Firefox."
    ),
    r"[Ii]nvalid (date|time value)": "Write dates as 2024-03-01 or 2024-03-01T09:00. Browsers differ on other forms.",
    r"call to (Function|eval)\(\) blocked|(?<!wasm-)unsafe-eval|JavaScript eval|Evaluating a string": (
        "Extensions may not run text as code. Write globalThis for Function('return this')(), and have your bundler "
        "leave out eval."
    ),
    r"inline (script|event handler)|an event handler \(script-src": (
        "Move the code into a .js file, and use addEventListener in place of attributes such as onclick."
    ),
    r"not compatible with application version": (
        "Bring strict_min_version and strict_max_version around this Firefox, or choose one with --firefox-version."
    ),
    r"service_worker is currently disabled|importScripts is not defined": (
        "Firefox runs a background as a page: list its files in background.scripts, or give --adapt."
    ),
    r"unsupported manifest version": "Move to manifest_version 3, or judge Firefox alone with --engine firefox.",
    r"Invalid value for 'commands": "Give Ctrl or Alt but not both, perhaps Shift, and one key.",
    r"Receiving end does not exist": "Nothing was listening. Send once that page or script has loaded, or catch this.",
    r"message (port|channel) closed|Promised response from onMessage listener went out of scope": (
        "Return true from a message listener only where it goes on to call sendResponse."
    ),
    r"Extension context invalidated": (
        "An update leaves old content scripts running. Check chrome.runtime?.id first, or inject the new ones."
    ),
    r"from a user input handler|during a user gesture|in response to a user gesture": (
        "Make this call first in the handler, before any await."
    ),
    r"has already been declared|redeclaration of (let|const|class)": (
        "A script that is injected twice runs in the same scope. Wrap it in a block, or inject it only once."
    ),
    r"No tab with id|Invalid tab ID": "A tab can close at any moment: catch this where you use a kept id.",
    r"Trusted(HTML|Script)|Sink type mismatch": "This site forbids markup from strings: build it with createElement.",
    r"\b(window|document|localStorage|DOMParser|XMLHttpRequest) is not defined|reading 'writeText'": (
        "A service worker has no page. Use chrome.storage and fetch there, and an offscreen document for the rest."
    ),
    r"duplicate id|ID already exists": "Create menu items in runtime.onInstalled, or after contextMenus.removeAll().",
    r"Cannot access contents of|Missing host permission": (
        "Add the site to host_permissions, or use activeTab in answer to a user's action."
    ),
    r"could not be cloned|non-structured-clonable": "Send and store plain data: no functions, elements or proxies.",
    r"Cannot (read|set) properties of null|(querySelector|getElementById)\(\.\.\.\) is null": (
        "If an element was sought, check the selector, and that the script runs after the element exists."
    ),
    r"Firefox (has|gives an extension) no|Chromium has no": (
        "Check that it exists before you use it, and leave that feature out where it does not."
    ),
}


@lru_cache(maxsize=256)
def advice_for(said: str) -> str | None:
    return next((advice for words, advice in _BY_WORDS.items() if re.search(words, said[:2000])), None)
