"""Where each browser offers a menu item. Chromium's menu is simulated by these rules; Firefox's they only predict."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from typing import get_args

from engines.families import Family
from engines.menus import MenuContext, MenuItem, MenuSpot, WindowContext
from manifest_adapters.content_scripts import ContentScript
from manifest_adapters.globs import glob_matches
from manifest_adapters.match_patterns import ALL_URLS, valid_patterns
from orchestrator.harness.network.site import FIXTURE_HOST, HOME

MEDIA = ("image", "video", "audio")
DEFAULT_URLS = {
    "link": f"{HOME}article",
    "image": f"{HOME}parts/kettle.svg",
    "video": f"{HOME}parts/harbour.webm",
    "audio": f"{HOME}parts/harbour.webm",
}
_WINDOW_MENUS: dict[Family, tuple[str, ...]] = {"chromium": ("action", "tab"), "firefox": get_args(WindowContext)}
_TOP_ITEMS_ON_CHROMIUMS_BUTTON = 6
# For a wildcard in an address. Code may take that part for a number, a word or a hexadecimal id.
_ANY_TEXT = "12345678901"


@dataclass(frozen=True)
class Way:
    """A context in which an item is offered. `url` is the address that a link or a medium must have for that."""

    context: MenuContext
    url: str | None = None


@dataclass(frozen=True)
class Menu:
    """All of an extension's items in one browser."""

    items: Sequence[MenuItem]
    family: Family

    def find(self, item_id: str) -> MenuItem | None:
        return self._by_id.get(item_id)

    @cached_property
    def within_reach(self) -> list[MenuItem]:
        return [one for one in self._leaves if one.id not in self.out_of_reach]

    @cached_property
    def out_of_reach(self) -> dict[str, str]:
        """By the item's id, why we have no page and no spot at which it is offered."""
        return {one.id: reason for one in self._leaves if (reason := self._why_out_of_reach(one))}

    @property
    def _leaves(self) -> list[MenuItem]:
        return [one for one in self.items if one.id not in self._parents and not one.is_separator]

    @cached_property
    def _by_id(self) -> dict[str, MenuItem]:
        return {one.id: one for one in self.items}

    @cached_property
    def _parents(self) -> set[str | None]:
        return {one.parent for one in self.items}

    def why_not_offered(self, item: MenuItem, spot: MenuSpot) -> str | None:
        if item.is_separator or item.id in self._parents:
            return "it is a separator" if item.is_separator else "it only opens a submenu"
        if spot.menu and spot.menu not in _WINDOW_MENUS[self.family]:
            return f"there is no {spot.menu} menu"
        for one in self._line_of(item):
            if reason := self._fault_of(one, spot):
                return f"it {reason}" if one is item else f"its parent {one.id} {reason}"
        if (self.family, spot.menu) == ("chromium", "action"):
            top = [one for one in self.items if one.parent is None and one.visible and self._suits(one, spot)]
            if self._line_of(item)[-1] not in top[:_TOP_ITEMS_ON_CHROMIUMS_BUTTON]:
                return f"the toolbar button's menu shows only the first {_TOP_ITEMS_ON_CHROMIUMS_BUTTON} items"
        return None

    def ways_to(self, item: MenuItem, page_url: str) -> list[Way]:
        """One for each context in which it is offered on that page."""
        patterns = [pattern for one in self._line_of(item) for pattern in one.targets]
        ways = []
        for context in self._contexts_to_try(item):
            urls = [None, *map(_example_of, patterns)] if context in DEFAULT_URLS else [None]
            offered = (url for url in urls if not self.why_not_offered(item, _spot_of(Way(context, url), page_url)))
            ways += [Way(context, url) for url in offered][:1]
        return ways

    def page_for(self, item: MenuItem) -> str | None:
        """An address at which it is offered, if its patterns or its parents' name any."""
        patterns = [one.pages for one in self._line_of(item) if one.pages]
        choices = (*patterns, *((pattern,) for pattern in chain(*patterns)))
        urls = map(_page_matching, choices)
        return next((url for url in urls if url and self.ways_to(item, url)), None)

    def _why_out_of_reach(self, item: MenuItem) -> str | None:
        if self.page_for(item) or self.ways_to(item, HOME):
            return None
        context = next(self._contexts_to_try(item), None)
        if context is None:
            return f"there is no {' or '.join(item.contexts)} menu"
        page = _page_matching(item.pages) or HOME
        return self.why_not_offered(item, _spot_of(Way(context, next(map(_example_of, item.targets), None)), page))

    def _contexts_to_try(self, item: MenuItem) -> Iterator[MenuContext]:
        named = self._contexts_of(item)
        return (one for one in get_args(MenuContext) if one in named or "all" in named)

    def _contexts_of(self, item: MenuItem) -> set[str]:
        is_button = self.family == "firefox" and "browser_action" in item.contexts
        return {*item.contexts, "action"} if is_button else {*item.contexts}

    def _line_of(self, item: MenuItem) -> list[MenuItem]:
        parent = None if item.parent is None else self.find(item.parent)
        return [item, *(self._line_of(parent) if parent else ())]

    def _fault_of(self, item: MenuItem, spot: MenuSpot) -> str | None:
        if not (item.visible and item.enabled):
            return "is disabled" if item.visible else "is hidden"
        if item.views and (spot.menu or "tab" not in item.views):
            return f"is only for the views {', '.join(item.views)}"
        if not self._suits(item, spot):
            return f"is only for the contexts {', '.join(item.contexts)}"
        ignores_patterns = spot.menu == "bookmark" or (spot.menu and self.family == "chromium")
        if ignores_patterns:
            return None
        if item.pages and not _matches(item.pages, spot.frame_url or spot.page_url):
            return f"is only for pages that match {', '.join(item.pages)}"
        if item.targets and not self._has_target(item, spot):
            return f"is only for links and media that match {', '.join(item.targets)}"
        return None

    def _suits(self, item: MenuItem, spot: MenuSpot) -> bool:
        return bool(self._contexts_of(item) & self._contexts_at(spot))

    def _contexts_at(self, spot: MenuSpot) -> set[str]:
        if spot.menu:
            return {spot.menu, "all"} if spot.menu in ("action", "page_action") else {spot.menu}
        facts = {"selection": spot.selection, "link": spot.link_url, "editable": spot.editable}
        found = {name for name, is_so in facts.items() if is_so} | {spot.media} - {None}
        # Chromium offers an item for pages in their frames too. Firefox does not.
        if not found and (self.family == "chromium" or not spot.frame_url):
            found.add("page")
        more = {"all": True, "frame": spot.frame_url, "password": spot.password and self.family == "firefox"}
        return {*filter(None, found), *(name for name, is_so in more.items() if is_so)}

    def _has_target(self, item: MenuItem, spot: MenuSpot) -> bool:
        """Chromium holds the patterns only against the context for which it shows the item. Firefox always does."""
        targets = {"link": spot.link_url, spot.media: spot.src_url}
        if self.family == "firefox":
            return any(url and _matches(item.targets, url) for url in targets.values())
        shown_for = self._contexts_of(item) & self._contexts_at(spot)
        return any(one not in targets or _matches(item.targets, targets[one] or "") for one in shown_for)


def _spot_of(way: Way, page_url: str) -> MenuSpot:
    context, url = way.context, way.url or DEFAULT_URLS.get(way.context)
    return MenuSpot(
        page_url,
        next((one for one in get_args(WindowContext) if one == context), None),
        frame_url=page_url if context == "frame" else None,
        link_url=url if context == "link" else None,
        media=context if context in MEDIA else None,
        src_url=url if context in MEDIA else None,
        selection="text" if context == "selection" else None,
        editable=context in ("editable", "password"),
        password=context == "password",
    )


def _matches(patterns: tuple[str, ...], url: str) -> bool:
    """A menu's patterns may also name schemes that have no host, as `magnet:*` does."""
    hostless = (one for one in patterns if "://" not in one)
    return any(one.matches(url) for one in valid_patterns(patterns)) or any(
        one == ALL_URLS or glob_matches(one, url, literal_question_mark=True) for one in hostless
    )


@lru_cache(maxsize=1024)
def _page_matching(patterns: tuple[str, ...]) -> str | None:
    return ContentScript(matches=patterns).example_url()


def _example_of(pattern: str) -> str:
    if pattern.startswith("magnet:") and pattern.rstrip("?*") == "magnet:":
        return f"magnet:?xt=urn:btih:{(_ANY_TEXT * 4)[:40]}"
    url = re.sub(r"^\*://", "https://", pattern)
    url = re.sub(r"://\*(?=[:/])", f"://{FIXTURE_HOST}", url).replace("://*.", "://www.").replace(":*/", "/")
    # The last wildcard of `*.png*` or `watch*` is there for a query.
    return re.sub(r"(?<=[a-zA-Z0-9])\*$", "", url).replace("*", _ANY_TEXT)
