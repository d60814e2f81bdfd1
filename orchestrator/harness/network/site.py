"""What the browsers find on the web: the user's own files and recordings, fixture pages, a real host, or nothing."""

import mimetypes
import os
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Literal
from urllib.parse import unquote, urljoin, urlsplit

from orchestrator.errors import Refusal
from orchestrator.fixtures import FIXTURES
from orchestrator.harness.network.recordings.replay import Recorded, Replay
from orchestrator.harness.network.rules import Network, Route, SavedPage
from orchestrator.harness.network.traffic import Purpose

FIXTURE_HOST = "example.com"
HOME = f"https://{FIXTURE_HOST}/"
PAGES = FIXTURES / "pages"
GENERIC = "generic"
BLANK = "about:blank"
SITES_GUIDE = "docs/sites.md"
GIVE_THE_REAL_PAGE = f"Give the real one with --page FILE or --har FILE; see {SITES_GUIDE}."
# A page, with its script and picture, that every host has. The checks need many sites.
_ANYWHERE = "parts/anywhere"

# An HTML fixture has its summary in its own description.
_OTHER_DOCUMENTS = {
    "json.json": "A JSON document, which Firefox shows in its own viewer.",
    "text.txt": "A plain text document.",
    "xml.xml": "An XML document with no style sheet.",
}

# What a saved page loads from beside itself. The other files in its folder are not served.
_PAGE_ASSETS = (
    "text/css",
    "text/javascript",
    "application/javascript",
    "image/",
    "font/",
    "audio/",
    "video/",
    "text/vtt",
)


BlockedRequests = Literal["fail", "answer", "wait"]
"""What a script's request to a host that we do not reach gets. The last two test whether failing caused an error."""
_NEVER = 600


class Elsewhere(Enum):
    FORWARD = auto()
    BLOCK = auto()
    NOT_FOUND = auto()


@dataclass(frozen=True)
class Answer:
    file: Path

    @property
    def is_the_users(self) -> bool:
        return not self.file.is_relative_to(PAGES)

    @property
    def content_type(self) -> str:
        kind = mimetypes.guess_type(self.file.name)[0] or "text/plain"
        return f"{kind}; charset=utf-8" if kind.startswith("text/") else kind


def fixture_pages() -> dict[str, Path]:
    return {page.stem: page for page in sorted([*PAGES.glob("*.html"), *map(PAGES.joinpath, _OTHER_DOCUMENTS)])}


def fixture_summaries() -> dict[str, str]:
    return {name: _OTHER_DOCUMENTS.get(page.name) or _description_of(page) for name, page in fixture_pages().items()}


def _description_of(page: Path) -> str:
    from lxml import html

    meta = html.parse(str(page)).find(".//meta[@name='description']")
    return "" if meta is None else meta.get("content", "")


@dataclass
class Site:
    """`fixture` is shown at `placeholder_urls`, in place of a real site. `own_apps` are the user's loopback servers."""

    network: Network = field(default_factory=Network)
    fixture: str = GENERIC
    placeholder_urls: set[str] = field(default_factory=set)
    own_apps: set[str] = field(default_factory=set)
    added_routes: list[Route] = field(default_factory=list)
    """Those that actions have added, the latest first."""
    blocked_requests: BlockedRequests = "fail"
    may_add_own_apps: bool = True
    """Not for a scenario that the settings name, since they cannot open the network."""
    is_explored: bool = False
    """Exploring chose the current step. A loopback address then gets a placeholder, and not the user's own app."""
    _replay: Replay = field(default_factory=Replay)

    @property
    def replay(self) -> Replay:
        # A preview outlasts changes to its recordings. While one is being written, it goes on with what it had.
        with suppress(OSError, Refusal):
            if (recordings := self.network.load_recordings()) != self._replay.recordings:
                self._replay = Replay(recordings)
        return self._replay

    @property
    def routes(self) -> tuple[Route, ...]:
        """The first that matches answers."""
        return (*self.added_routes, *self.network.routes, *self.network.suite.routes)

    @property
    def given_pages(self) -> tuple[str | SavedPage, ...]:
        """The addresses that were recorded, and the saved pages. The last is the one to prefer."""
        saved = self.network.saved_pages[::-1]
        before = [page for page in saved if self.network.har and page not in self.network.pages]
        return (*before, *self.replay.pages, *(page for page in saved if page not in before))

    def has_given_pages_on_site_of(self, url: str) -> bool:
        return self.replay.has_origin_of(url) or any(page.is_on_site_of(url) for page in self.network.saved_pages)

    def answer(self, url: str, method: str = "GET", purpose: Purpose = "tab") -> Answer | Route | Recorded | Elsewhere:
        if url == BLANK:
            return Elsewhere.BLOCK
        if route := next((one for one in self.routes if one.matches(url, method)), None):
            return route
        if is_anywhere(url) and (part := _inside(PAGES, urlsplit(url).path.lstrip("/"))):
            return Answer(part)
        if saved := self._saved_file(url, purpose):
            return Answer(saved)
        if self.network.page and url in self.placeholder_urls:
            return Answer(self.network.page)
        if recorded := self.replay.find(url, method):
            return recorded
        parts = urlsplit(url)
        if self.network.names(url) or (parts.netloc in self.own_apps and not self.replay.has_origin_of(url)):
            return Elsewhere.FORWARD
        if not is_fixture_host(url) and self.network.online:
            return Elsewhere.FORWARD
        if not (is_fixture_host(url) or parts.netloc in {urlsplit(page).netloc for page in self.placeholder_urls}):
            return Elsewhere.BLOCK
        return self._page_at(url, unquote(parts.path).strip("/"))

    def answer_for(self, url: str, method: str, purpose: Purpose) -> Answer | Route | Recorded | Elsewhere:
        """A tab that the extension opens gets a placeholder page, and only a page gets a fixture's HTML."""
        answer = self.answer(url, method, purpose)
        if answer is Elsewhere.BLOCK and purpose == "tab":
            self.placeholder_urls.add(url)
            return self.answer(url)
        is_page = isinstance(answer, Answer) and answer.file.suffix in (".html", ".htm")
        return Elsewhere.NOT_FOUND if is_page and purpose == "part" else answer

    def in_place_of_failing(self, purpose: Purpose) -> Route | Elsewhere:
        """A script or a style gets an empty file either way, since its page would wait for it."""
        if self.blocked_requests == "fail":
            return Elsewhere.BLOCK
        if purpose != "data":
            return Route("*", None, headers=(("Content-Type", "text/javascript"),), cors=True)
        return Route("*", None, body="{}", delay=_NEVER if self.blocked_requests == "wait" else 0, cors=True)

    def has_saved_page_on_site_of(self, url: str) -> bool:
        return bool(self.network.page) or any(page.is_on_site_of(url) for page in self.network.saved_pages)

    def _saved_file(self, url: str, purpose: Purpose) -> Path | None:
        """A script that asks the site for data gets a saved page only at an address that was named or shown."""
        page = self.network.saved_page_at(url)
        if page not in self.network.pages and self.network.har and self.replay.find(url):
            return None  # A flag wins over the settings.
        if page and purpose in ("tab", "frame"):
            return page.file
        if page and purpose == "data" and ("*" not in page.pattern or url in self.placeholder_urls):
            return page.file
        beside = (_asset_beside(one.file, url) for one in self.network.saved_pages if one.is_on_site_of(url))
        return next(filter(None, beside), None)

    def _page_at(self, url: str, path: str) -> Answer | Elsewhere:
        if self.network.page and (asset := _asset_beside(self.network.page, url)):
            return Answer(asset)
        if self.has_saved_page_on_site_of(url) and _is_asset(path) and not path.startswith("parts/"):
            return Elsewhere.NOT_FOUND
        if path.startswith("parts/") and (part := _inside(PAGES, path)):
            return Answer(part)
        pages = fixture_pages()
        if is_fixture_host(url):
            return Answer(pages.get(path) or pages[self.fixture if url in self.placeholder_urls else GENERIC])
        return Answer(pages[self.fixture]) if url in self.placeholder_urls else Elsewhere.BLOCK

    def shows_fixture(self, url: str) -> bool:
        """Our pages have no errors of their own. The user's may."""
        answer = self.answer(url.partition("#")[0]) if url.startswith("http") else Elsewhere.BLOCK
        if isinstance(answer, Answer):
            return not answer.is_the_users
        return answer is Elsewhere.BLOCK and not self.shows_recording(url)

    def shows_recording(self, url: str) -> bool:
        """A recorded page may have changed its address to one that was never loaded."""
        if not self.replay.has_origin_of(url):
            return False
        answer = self.answer(url.partition("#")[0])
        return isinstance(answer, Recorded) or answer is Elsewhere.BLOCK

    def content_at(self, url: str) -> bytes | None:
        """Of a page that is served from a file or a recording."""
        answer = self.answer(url.partition("#")[0]) if url.startswith("http") else None
        if isinstance(answer, Recorded):
            return answer.content
        return answer.file.read_bytes() if isinstance(answer, Answer) else None

    def fixture_at(self, url: str) -> str | None:
        answer = self.answer(url)
        return answer.file.stem if isinstance(answer, Answer) and answer.file.parent == PAGES else None

    def shows_placeholder(self, url: str) -> bool:
        """Whether one of our pages is shown there in place of a real site."""
        same_site = [page for page in self.placeholder_urls if urlsplit(page).netloc == urlsplit(url).netloc]
        is_given = self.shows_recording(url) or (self.network.saved_page_at(url) and not is_anywhere(url))
        return any(map(self.fixture_at, same_site)) and not (is_fixture_host(url) or is_given)


def anywhere_on(url: str) -> str:
    """The address of the page that every host has, on that URL's site."""
    return urljoin(url, f"/{_ANYWHERE}.html")


def is_anywhere(url: str) -> bool:
    """Whether it is that page, or one of its parts."""
    return urlsplit(url).path.lstrip("/").startswith(f"{_ANYWHERE}.")


def is_fixture_host(url: str) -> bool:
    return urlsplit(url).hostname in (FIXTURE_HOST, f"www.{FIXTURE_HOST}")


def _is_asset(name: str) -> bool:
    return (mimetypes.guess_type(name)[0] or "").startswith(_PAGE_ASSETS)


def _asset_beside(page: Path, url: str) -> Path | None:
    """The browser takes a relative address from the page's, whose folders are not on the disk."""
    parts = unquote(urlsplit(url).path).strip("/").split("/")
    found = (_inside(page.parent, "/".join(parts[start:])) for start in range(len(parts)))
    return next((file for file in found if file and _is_asset(file.name)), None) if _is_asset(parts[-1]) else None


def _inside(folder: Path, path: str) -> Path | None:
    file = Path(os.path.realpath(folder / path.replace("\0", "")))
    return file if file.is_relative_to(folder.resolve()) and os.path.isfile(file) else None  # noqa: PTH113
