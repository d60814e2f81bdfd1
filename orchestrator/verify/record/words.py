"""Reads the broken words that an extension shows or sends, and the elements that our marked markup has become."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum
from urllib.parse import unquote_plus, urlsplit

from engines.base import file_of, is_own_address
from engines.errors import SurfaceNotOpen
from engines.events import GUEST
from engines.page import Document
from engines.page_words import FoundScript, FoundWord, PageWords
from orchestrator.harness.harness import Harness
from orchestrator.harness.network.traffic import Request, purpose_of
from orchestrator.verify.record.own_text import BROKEN_WORDS, is_own_text, words_in, words_in_page

MARK = "mark-"
"""How the type of each script element in our markup begins. No browser runs a script of such a type."""
BOLD_TEXT = "marked"
"""What we type between Markdown's signs for bold."""
HOST_PAGE = "the host page"

_CHANGES_THE_HOST = r"tabs\.(sendMessage|connect)$|\.executeScript$|\.storage\..*\.(set|remove|clear)$"
_LEARNS_OF_A_TAB = re.compile(r"\.(tabs|scripting|webNavigation|webRequest)\.")
_PASSES_IT_ON = re.compile(r"\.(set|sendMessage|connect|postMessage)$")
_NOT_WRITTEN_BY_A_SCRIPT = ("referer", "cookie", "host")


class Outlet(Enum):
    PAGE = "page"
    BADGE = "badge"
    NOTIFICATION = "notification"
    MENU = "menu item"
    DIALOG = "dialog"
    CLIPBOARD = "clipboard"
    DOWNLOAD = "download"
    TAB = "tab"
    REQUEST = "request"


@dataclass(frozen=True)
class Sighting:
    """A broken word that is neither the package's own text nor a web page's."""

    outlet: Outlet
    found: FoundWord
    place: str = ""
    """A packaged page's file, `HOST_PAGE`, or the address of a tab or a request."""
    follows_request: str | None = None
    """The host of an earlier request. Its answer was blocked, made up or unread, and may be the cause."""
    is_framed: bool = False
    """The packaged page is in a frame of the host page."""

    @property
    def is_on_host(self) -> bool:
        return self.is_framed or self.place == HOST_PAGE


@dataclass(frozen=True)
class MarkedElement:
    place: str
    script: FoundScript
    is_markdown: bool = False
    is_framed: bool = False


@dataclass(frozen=True)
class Words:
    broken: tuple[Sighting, ...] = ()
    """Those of the pages on show, and those elsewhere that are new."""
    marked: tuple[MarkedElement, ...] = ()
    has_read_placeholder: bool = False
    """At any time so far, the extension may have taken values from a page that stands in for its real site."""
    is_on_placeholder: bool = False
    has_shown_users_page: bool = False


class WordReader:
    """For one installation. After most steps it asks the browser one question."""

    def __init__(self, harness: Harness, calls: Callable[[str], int]) -> None:
        self._harness = harness
        self._calls = calls
        self._counts: dict[str, int] = {}
        self._requests_read: set[tuple[float, str]] = set()
        self._outputs_read: list[tuple[Outlet, str]] = []
        self._first_answered: Request | None = None
        self._words_of_pages: set[str] = set()
        self._is_own: dict[FoundWord, bool] = {}
        self._has_read_placeholder = self._has_shown_users_page = False

    async def read(self, copied: str, downloads: Iterable[str]) -> Words:
        harness = self._harness
        url = (harness.host and harness.host.url) or ""
        is_users = url.startswith("http") and not harness.site.shows_fixture(url)
        is_placeholder = url.startswith("http") and harness.site.shows_placeholder(url)
        self._has_shown_users_page |= is_users
        self._has_read_placeholder |= is_placeholder and self._has_learnt_of_the_page()

        sent = list(self._in_requests())
        reads_host = self._has_called(_CHANGES_THE_HOST) or is_users or not harness.surface
        seen, marked = [], list[MarkedElement]()
        frames = await frames_on_host(harness) if reads_host else []
        pages = (shown.page for shown in (harness.host if reads_host else None, harness.surface) if shown)
        for document in (*pages, *frames):
            if page := await _words_of(document):
                place, is_framed = file_of(page.url) if is_own_address(page.url) else HOST_PAGE, document in frames
                seen += [Sighting(Outlet.PAGE, one, place, is_framed=is_framed) for one in self._put_there(page)]
                marked += [MarkedElement(place, one, page.has_bold_text, is_framed) for one in page.scripts]
        seen += [one async for one in self._outside_pages()]
        outputs = [(Outlet.CLIPBOARD, copied), *((Outlet.DOWNLOAD, name) for name in downloads)]
        new = (one for one in outputs if one not in self._outputs_read)
        seen += [Sighting(outlet, found) for outlet, text in new for found in words_in(text)]
        self._outputs_read = outputs
        cause = urlsplit(self._first_answered.url).netloc if self._first_answered else None
        broken = [
            one
            for one in (*(replace(one, follows_request=cause) for one in seen), *sent)
            if await self._is_broken(one.found)
        ]
        return Words(
            tuple(dict.fromkeys(broken)),
            tuple(marked),
            self._has_read_placeholder,
            is_placeholder,
            self._has_shown_users_page,
        )

    async def _is_broken(self, found: FoundWord) -> bool:
        if found.word in self._words_of_pages:
            return False
        if found not in self._is_own:
            self._is_own[found] = await asyncio.to_thread(is_own_text, found, self._harness.build.files)
        return not self._is_own[found]

    def _put_there(self, page: PageWords) -> tuple[FoundWord, ...]:
        """Our pages have no broken words. Those of any other web page are noted, since the extension may copy them."""
        site = self._harness.site
        if is_own_address(page.url):
            return page.found
        if not page.url.startswith("http"):
            return ()
        if not site.shows_fixture(page.url):
            content = site.content_at(page.url) or b"<script"
            self._words_of_pages |= words_in_page(content) | {one.word for one in words_in(unquote_plus(page.url))}
            if b"<script" in content.lower():
                self._words_of_pages |= {one.word for one in page.found}
        return page.found

    def _has_learnt_of_the_page(self) -> bool:
        journal = self._harness.engine.journal
        has_told = any(call.place.source == GUEST and _PASSES_IT_ON.search(call.name) for call in journal.calls)
        return has_told or any(map(_LEARNS_OF_A_TAB.search, list(journal.call_counts)))

    def _has_called(self, pattern: str) -> bool:
        """Since this was last asked."""
        before, self._counts[pattern] = self._counts.get(pattern, 0), self._calls(pattern)
        return before != self._counts[pattern]

    async def _outside_pages(self) -> AsyncIterator[Sighting]:
        controls = self._harness.engine.controls
        texts = [(Outlet.DIALOG, one.message) for one in self._harness.engine.journal.dialogs]
        if self._has_called(r"\.setBadgeText"):
            texts.append((Outlet.BADGE, await controls.badge()))
        if self._has_called(r"notifications\.(create|update)"):
            shown = await controls.notifications()
            texts += [(Outlet.NOTIFICATION, text) for one in shown for text in (one.title, one.message)]
        if self._has_called(r"[mM]enus\.(create|update)"):
            texts += [(Outlet.MENU, one.title) for one in await controls.menu_items() if one.visible]
        for outlet, text in texts:
            for found in words_in(text):
                yield Sighting(outlet, found)
        # A tab on the web shows among the requests.
        for tab in await controls.tabs() if self._has_called(r"(tabs|windows)\.(create|update)$") else ():
            for found in words_in(unquote_plus(tab.url), "address") if is_own_address(tab.url) else ():
                yield Sighting(Outlet.TAB, found, tab.url)

    def _in_requests(self) -> Iterator[Sighting]:
        traffic = self._harness.process.proxy.traffic
        made = {(one.time, one.url): one for one in (*traffic.requests, *traffic.under_way)}
        new = [one for key, one in sorted(made.items()) if key not in self._requests_read]
        self._requests_read = set(made)
        for request in new:
            headers, first = dict(request.headers), self._first_answered
            is_later = first and first.time + first.seconds < request.time and first.url != request.url
            cause = urlsplit(first.url).netloc if first and is_later else None
            if self._is_the_extensions(headers):
                outlet = Outlet.TAB if purpose_of(headers) == "tab" else Outlet.REQUEST
                yield from (Sighting(outlet, found, request.url, cause) for found in _words_in_request(request))
            # No script can read the answer to a beacon.
            is_read = request.is_from_a_script and headers.get("sec-fetch-mode") != "no-cors"
            is_lost_script = not request.is_from_a_script and request.url in traffic.unanswered
            if not first and (is_read or is_lost_script):
                self._first_answered = request

    def _is_the_extensions(self, headers: dict[str, str]) -> bool:
        """The proxy cannot tell a content script's request from that of a user's page."""
        is_from_no_page = headers.get("sec-fetch-site") == "none" and purpose_of(headers) != "tab"
        return not self._has_shown_users_page or is_from_no_page or "-extension://" in headers.get("origin", "")


async def frames_on_host(harness: Harness) -> list[Document]:
    """A web page can load only what the manifest lets it, so for most extensions the browser need not be asked."""
    with suppress(SurfaceNotOpen):
        if harness.host and harness.build.manifest.get("web_accessible_resources"):
            return await harness.host.page.extension_frames()
    return []


async def _words_of(document: Document) -> PageWords | None:
    with suppress(SurfaceNotOpen):
        return await document.words(BROKEN_WORDS, MARK, BOLD_TEXT)
    return None


def _words_in_request(request: Request) -> Iterator[FoundWord]:
    yield from words_in(unquote_plus(request.url), "address")
    yield from words_in(unquote_plus(request.body), "body")
    for name, value in request.headers:
        if name not in _NOT_WRITTEN_BY_A_SCRIPT:
            yield from words_in(value, f"header {name}")
