"""One extension with every realm and surface, for the tests that drive a live browser."""

from tests.support import page, write_extension

BACKGROUND = """console.log("first line", {a: 1, b: "x"}, [1, 2]);
let woken = Date.now() + Math.random();
const note = (key, value) => chrome.storage.local.set({[key]: value});
chrome.runtime.onInstalled.addListener(() => {
  chrome.contextMenus.removeAll(() => {
    chrome.contextMenus.create({id: "plain", title: "Plain", contexts: ["page"]});
    chrome.contextMenus.create({id: "quote", title: "Quote", contexts: ["selection"]});
  });
});
chrome.contextMenus.onClicked.addListener((info, tab) => note("menu", [info.menuItemId, info.selectionText ?? null, tab.url ?? null]));
chrome.commands.onCommand.addListener((name) => note("command", name));
chrome.action.onClicked.addListener((tab) => note("action", tab.url));
chrome.runtime.onMessage.addListener((message, sender, reply) => reply("pong"));
"""

CONTENT = """const secretOfGuest = 42;
console.info("guest here");
const host = document.body.appendChild(document.createElement("div"));
host.id = "guest";
host.attachShadow({mode: "open"}).innerHTML = "<button id='inner'>Shadow button</button>";
host.shadowRoot.querySelector("button").onclick = (event) => { event.target.textContent = `Shadow ${event.isTrusted}`; };
if (location.pathname === "/frames" && location.search === "?more") {
  const closed = document.createElement("div");
  closed.attachShadow({mode: "closed"}).innerHTML = "<h2>Closed</h2>";
  document.body.prepend(closed, Object.assign(document.createElement("iframe"), {src: chrome.runtime.getURL("options.html")}));
}
"""

POPUP_BODY = """<h1>Sampler</h1>
<p id="out">ready</p>
<button id="trusted">Trusted</button> <button id="close">Close</button> <button id="ask">Ask</button>
<button id="spin">Spin</button> <button id="off" disabled>Off</button> <button id="unseen" hidden>Unseen</button>
<p><label>Name <input id="name" value="old"></label> <label>Secret <input id="secret" type="password"></label></p>
<label>Fruit <select id="fruit"><option>Apple</option><option value="p">Pear</option></select></label>
<div id="editor" contenteditable aria-label="Editor">draft</div>
<div style="position: relative"><button id="covered">Covered</button><div id="lid" style="position: absolute; inset: 0"></div></div>"""

POPUP = """const out = document.querySelector("#out");
const on = (id, type, listener) => document.getElementById(id).addEventListener(type, listener);
console.warn("popup here");
on("trusted", "click", (event) => { out.textContent = `trusted ${event.isTrusted}`; });
on("close", "click", () => window.close());
on("ask", "click", () => { out.textContent = `answer ${confirm("Sure?")}`; });
on("spin", "click", () => { for (;;); });
on("fruit", "change", (event) => { out.textContent = `fruit ${event.target.value}`; });
on("secret", "input", (event) => { event.target.setAttribute("value", event.target.value); out.textContent = event.target.value; });

// As React does: a value set by script is remembered, and an event that brings no other value is ignored.
const field = document.querySelector("#name");
const native = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value");
let tracked = field.value;
Object.defineProperty(field, "value", {get: native.get, set(value) { tracked = value; native.set.call(this, value); }});
on("name", "input", (event) => { if (field.value !== tracked) out.textContent = `name ${(tracked = field.value)} ${event.isTrusted}`; });
"""

PAGE = (
    """document.querySelector("button").onclick = () => { document.querySelector("#out").textContent = "pressed"; };"""
)


def write_sampler(folder):
    pages = {
        f"{name}.html": page("page.js", f'<p id="out">{name} page</p><button>Press</button><input aria-label="Field">')
        for name in ("options", "side-panel", "newtab", "panel")
    }
    return write_extension(
        folder,
        BACKGROUND,
        CONTENT,
        POPUP,
        files={
            **pages,
            "page.js": PAGE,
            "popup.html": page("popup.js", POPUP_BODY),
            "devtools.html": page("devtools.js", ""),
            "devtools.js": 'chrome.devtools.panels.create("Sampler", "", "panel.html");',
        },
        permissions=["storage", "activeTab", "scripting", "contextMenus", "sidePanel"],
        options_ui={"page": "options.html"},
        side_panel={"default_path": "side-panel.html"},
        chrome_url_overrides={"newtab": "newtab.html"},
        web_accessible_resources=[{"resources": ["options.html"], "matches": ["<all_urls>"]}],
        devtools_page="devtools.html",
        commands={
            "keyed": {"description": "Keyed", "suggested_key": {"default": "Ctrl+Shift+Y"}},
            "keyless": {"description": "Keyless"},
        },
    )
