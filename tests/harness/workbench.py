"""An extension with something for every action to act on. Its handlers store what they were given."""

from tests.support import CASES, page, write_extension

BACKGROUND = """
const note = (values) => chrome.storage.local.set(values);
const mark = (tab, word) => chrome.scripting.executeScript({target: {tabId: tab.id}, func: (word) => void document.body.append(` ${word} `), args: [word]});
chrome.runtime.onInstalled.addListener(async ({reason}) => {
  chrome.contextMenus.create({id: "mark", title: "Mark", contexts: ["all"]});
  chrome.contextMenus.create({id: "ask", title: "Ask", contexts: ["all"]});
  chrome.alarms.create("hourly", {periodInMinutes: 60});
  const {installs = 0} = await chrome.storage.local.get("installs");
  note({installs: installs + 1, commands: (await chrome.commands.getAll()).map(({name}) => name).filter((name) => name[0] !== "_").sort()});
  chrome.storage.session.set({held: 1});
});
chrome.runtime.onStartup.addListener(async () => note({started: await chrome.storage.session.get()}));
chrome.contextMenus.onClicked.addListener(({menuItemId}, tab) => {
  if (menuItemId === "mark") mark(tab, `Chosen on ${tab.title} at ${tab.url}`);
  else chrome.permissions.request({permissions: ["history"]}).then((history) => note({history}));
});
chrome.commands.onCommand.addListener((command, tab) => { note({command}); mark(tab, command); });
chrome.alarms.onAlarm.addListener(({name}) => {
  chrome.action.setBadgeText({text: "12"});
  chrome.notifications.create(name, {type: "basic", iconUrl: "icon.png", title: "Reminder", message: "Water the plants"});
});
chrome.notifications.onClicked.addListener((id) => chrome.tabs.create({url: `list.html?${id}`}));
chrome.notifications.onClosed.addListener((closed) => note({closed}));
chrome.omnibox.onInputEntered.addListener((entered) => note({entered}));
"""

CONTENT = """
const keys = [];
addEventListener("keydown", (event) => {
  if (!event.isTrusted || ["Alt", "Shift", "Control"].includes(event.key)) return;
  keys.push(["ctrl", "alt", "shift"].filter((name) => event[`${name}Key`]).join("") + event.key + event.code);
  chrome.storage.local.set({keys: keys.join(" "), selected: String(getSelection()).trim()});
});
addEventListener("scroll", () => chrome.storage.local.set({scrolled: Math.round(scrollY)}));
const button = Object.assign(document.createElement("button"), {textContent: "In the shadow", onclick: () => chrome.storage.local.set({shadow: true})});
document.body.appendChild(document.createElement("div")).attachShadow({mode: "closed"}).append(button);
"""

OPTIONS_BODY = """<p id="out">ready</p>
<button id="mouse">Add <b>one</b></button> <button id="more">Add one more</button> <input id="field">
<label>Import <input type="file" hidden></label> <button id="save">Export</button> <button id="copy">Copy</button>
<button id="ask">Ask</button> <button id="send">Send</button> <button id="crash">Crash</button>
<button id="logs">Logs</button> <button id="offline">Offline</button> <button id="sure">Sure</button> <button id="later">Later</button>
<p id="handle">Handle</p> <p id="card" draggable="true">Card</p> <p id="bin">Bin</p>
<iframe src="framed.html"></iframe>"""

OPTIONS = """const $ = (selector) => document.querySelector(selector), say = (text) => { $("#out").textContent = text; };
$("#logs").onclick = () => { try { null.profile; } catch (error) { console.error("Handled:", error); } };
$("#offline").onclick = () => fetch("https://down.test/").catch((error) => { console.error(error); say("logged"); });
$("#crash").onclick = () => { throw new Error("on purpose"); };
for (const type of ["click", "dblclick", "contextmenu", "mouseover"]) $("#mouse").addEventListener(type, (event) => say(`${type} ${event.isTrusted}`));
$("#more").onclick = () => say("more");
$("#field").onkeyup = ({key, target}) => key === "Enter" && say(`entered ${target.value}`);
$("[type=file]").onchange = async ({target: {files: [file]}}) => say(`${file.name} ${await file.text()}`);
$("#save").onclick = () => chrome.downloads.download({url: URL.createObjectURL(new Blob(["kept"])), filename: "notes/all.txt", saveAs: true});
$("#copy").onclick = () => navigator.clipboard.writeText("copied words");
$("#ask").onclick = async () => say(`granted ${await chrome.permissions.request({permissions: ["bookmarks"], origins: ["https://more.test/*"]})} ${Boolean(chrome.bookmarks)}`);
$("#send").onclick = () => fetch("https://api.test/links", {method: "PUT", body: "Tea"}).then(async (answer) => say(`${answer.status} ${answer.headers.get("x-id")} ${await answer.text()}`), () => say("failed"));
$("#sure").onclick = () => say(`sure ${confirm("Sure?")}`);
$("#later").onclick = () => setTimeout(() => document.body.append(Object.assign(document.createElement("button"), {id: "late", textContent: "Late"})), 400);
let held = false;
$("#handle").onmousedown = (event) => { held = event.isTrusted; event.preventDefault(); };
$("#bin").onmouseup = () => held && say("moved");
$("#card").ondragstart = ({dataTransfer}) => dataTransfer.setData("text/plain", "card");
$("#bin").ondragover = (event) => event.preventDefault();
$("#bin").ondrop = (event) => { event.preventDefault(); say(`dropped ${event.dataTransfer.getData("text/plain")}`); };
"""

FIELDS_BODY = """<label><input type="checkbox" id="dark"> Dark</label><b role="switch" aria-checked="false">Sync</b>
<input id="drink" value="Tea"><select><option value="s">Small<option value="l" selected>Large</select>
<ul><li>One<li>Two<li hidden>Three</ul><button>Go</button><button>Go on</button>
<a id="pick">Pick</a><p id="picked"></p>"""

FIELDS = """setTimeout(() => { dark.checked = true; }, 100);
const read = async ({target: {files: [file]}}) => { picked.textContent = `${file.name} ${await file.text()}`; };
pick.onclick = () => Object.assign(document.createElement("input"), {type: "file", onchange: read}).click();
"""


def write_workbench(folder):
    files = {
        "options.html": page("options.js", OPTIONS_BODY),
        "options.js": OPTIONS,
        "framed.html": page("framed.js", '<button class="inner">Inside</button>'),
        "framed.js": "document.querySelector('button').onclick = ({target}) => { target.textContent += '!'; };",
        "fields.html": page("fields.js", FIELDS_BODY),
        "fields.js": FIELDS,
        "list.html": "<!doctype html><title>List</title><h1>All reminders</h1>",
        "icon.png": (CASES / "notification-buttons" / "icon.png").read_bytes(),
        "backup.txt": "restored words",
    }
    return write_extension(
        folder,
        BACKGROUND,
        CONTENT,
        files=files,
        permissions=["storage", "activeTab", "scripting", "contextMenus", "alarms", "notifications", "downloads"],
        optional_permissions=["bookmarks", "history"],
        optional_host_permissions=["https://more.test/*"],
        commands={
            "bare": {"description": "a"},
            "keyed": {"description": "b", "suggested_key": {"default": "Alt+Shift+Y"}},
        },
        omnibox={"keyword": "note"},
        options_page="options.html",
        action={},
    )
