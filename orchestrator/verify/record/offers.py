"""What a user could do next: a page's controls, the menu's items, alarms, a notification and the open tabs."""

import re
from collections.abc import Container, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from urllib.parse import urlsplit

from engines.base import file_of, is_own_address
from engines.controls import Notification
from engines.page_controls import WHOLE_PAGE, PageControl
from manifest_adapters.records import Family
from orchestrator.build.kinds import SCRIPTS
from orchestrator.harness.menu_rules import Menu
from orchestrator.harness.network.site import Answer, Site, fixture_pages

SHOWN_IN_A_VIEWER = ("json", "xml")
# Where the page's rules or parts are special, what a script has added is tried again.
_FIXTURES_SET_APART = ("strict", "media", "login", "json", "xml", "text")


def without_numbers(text: str) -> str:
    return re.sub(r"[0-9a-f-]{8,}|\d+", "", text)


@dataclass(frozen=True)
class PageControls:
    """`name` is a packaged page's file, or a site. `is_own`: it is one of the extension's."""

    name: str
    is_own: bool
    controls: tuple[PageControl, ...]

    def key_of(self, control: PageControl) -> tuple[str, Hashable]:
        # A page that changes its views may put another button in the same place.
        label = without_numbers(control.label) if control.kind in ("button", "link") else ""
        return self.name, (control.path, control.in_frame, label)

    @cached_property
    def usable(self) -> dict[Hashable, PageControl]:
        return {self.key_of(control): control for control in self.controls if not control.covered}


@dataclass(frozen=True)
class Offers:
    page: PageControls | None = None
    surfaces: tuple[str, ...] = ()
    tabs: tuple[str, ...] = ()
    menu: Menu | None = None
    alarms: tuple[str, ...] = ()
    notification: Notification | None = None
    events: frozenset[str] = frozenset()
    """Those that the extension listens for."""

    @cached_property
    def keys(self) -> set[Hashable]:
        """Each thing on offer, as a move names what it needs."""
        return {
            *(self.page.usable if self.page else ()),
            *(("tab", file_of(url)) for url in self.tabs),
            *(("menu", item.id) for item in (self.menu.within_reach if self.menu else ())),
            *(("alarm", name) for name in self.alarms),
            *([("notification", self.notification.buttons)] if self.notification else []),
        }


def controls_at(url: str, controls: list[PageControl], site: Site, family: Family) -> PageControls:
    """On a host page, only those that the extension has added or listens to."""
    if is_own_address(url):
        return PageControls(file_of(url), True, tuple(controls))
    served = site.answer(url.partition("#")[0])
    files = [*fixture_pages().values(), served.file] if isinstance(served, Answer) else []
    files = [file for file in files if file.suffix not in (".json", ".xml", ".txt")]

    def is_the_pages_own(control: PageControl) -> bool:
        names = {(control.tag, word) for word in (control.label, control.hint.partition(" ")[0])}
        return not files or control.in_frame or any(names & _elements_in(file) for file in files)

    added = [one for one in controls if one.selector == WHOLE_PAGE or one.events or not is_the_pages_own(one)]
    fixture, host = site.fixture_at(url), urlsplit(url).netloc
    if fixture in (*SHOWN_IN_A_VIEWER, "text"):
        # A viewer has controls of its own. Only Chromium's for JSON keeps them out of the document.
        has_no_others = fixture == "text" or (fixture, family) == ("json", "chromium")
        added = [one for one in added if has_no_others and one.selector not in ("", WHOLE_PAGE)]
    return PageControls(f"{host}/{fixture}" if fixture in _FIXTURES_SET_APART else host, False, tuple(added))


def controls_on_recorded_page(
    url: str, controls: list[PageControl], html: bytes, texts: Container[str]
) -> PageControls:
    """The site's scripts make controls too. So one is the extension's if it listens there, or its `texts` name it."""

    def is_added(control: PageControl) -> bool:
        names = (name for name in (control.label, control.hint.partition(" ")[0]) if len(name) > 1)
        return any(name in texts and (control.tag, name) not in _elements_of(html) for name in names)

    own = (
        replace(one, events=one.extension_events) if one.extension_events or one.selector == WHOLE_PAGE else one
        for one in controls
        if one.selector == WHOLE_PAGE or one.extension_events or is_added(one)
    )
    return PageControls(urlsplit(url).netloc, False, tuple(own))


def short_texts_in(files: Mapping[str, bytes]) -> frozenset[str]:
    """Whatever stands between quotes or tags in a package's scripts, markup and messages."""
    sources = (files[name] for name in files if name.endswith((*SCRIPTS, ".html", "messages.json")))
    pieces = {piece for source in sources for piece in re.split(rb"""["'`<>]""", source) if len(piece) < 80}
    return frozenset(piece.strip(b" \\").decode(errors="replace") for piece in pieces)


@cache
def _elements_in(page: Path) -> frozenset[tuple[str, str]]:
    return _elements_of(page.read_bytes())


@lru_cache(maxsize=8)
def _elements_of(page: bytes) -> frozenset[tuple[str, str]]:
    """Each element's tag, with its id, its name and its text."""
    from lxml import html

    def names_of(element: html.HtmlElement) -> list[str | None]:
        text = " ".join(str(element.xpath("string()")).split())[:60]
        return [element.get("id"), element.get("name"), element.get("aria-label"), text]

    elements = (one for one in html.fromstring(page.strip() or b"<p>").iter() if isinstance(one.tag, str))
    return frozenset((str(one.tag), word) for one in elements for word in names_of(one) if word)
