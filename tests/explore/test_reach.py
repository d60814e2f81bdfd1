"""Every kind of control and event is used, in both browsers. Each handler logs its name as an error, which is listed."""

import pytest

from tests.explore.errors_only import ERRORS_ONLY
from tests.servers import own_server
from tests.support import CASES, ENGINES, page, run, write_extension

pytestmark = pytest.mark.browser

SAY = "const say = (name) => console.error(`reached ${name};`), $ = (selector) => document.querySelector(selector);\n"
CONTROLS = """<form><input id="mail" name="matches" type="email" required><input id="age" type="number" min="18" required><button>Send</button></form>
<select><option>a</option><option>b</option><option>c</option></select> <input id="box" type="checkbox">
<span id="plain">Plain</span> <span id="twice">Double</span> <span id="over">Hover</span> <button id="sure">Sure</button>
<details><summary>More</summary><button id="hidden">Hidden</button></details> <div id="closed"></div>
<a id="row"><h3>Title</h3><p>Line</p></a> <button id="where">Where</button>
<button id="ask">Ask</button> <button id="slow">Slow</button> <a href="mailto:reader@example.com">Write</a>"""
OPTIONS = """$("form").onsubmit = (event) => { event.preventDefault(); say("form"); };
$("#mail").oninvalid = () => say("empty form");
$("select").onchange = ({target}) => say(`choice ${target.value}`);
$("#box").onchange = ({target}) => say(`box ${target.checked}`);
$("#plain").addEventListener("click", () => say("plain element"));
$("#row").onclick = () => say("link around blocks");
$("#where").onclick = () => navigator.geolocation.getCurrentPosition(({coords}) => say(`position ${Math.floor(coords.latitude)}`));
$("#twice").ondblclick = () => say("double click");
$("#over").onmouseenter = () => say("hover");
$("#sure").onclick = () => say(`dialog ${confirm("Sure?")}`);
$("#hidden").onclick = () => say("revealed");
$("#ask").onclick = async () => say(`prompt ${await chrome.permissions.request({permissions: ["topSites"]})}`);
$("#slow").onclick = () => setTimeout(() => say("timer"), 300);
$("#closed").attachShadow({mode: "closed"}).append(Object.assign(document.createElement("button"), {textContent: "Shut in", onclick: () => say("closed root")}));
addEventListener("keydown", (event) => { if (event.altKey && event.key === "m") say("key"); });
"""
CONTENT = """document.body.append(Object.assign(document.createElement("button"), {textContent: "Added"}));
document.addEventListener("click", ({target}) => target.textContent === "Added" && say("added control"));
document.addEventListener("mouseup", () => String(getSelection()).trim() && say("selection"));
if (document.querySelector("video")) say("fixture");
"""
EVENTS = """chrome.runtime.onInstalled.addListener(() => {
  for (const id of ["selection", "image", "link", "editable"]) chrome.contextMenus.create({id, title: id, contexts: [id]});
  chrome.alarms.create("daily", {periodInMinutes: 1440});
});
const PART = {selection: "selectionText", image: "srcUrl", link: "linkUrl", editable: "editable"};
chrome.contextMenus.onClicked.addListener((info) => info[PART[info.menuItemId]] && say(`menu ${info.menuItemId}`));
let presses = 0;
chrome.action.onClicked.addListener((tab) => { say(`button ${++presses}`); if (tab.url.startsWith("https://docs.test/guide")) say("named site"); });
chrome.commands.onCommand.addListener(() => chrome.tabs.create({url: "opened.html?from=command"}));
chrome.alarms.onAlarm.addListener(() => chrome.notifications.create("n", {type: "basic", iconUrl: "icon.png", title: "t", message: "m"}));
for (const path of PATHS) { const [api, event] = path.split("."); chrome[api][event].addListener(() => say(path)); }
"""
HEARD = [
    "notifications.onClicked",
    "omnibox.onInputEntered",
    "runtime.onStartup",
    "tabs.onActivated",
    "tabs.onRemoved",
    "windows.onCreated",
    "windows.onRemoved",
    "bookmarks.onCreated",
    "bookmarks.onChanged",
    "bookmarks.onMoved",
    "bookmarks.onRemoved",
    "history.onVisited",
    "history.onVisitRemoved",
    "cookies.onChanged",
    "downloads.onCreated",
    "downloads.onErased",
]
REACHED = {
    "controls": [
        *("form", "empty form", "choice b", "choice c", "box true", "box false", "plain element", "double click"),
        *("hover", "dialog true", "dialog false", "revealed", "prompt true", "prompt false", "timer", "closed root"),
        *("key", "added control", "selection", "fixture", "unlinked page", "link around blocks", "position 51"),
    ],
    "events": [
        *(
            "menu selection",
            "menu image",
            "menu link",
            "menu editable",
            "button 2",
            "named site",
            "opened ?from=command",
        ),
        *HEARD,
    ],
}


@pytest.fixture(scope="module")
def explored(tmp_path_factory):
    top = tmp_path_factory.mktemp("reach")
    files = {
        "options.html": page("options.js", CONTROLS),
        "options.js": SAY + OPTIONS,
        "extra.html": page("extra.js", "<button>Go</button>"),
        "extra.js": SAY + "$('button').onclick = () => say('unlinked page');",
    }
    write_extension(
        top / "controls",
        None,
        SAY + CONTENT,
        None,
        files,
        options_page="options.html",
        optional_permissions=["topSites"],
    )
    files = {
        "icon.png": (CASES / "notification-buttons" / "icon.png").read_bytes(),
        "opened.html": page("opened.js", "<button>Go</button>"),
        "opened.js": SAY + "$('button').onclick = () => say(`opened ${location.search}`);",
    }
    write_extension(
        top / "events",
        SAY + f"const PATHS = {HEARD};\n" + EVENTS,
        files=files,
        permissions=[
            "activeTab",
            "alarms",
            "bookmarks",
            "contextMenus",
            "cookies",
            "downloads",
            "history",
            "notifications",
        ],
        host_permissions=["https://example.com/*"],
        action={},
        omnibox={"keyword": "go"},
        commands={"open": {"description": "Open"}},
    )
    ran = run("verify", *REACHED, "--explore", "--budget", "600", "--json", cwd=top, **ERRORS_ONLY)
    return {row["path"]: row["engines"] for row in ran.json["extensions"]}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", REACHED)
def test_each_handler_is_reached(explored, name, engine):
    result = explored[name][engine]
    said = " ".join(warning["message"] for warning in result["warnings"])
    assert [one for one in REACHED[name] if f"reached {one};" not in said] == []
    assert (result["verdict"], result["explored"]["complete"]) == ("PASS", True), result["errors"]


def test_a_popup_that_the_extension_has_opened_is_the_one_to_use(tmp_path):
    opens = "chrome.commands.onCommand.addListener(() => chrome.action.openPopup());"
    folder = write_extension(tmp_path / "opens", opens, popup="", commands={"open": {"description": "Open"}})
    (tmp_path / "steps.txt").write_text("preview-command open\npreview-open popup\nexpect-text #out ready\n")
    ran = run("verify", folder, "--scenario", tmp_path / "steps.txt")
    assert ran.code == 0, ran.out


def test_a_server_of_the_users_that_a_content_script_matches_gets_no_request(tmp_path):
    with own_server() as app:
        scripts = [{"matches": [site], "js": ["content.js"]} for site in ("https://example.com/*", f"{app.url}/*")]
        files = {"content.js": "if (location.port) document.onclick = () => console.error('reached the app;');"}
        folder = write_extension(tmp_path / "local", files=files, content_scripts=scripts)
        ran = run("verify", folder, "--explore", "--engine", "chromium", "--json", **ERRORS_ONLY)
    assert ("reached the app;" in ran.out, app.seen) == (True, [])


def test_a_key_that_takes_the_tab_back_to_a_page_of_the_browsers_ends_no_run(tmp_path):
    content = "addEventListener('keydown', (event) => { if (event.key === 'h') history.go(1 - history.length); });"
    folder = write_extension(tmp_path / "back", content=content)
    result = run("verify", folder, "--explore", "--engine", "firefox", "--json", **ERRORS_ONLY).engines["firefox"]
    assert (result["verdict"], result["explored"]["complete"]) == ("PASS", True), result


def test_a_background_that_a_content_script_wakes_again_at_once_can_be_stopped(tmp_path):
    content = "(function connect() { chrome.runtime.connect().onDisconnect.addListener(connect); })();"
    folder = write_extension(tmp_path / "awake", "chrome.runtime.onConnect.addListener(() => {});", content)
    ran = run("verify", folder, "--engine", "chromium", *["--step=preview-suspend"] * 3)
    assert ran.code == 0, ran.out
