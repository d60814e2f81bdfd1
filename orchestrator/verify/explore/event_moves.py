"""The moves that cause the browser's events, chosen by what the extension listens for."""

import re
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
from orchestrator.verify.explore.moves import AFTER_THE_OTHERS, AGAIN, FIRST, LAST, Location, Move, Variation
from orchestrator.verify.record.trace import Actions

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
_ENDED_BY_A_RESTART = re.compile(r"[sS]ession|\.alarms\.create|\.register|[mM]enus\.create|\.updateDynamicRules")


def event_moves(
    manifest: Manifest, listened: Collection[str], sites: Collection[Navigate], main: str
) -> Iterator[Move]:
    """`main` is the first host page. `sites` are those that the extension names, where it may act in another way."""
    granted = permissions(manifest)
    # So that a page which lists them has some.
    for name, data in _DATA.items():
        if name in granted:
            yield from _changes(data, is_heard=any(event.startswith(f"{name}.") for event in listened))
    pressed: list[Actions] = [(PressButton(),)] * bool({"action.onClicked", "pageAction.onClicked"} & {*listened})
    if "commands.onCommand" in listened:
        pressed += [(FireCommand(name),) for name in as_object(manifest.get("commands")) if not name.startswith("_")]
    for actions in pressed:
        yield from _awake_and_stopped(Move(actions, actions, times=2))
        yield from (Move((site, actions), actions, Location(site), AFTER_THE_OTHERS, times=2) for site in sites)
    if "omnibox" in manifest:
        entered = (EnterInAddressBar("example"),)
        yield from _awake_and_stopped(Move(entered, entered, times=2))
    if any(event.startswith(_WATCH_TABS) for event in listened):
        yield from _browsing(listened, sites, main)


def restart_moves(listened: Collection[str], calls: Collection[str]) -> Iterator[Move]:
    """A restart costs a launch. It shows more than a stop of the background only with something that it ends."""
    if "runtime.onStartup" in listened or any(_ENDED_BY_A_RESTART.search(call) for call in calls):
        # Only a background that has stopped shows whether its listener is added in time.
        yield Move("restart", (Suspend(), Restart()), round=LAST)


def _changes(data: BrowserData, *, is_heard: bool) -> Iterator[Move]:
    added = ChangeData(data, "add")
    if not is_heard:
        yield Move(added, (added,))
        return
    yield from _awake_and_stopped(Move(added, (added,)))
    edits = (ChangeData(data, "edit"),) if data in ("bookmark", "cookie") else ()
    yield Move((data, "remove"), (*edits, ChangeData(data, "remove")), round=AGAIN)


def _browsing(listened: Collection[str], sites: Collection[Navigate], main: str) -> Iterator[Move]:
    """By their addresses, since a fixture that is only named may be shown on the extension's own site."""
    article, closed = HOME + "article", UseTabs("close")
    opened = UseTabs("new", article)
    yield Move("tabs", (opened, UseTabs("1"), UseTabs(article), Navigate(HOME + "search"), closed))
    yield Move("tabs, stopped", (Suspend(), opened, Suspend(), closed), round=AGAIN)
    if main != HOME:
        yield Move("tabs on its site", (UseTabs("new", main), closed), round=AFTER_THE_OTHERS)
    yield from (Move(site, (), Location(site), AFTER_THE_OTHERS) for site in sites)
    if any(event.startswith("windows.") for event in listened):
        yield from _awake_and_stopped(Move("windows", (UseTabs("new", article, window=True), closed)))
    if any(event.startswith("webNavigation.") for event in listened):
        yield Move("frames", (Navigate("frames"), Navigate("app"), Click("text=Sent")), round=AFTER_THE_OTHERS)


def menu_moves(menu: Menu) -> Iterator[Move]:
    for number, item in enumerate(menu.within_reach):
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
        actions, round_ = (choice,), FIRST + number // _MENU_ITEMS_AT_ONCE
        move = Move(actions, actions, Location(Navigate(site) if site else None), round_, ("menu", item.id))
        yield from _awake_and_stopped(replace(move, times=2)) if index == 0 and number < 3 else [move]


def _menu_choice(item: MenuItem, way: Way, page: str | None) -> tuple[str | None, ChooseMenuItem]:
    """On a fixture's own element where one suits the item. Otherwise the action adds one."""
    fixture, on = _CONTEXTS.get(way.context, (None, None))
    if way.url or (page and fixture):
        fixture, on = None, None
    # A link's text would be selected too, unless the context is named.
    is_implied = way.context == "page" or (on and way.context != "link")
    return page or fixture, ChooseMenuItem(item.id, on, where=None if is_implied else way.context, url=way.url)


def alarm_moves(name: str) -> Iterator[Move]:
    actions = (FireAlarm(name),)
    return _awake_and_stopped(Move(actions, actions, needs=("alarm", name), times=2))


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
        move,
        key=(Variation.BACKGROUND_STOPPED, move.key),
        actions=(Suspend(), *move.actions),
        round=move.round + AGAIN,
        times=1,
    )
