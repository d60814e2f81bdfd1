"""The moves that cause the browser's events, chosen by what the extension listens for."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from engines.controls import BrowserData, Notification
from engines.menus import MenuItem
from manifest_adapters.records import Manifest
from manifest_adapters.shapes import as_object
from manifest_adapters.surfaces import permissions
from orchestrator.harness.actions.interacting import Click
from orchestrator.harness.actions.lifecycle import Restart, Suspend
from orchestrator.harness.actions.showing import Navigate, UseTabs
from orchestrator.harness.actions.triggers import (
    ChangeData,
    ChooseMenuItem,
    EnterInAddressBar,
    FireAlarm,
    FireCommand,
    PressButton,
    UseNotification,
)
from orchestrator.harness.menu_rules import Menu, Way
from orchestrator.harness.network.site import HOME
from orchestrator.verify.explore.moves import AFTER_THE_OTHERS, AGAIN, FIRST, LAST, Move, Place, Steps

_DATA: dict[str, BrowserData] = {
    "bookmarks": "bookmark",
    "history": "history",
    "cookies": "cookie",
    "downloads": "download",
}
_WATCH_TABS = ("tabs.", "windows.", "webNavigation.", "webRequest.", "sessions.", "declarativeNetRequest.")
# The fixture that has something for each of a menu's contexts, and what to choose it on.
_CONTEXTS = {
    "selection": (None, "h1"),
    "link": (None, "a[href]"),
    "editable": (None, "input"),
    "image": ("product", "img"),
    "video": ("media", "video"),
    "audio": ("media", "audio"),
    "password": ("login", "input[type=password]"),
}
_MENU_ITEMS_AT_ONCE = 8


def event_moves(manifest: Manifest, listened: Collection[str], sites: Collection[Navigate]) -> Iterator[Move]:
    """`sites` are those that the extension names, where it may act otherwise than on any page."""
    granted = permissions(manifest)
    # So that a page which lists them has some.
    for name, data in _DATA.items():
        if name in granted:
            yield from _changes(data, is_heard=any(event.startswith(f"{name}.") for event in listened))
    pressed: list[Steps] = [(PressButton(),)] * bool({"action.onClicked", "pageAction.onClicked"} & {*listened})
    if "commands.onCommand" in listened:
        pressed += [(FireCommand(name),) for name in as_object(manifest.get("commands")) if not name.startswith("_")]
    for steps in pressed:
        yield from _awake_and_stopped(Move(steps, steps, twice=True))
        yield from (Move((site, steps), steps, Place(site), AFTER_THE_OTHERS, twice=True) for site in sites)
    if "omnibox" in manifest:
        entered = (EnterInAddressBar("example"),)
        yield from _awake_and_stopped(Move(entered, entered, twice=True))
    if any(event.startswith(_WATCH_TABS) for event in listened):
        yield from _browsing(listened, sites)
    if manifest.get("background"):
        yield Move("restart", (Restart(),), round=LAST)


def _changes(data: BrowserData, *, is_heard: bool) -> Iterator[Move]:
    added = ChangeData(data, "add")
    if not is_heard:
        yield Move(added, (added,))
        return
    yield from _awake_and_stopped(Move(added, (added,)))
    edits = (ChangeData(data, "edit"),) if data in ("bookmark", "cookie") else ()
    yield Move((data, "remove"), (*edits, ChangeData(data, "remove")), round=AGAIN)


def _browsing(listened: Collection[str], sites: Collection[Navigate]) -> Iterator[Move]:
    opened, closed = UseTabs("new", "article"), UseTabs("close")
    yield Move("tabs", (opened, UseTabs("1"), UseTabs(HOME + "article"), Navigate("search"), closed))
    yield Move("tabs, stopped", (Suspend(), opened, Suspend(), closed), round=AGAIN)
    yield from (Move(site, (), Place(site), AFTER_THE_OTHERS) for site in sites)
    if any(event.startswith("windows.") for event in listened):
        yield from _awake_and_stopped(Move("windows", (UseTabs("new", "article", window=True), closed)))
    if any(event.startswith("webNavigation.") for event in listened):
        yield Move("frames", (Navigate("frames"), Navigate("app"), Click("text=Sent")), round=AFTER_THE_OTHERS)


def menu_moves(menu: Menu, in_each_browser: Collection[Menu]) -> Iterator[Move]:
    # An item that names no context is for all of them in Firefox, and for pages in Chromium. Both can take the latter.
    narrow = {item.id for one in in_each_browser for item in one.within_reach if "all" not in item.contexts}
    for number, item in enumerate(menu.within_reach):
        if not ("all" in item.contexts and item.id in narrow):
            yield from _moves_of_item(menu, item, number)


def _moves_of_item(menu: Menu, item: MenuItem, number: int) -> Iterator[Move]:
    """`number` is its place among the extension's items."""
    page = menu.page_for(item)
    ways = menu.ways_to(item, page or HOME)
    if "all" in item.contexts:
        # An item for every context is tried in two.
        ways = [way for way in ways[:2] if way.context in ("page", "selection")] or ways[:1]
    for index, way in enumerate(ways):
        site, choice = _menu_choice(item, way, page)
        steps, round_ = (choice,), FIRST + number // _MENU_ITEMS_AT_ONCE
        move = Move(steps, steps, Place(Navigate(site) if site else None), round_, ("menu", item.id))
        yield from _awake_and_stopped(replace(move, twice=True)) if index == 0 and number < 3 else [move]


def _menu_choice(item: MenuItem, way: Way, page: str | None) -> tuple[str | None, ChooseMenuItem]:
    """On a fixture's own element where one suits the item. Otherwise the action adds one."""
    fixture, on = _CONTEXTS.get(way.context, (None, None))
    if way.url or (page and fixture):
        fixture, on = None, None
    # A link's text would be selected too, unless the context is named.
    is_implied = way.context == "page" or (on and way.context != "link")
    return page or fixture, ChooseMenuItem(item.id, on, where=None if is_implied else way.context, url=way.url)


def alarm_moves(name: str) -> Iterator[Move]:
    steps = (FireAlarm(name),)
    return _awake_and_stopped(Move(steps, steps, needs=("alarm", name), twice=True))


def notification_moves(shown: Notification) -> Iterator[Move]:
    uses = [
        *(UseNotification("button", n) for n in range(shown.buttons)),
        UseNotification("click"),
        UseNotification("close"),
    ]
    offer = ("notification", shown.buttons)
    moves = [Move((offer, use), (use,), needs=offer) for use in uses]
    yield from moves
    yield _when_stopped(moves[0])


def _awake_and_stopped(move: Move) -> Iterator[Move]:
    return iter((move, _when_stopped(move)))


def _when_stopped(move: Move) -> Move:
    return replace(
        move, key=("stopped", move.key), steps=(Suspend(), *move.steps), round=move.round + AGAIN, twice=False
    )
