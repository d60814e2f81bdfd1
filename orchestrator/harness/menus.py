"""Right-clicks the spot at which a menu item is offered, and chooses it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, get_args

from engines.errors import NotInteractable, SurfaceNotOpen
from engines.menus import MenuContext, MenuItem, MenuSpot, WindowContext
from engines.page import Locator, Page
from orchestrator.errors import Refusal
from orchestrator.harness.menu_rules import DEFAULT_URLS, Menu, Way
from orchestrator.harness.targets import frames_in

if TYPE_CHECKING:
    from orchestrator.harness.harness import Harness

_BODY = Locator("body")
_ADDED_ID = "orchestrator-menu-target"
_ADDED_TEXT = "Some words to right-click"


async def read_menu(harness: "Harness") -> Menu:
    # Chromium's list is made from the extension's calls, and the latest may be on their way.
    await harness.engine.activity()
    return Menu(await harness.engine.controls.menu_items(), harness.browser.family)


@asynccontextmanager
async def aimed(
    harness: "Harness", item_id: str, on: str | None, context: MenuContext | None, url: str | None
) -> AsyncIterator[tuple[MenuSpot, Locator | None]]:
    """With no element given, the first spot that offers the item. An element that we add for it is then taken away."""
    menu, page_url = await read_menu(harness), await harness.engine.host_url()
    item = menu.find(item_id)
    if on:
        shown, locator = await harness.locate(on, host=True)
        if shown.name:
            raise Refusal("no-match", f"{on} is in the {shown.name}; menu items are chosen over the host page.")
        await harness.close_surface()
        selects = context == "selection" or (context is None and on != "body" and _takes_a_selection(item))
        yield await shown.page.prepare_menu(locator, page_url, selects=selects), locator
        return
    await harness.close_surface()
    ways = [way for way in (menu.ways_to(item, page_url) if item else ()) if context in (None, way.context)]
    way = Way(context, url) if context and (url or not ways) else next(iter(ways), Way("page"))
    if window_menu := next((one for one in get_args(WindowContext) if one == way.context), None):
        yield MenuSpot(page_url, window_menu), None
        return
    page, selects = harness.shown(host=True).page, way.context == "selection"
    if way.context in ("page", "selection"):
        spot = await page.prepare_menu(_BODY, page_url, selects=selects)
        if spot.selection or not selects:
            yield spot, _BODY
            return
    address = way.url or DEFAULT_URLS.get(way.context) or page_url.partition("#")[0]
    if way.context == "frame":
        harness.site.placeholder_urls.add(address.partition("#")[0])
    try:
        locator = await _add(page, way.context, address)
        await harness.settler().settle()
        yield await page.prepare_menu(locator, page_url, selects=selects), locator
    finally:
        with suppress(SurfaceNotOpen):
            await page.remove_element(_ADDED_ID)


def _takes_a_selection(item: MenuItem | None) -> bool:
    return item is None or bool({"selection", "all"}.intersection(item.contexts))


async def _add(page: Page, context: MenuContext, url: str) -> Locator:
    await page.add_element(_ADDED_ID, context, url, _ADDED_TEXT)
    if context != "frame":
        return Locator(f"#{_ADDED_ID}")
    if not (frames := frames_in(await page.snapshot(), _ADDED_TEXT)):
        raise NotInteractable(f"The host page did not show a frame of {url}.")
    return Locator("body", frames[-1])


async def choose(harness: "Harness", item_id: str, spot: MenuSpot, on: Locator | None) -> str | None:
    """Return why it had to be simulated."""
    controls, title = harness.engine.controls, harness.browser.title
    if not await controls.open_menu(spot, on):
        raise NotInteractable(f"The page cancelled the right-click, so {title} shows no menu there.")
    # The extension may change its items as the menu opens.
    await harness.settler().settle()
    menu = await read_menu(harness)
    item = menu.find(item_id)
    reason = menu.why_not_offered(item, spot) if item else None
    if not (reason and controls.simulates_menus) and await controls.choose_menu_item(item_id, spot):
        return "no input reaches Chromium's menu" if controls.simulates_menus else None
    raise NotInteractable(f"{title} does not offer the menu item {item_id} there{f': {reason}' if reason else ''}.")
