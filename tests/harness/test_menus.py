"""Chromium's simulated menu, held against Firefox's real one; and the rules by which an item is offered."""

import asyncio

import pytest

from engines.chromium import menu_items
from engines.menus import MenuItem, MenuSpot
from orchestrator.browsers import BROWSERS
from orchestrator.build.builder import Builder
from orchestrator.errors import Refusal
from orchestrator.harness.menu_rules import Menu, Way
from orchestrator.harness.network.rules import Network
from orchestrator.harness.network.site import HOME
from orchestrator.harness.process import Surroundings
from orchestrator.harness.reuse import ReusedBrowser
from orchestrator.verify.explore.event_moves import menu_moves
from tests.harness.user import User
from tests.support import CASES, environment, write_extension

BACKGROUND = """
const ITEMS = {
  page: {contexts: ["page"]},
  selection: {contexts: ["selection"]},
  link: {contexts: ["link"]},
  editable: {contexts: ["editable"]},
  frame: {contexts: ["frame"]},
  action: {contexts: ["action"]},
  tab: {contexts: ["tab"]},
  all: {contexts: ["all"]},
  watch: {contexts: ["link"], targetUrlPatterns: ["*://video.test/watch?v=*"]},
  png: {contexts: ["image"], targetUrlPatterns: ["*://*/*.png"]},
  film: {contexts: ["video"]},
  sound: {contexts: ["audio"]},
  elsewhere: {contexts: ["page"], documentUrlPatterns: ["https://other.test/*"]},
  weather: {contexts: ["frame"], documentUrlPatterns: ["*://*/parts/weather.html"]},
  off: {contexts: ["all"], enabled: false},
  hidden: {contexts: ["all"], visible: false},
  "under-off": {contexts: ["all"], parentId: "off"},
  links: {contexts: ["link"]},
  "under-links": {contexts: ["all"], parentId: "links"},
  box: {contexts: ["page"], type: "checkbox"},
  one: {contexts: ["page"], type: "radio", checked: true},
  two: {contexts: ["page"], type: "radio"},
  gone: {contexts: ["page"]},
  "under-gone": {contexts: ["page"], parentId: "gone"},
};
chrome.runtime.onInstalled.addListener(() => {
  for (const [id, given] of Object.entries(ITEMS)) chrome.contextMenus.create({id, title: id, ...given});
  chrome.contextMenus.create({id: "page", title: "twice", contexts: ["link"]}, () => chrome.runtime.lastError);
  chrome.contextMenus.remove("gone");
});
chrome.contextMenus.onClicked.addListener(async (info, tab) => {
  const asked = info.frameId === undefined ? null : await chrome.tabs.sendMessage(tab.id, 0, {frameId: info.frameId});
  chrome.storage.local.set({chosen: {...info, tab: tab.url, asked}});
});
chrome.runtime.onConnect.addListener(() => chrome.storage.local.set({connected: true}));
chrome.notifications.onClicked.addListener(async () => {
  const gesture = chrome.permissions.request({permissions: ["idle"]}).catch(() => false);
  const [tab] = await chrome.tabs.query({active: true, lastFocusedWindow: true});
  const ran = await chrome.scripting.executeScript({target: {tabId: tab.id}, func: () => 1}).catch(() => null);
  chrome.storage.local.set({clicked: {activeTab: Boolean(ran), gesture: await gesture}});
});
"""
CONTENT = """
let clicked;
addEventListener("contextmenu", (event) => {
  clicked = event.target;
  if (clicked.localName === "h2") event.preventDefault();
});
chrome.runtime.onMessage.addListener((_, __, reply) => reply([document.title, clicked.closest("a, input, img, video, audio")?.localName ?? ""]));
"""
# Firefox's `info` has these too. Chromium's has `frameUrl` outside frames too, and no `pageUrl` on the toolbar.
ONLY_IN_FIREFOX = ("viewType", "modifiers", "button", "linkText")

# Each line, with part of the `info` that it gives, or words of its refusal.
CHOICES = [
    ("page", {"pageUrl": HOME, "frameId": 0, "editable": False, "asked": ["Example Domain", ""]}),
    ("page --on h1", {"menuItemId": "page"}),
    ("page --on a", "only for the contexts page"),
    ("page --on h2", "cancelled the right-click"),
    ("selection --on h1", {"selectionText": "Example Domain"}),
    ("selection --on body", "only for the contexts selection"),
    ("selection", {"selectionText": "Some words to right-click"}),
    ("link --on a", {"linkUrl": HOME, "asked": ["Example Domain", "a"]}),
    ("editable --on input", {"editable": True}),
    ("frame --on h1", "only for the contexts frame"),
    ("frame", {"frameUrl": HOME, "frameId": "a frame's"}),
    (f"weather --context frame --url {HOME}parts/weather.html", {"pageUrl": HOME, "asked": ["Weather", ""]}),
    ("weather --context frame", "only for pages that match"),
    ("watch --on a", "only for links and media that match"),
    ("watch", {"linkUrl": "https://video.test/watch?v=12345678901"}),
    ("png --context image --url https://example.com/a.gif", "only for links and media that match"),
    ("png --context image --url https://cdn.test/a.png", {"mediaType": "image", "srcUrl": "https://cdn.test/a.png"}),
    ("film", {"mediaType": "video", "srcUrl": f"{HOME}parts/harbour.webm"}),
    ("sound", {"mediaType": "audio"}),
    ("elsewhere", "only for pages that match https://other.test/*"),
    ("off", "it only opens a submenu"),
    ("under-off", "its parent off is disabled"),
    ("hidden", "it is hidden"),
    ("under-links --on h1", "its parent links is only for the contexts link"),
    ("under-links", {"parentMenuItemId": "links"}),
    ("box", {"wasChecked": False, "checked": True}),
    ("box", {"wasChecked": True, "checked": False}),
    ("two", {"wasChecked": False, "checked": True}),
    ("one", {"wasChecked": False, "checked": True}),
    ("under-gone", "made no menu item"),
    ("action", {"tab": HOME, "asked": None}),
    ("tab", {"tab": HOME, "pageUrl": HOME}),
    ("all --context action", {"menuItemId": "all"}),
    ("all --context tab", "only for the contexts all"),
]


@pytest.fixture(scope="module")
def users(tmp_path_factory):
    folder = write_extension(
        tmp_path_factory.mktemp("menus") / "menus",
        BACKGROUND,
        CONTENT,
        files={"icon.png": (CASES / "notification-buttons" / "icon.png").read_bytes()},
        script={"all_frames": True},
        permissions=["storage", "contextMenus", "activeTab", "scripting", "notifications"],
        optional_permissions=["idle"],
        action={},
    )
    browsers = {browser.family: ReusedBrowser(browser) for browser in BROWSERS}
    with asyncio.Runner() as runner:
        try:
            found = {}
            for family, reused in browsers.items():
                build, surroundings = (
                    Builder(folder, {}).build(family, True),
                    Surroundings(folder, environment(), Network()),
                )
                found[family] = user = User(runner.run, runner.run(reused.install(build, surroundings)))
                user.wait(user.harness.background())
                user.do("preview-navigate generic")
            yield found
        finally:
            for reused in browsers.values():
                runner.run(reused.process.close())


def stored(user, key):
    return user.wait(user.harness.engine.storage())["local"].get(key)


def outcome(user, words):
    try:
        user.do(f"preview-menu {words}")
    except Refusal as refusal:
        return refusal.sentence.replace(user.harness.browser.title, "The browser")
    user.do(f"expect-storage local chosen.menuItemId {words.split()[0]}")
    info = stored(user, "chosen")
    return info | {"frameId": "a frame's"} if info.get("frameId") else info


@pytest.mark.browser
@pytest.mark.parametrize(("words", "expected"), CHOICES, ids=[words for words, _ in CHOICES])
def test_the_simulated_menu_offers_and_tells_what_the_real_one_does(users, words, expected):
    simulated, real = (outcome(users[family], words) for family in ("chromium", "firefox"))
    if isinstance(expected, str):
        assert expected in real
    else:
        assert isinstance(real, dict), real
        real = {name: value for name, value in real.items() if name not in ONLY_IN_FIREFOX and value is not None}
        assert {name: real.get(name) for name in expected} == expected
        # Firefox names its own hidden root as the parent of an item at the top.
        if isinstance(real["parentMenuItemId"], int):
            del real["parentMenuItemId"]
        if real.get("frameId") == 0:
            real["frameUrl"] = real["pageUrl"]
        if "action" in words:
            del real["pageUrl"]
        simulated = {name: value for name, value in simulated.items() if value is not None}
    assert simulated == real
    assert [user.errors() for user in users.values()] == [(), ()]


@pytest.mark.browser
def test_a_click_on_a_notification_brings_no_active_tab(users):
    options = '{type: "basic", iconUrl: "icon.png", title: "a", message: "b"}'
    for user in users.values():
        user.do("preview-tab new https://other.test/")
        user.wait(user.harness.engine.evaluate("background", f"chrome.notifications.create({options})"))
        user.do("preview-notification click")
        user.do("expect-storage local clicked.activeTab false")
        assert stored(user, "connected") is None
    # Chromium sends the event with a user gesture, and Firefox without.
    assert [stored(users[family], "clicked")["gesture"] for family in ("chromium", "firefox")] == [True, False]


@pytest.mark.browser
def test_a_persistent_background_gets_the_items_of_firefoxs_own_window(users, tmp_path):
    background = """
    const onclick = (info, tab) => browser.storage.local.set({[info.menuItemId]: [Boolean(info.bookmarkId), tab?.url ?? null]});
    for (const id of ["browser_action", "tab", "tools_menu", "bookmark"]) browser.menus.create({id, title: id, contexts: [id], onclick});
    browser.menus.create({id: "shy", title: "shy", visible: false, onclick});
    browser.menus.onShown.addListener(async () => { await browser.menus.update("shy", {visible: true}); browser.menus.refresh(); });
    """
    folder = write_extension(
        tmp_path / "persistent",
        files={"b.js": background},
        manifest={"manifest_version": 2, "background": {"scripts": ["b.js"]}, "browser_action": {}},
        permissions=["storage", "menus", "bookmarks", "activeTab"],
    )
    user = users["firefox"]
    user.wait(user.harness.engine.reset())
    user.wait(user.harness.load(Builder(folder, {}).build("firefox", True)))
    user.wait(user.harness.background())
    user.do("preview-navigate generic")
    for item in ("shy", "browser_action", "tab", "tools_menu", "bookmark"):
        assert user.do(f"preview-menu {item}").facts == {"simulated": False}
        assert stored(user, item) == ([True, None] if item == "bookmark" else [False, HOME])


@pytest.mark.parametrize(
    ("item", "spot", "offered_in"),
    [
        (MenuItem("a"), MenuSpot(HOME, frame_url=HOME), ["chromium"]),
        (MenuItem("a", ("all",), targets=("*://a.test/*",)), MenuSpot(HOME), ["chromium"]),
        (MenuItem("a", ("action",), pages=("*://a.test/*",)), MenuSpot(HOME, "action"), ["chromium"]),
        (MenuItem("a", ("browser_action",)), MenuSpot(HOME, "action"), ["firefox"]),
        (MenuItem("a", ("tools_menu",)), MenuSpot(HOME, "tools_menu"), ["firefox"]),
        (
            MenuItem("a", ("link",), targets=("magnet:*",)),
            MenuSpot(HOME, link_url="magnet:?a"),
            ["chromium", "firefox"],
        ),
        (MenuItem("a", ("link",), targets=("magnet:*",)), MenuSpot(HOME, link_url=HOME), []),
    ],
)
def test_where_the_browsers_rules_differ(item, spot, offered_in):
    families = ("chromium", "firefox")
    assert [one for one in families if not Menu([item], one).why_not_offered(item, spot)] == offered_in


def test_chromiums_button_has_room_for_six_items():
    menu = Menu([MenuItem(str(number), ("action",)) for number in range(7)], "chromium")
    assert menu.out_of_reach == {"6": "the toolbar button's menu shows only the first 6 items"}


@pytest.mark.parametrize(
    ("pattern", "url"),
    [
        ("*://*.a.test/issues/*", "https://www.a.test/issues/12345678901"),
        ("*://*/*.pdf*", "https://example.com/12345678901.pdf"),
        ("http://localhost:*/a", "http://localhost/a"),
        ("mailto:*", "mailto:12345678901"),
        ("<all_urls>", None),
    ],
)
def test_a_link_is_made_to_match(pattern, url):
    item = MenuItem("a", ("link",), targets=(pattern,))
    assert Menu([item], "chromium").ways_to(item, HOME) == [Way("link", url)]


def test_exploring_goes_where_an_item_and_its_parent_are_offered_or_says_why_not():
    menu = Menu(
        [
            MenuItem("site", ("all",), pages=("https://a.test/*",)),
            MenuItem("picture", ("image", "frame"), parent="site"),
            MenuItem("own", pages=("moz-extension://self/*",)),
            MenuItem("off", enabled=False),
            MenuItem("side", ("all",), views=("sidebar",)),
        ],
        "firefox",
    )
    assert [move.name for move in menu_moves(menu) if "suspend" not in move.name] == [
        "preview-navigate https://a.test/; preview-menu picture --context image",
        "preview-navigate https://a.test/; preview-menu picture --context frame",
    ]
    assert menu.out_of_reach == {
        "own": "it is only for pages that match moz-extension://self/*",
        "off": "it is disabled",
        "side": "it is only for the views sidebar",
    }


def test_chromiums_list_follows_the_extensions_calls():
    items = {}
    for row in [
        {"menu": "create", "id": "old", "call": 1, "properties": {}},
        {"menu": "removeAll"},
        {"menu": "create", "id": "a", "call": 2, "properties": {"contexts": ["link"]}},
        {"menu": "refused", "id": "a", "call": 2},
        {"menu": "create", "id": "a", "call": 3, "properties": {}},
        {"menu": "create", "id": "b", "call": 4, "properties": {"parentId": "a"}},
        {"menu": "update", "id": "a", "properties": {"parentId": "b"}},
        {"menu": "update", "id": "b", "properties": {"enabled": False}},
        {"menu": "update", "id": "absent", "properties": {}},
    ]:
        menu_items.note_menu_call(items, row)
    assert menu_items.listed(items) == [MenuItem("a"), MenuItem("b", parent="a", enabled=False)]
