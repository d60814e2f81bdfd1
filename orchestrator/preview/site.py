"""What the browsers find on the web: the user's own files, fixture pages, a real host, or nothing."""

import mimetypes
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from urllib.parse import unquote, urlsplit

from orchestrator.fixtures import FIXTURES
from orchestrator.preview.network import Network

FIXTURE_HOST = "example.com"
HOME = f"https://{FIXTURE_HOST}/"
PAGES = FIXTURES / "pages"
GENERIC = "generic"

# What a saved page loads from beside itself. Its other neighbours are none of the extension's business.
_PAGE_ASSETS = ("text/css", "text/javascript", "application/javascript", "image/", "font/")


class Elsewhere(Enum):
    FORWARD = auto()
    BLOCK = auto()


@dataclass(frozen=True)
class Answer:
    """`for_any_origin`: it plays an API, which is taken to allow cross-origin requests."""

    file: Path
    for_any_origin: bool = False

    @property
    def content_type(self) -> str:
        kind = mimetypes.guess_type(self.file.name)[0] or "text/plain"
        return f"{kind}; charset=utf-8" if kind.startswith("text/") else kind


def fixture_pages() -> dict[str, Path]:
    return {page.stem: page for page in sorted(PAGES.glob("*.html"))}


@dataclass
class Site:
    """`stand_ins` are the URLs at which `fixture` plays a real site. `own_apps` are the user's loopback servers."""

    network: Network = field(default_factory=Network)
    fixture: str = GENERIC
    stand_ins: set[str] = field(default_factory=set)
    own_apps: set[str] = field(default_factory=set)

    def answer(self, url: str) -> Answer | Elsewhere:
        if route := next((route for route in self.network.routes if route.matches(url)), None):
            return Answer(route.file, for_any_origin=True)
        if self.network.page and url in self.stand_ins:
            return Answer(self.network.page)
        parts = urlsplit(url)
        if self.network.names(url) or parts.netloc in self.own_apps:
            return Elsewhere.FORWARD
        if not is_fixture_host(url) and self.network.online:
            return Elsewhere.FORWARD
        if not (is_fixture_host(url) or parts.netloc in {urlsplit(page).netloc for page in self.stand_ins}):
            return Elsewhere.BLOCK
        return self._page_at(url, unquote(parts.path).strip("/"))

    def _page_at(self, url: str, path: str) -> Answer | Elsewhere:
        asset = _inside(self.network.page.parent, path) if self.network.page else None
        if asset and Answer(asset).content_type.startswith(_PAGE_ASSETS):
            return Answer(asset)
        if path.startswith("parts/") and (part := _inside(PAGES, path)):
            return Answer(part)
        pages = fixture_pages()
        if is_fixture_host(url):
            return Answer(pages.get(path) or pages[self.fixture if url in self.stand_ins else GENERIC])
        return Answer(pages[self.fixture]) if url in self.stand_ins else Elsewhere.BLOCK

    def shows_fixture(self, url: str) -> bool:
        """Our pages have no errors of their own. The user's may."""
        answer = self.answer(url.partition("#")[0]) if url.startswith("http") else Elsewhere.BLOCK
        return answer.file.is_relative_to(PAGES) if isinstance(answer, Answer) else answer is Elsewhere.BLOCK

    def is_stand_in(self, url: str) -> bool:
        """Whether one of our pages is playing the part of a real site there."""
        answers = [self.answer(page) for page in self.stand_ins if urlsplit(page).netloc == urlsplit(url).netloc]
        ours = any(isinstance(answer, Answer) and answer.file.parent == PAGES for answer in answers)
        return ours and not is_fixture_host(url)


def is_fixture_host(url: str) -> bool:
    return urlsplit(url).hostname in (FIXTURE_HOST, f"www.{FIXTURE_HOST}")


def _inside(folder: Path, path: str) -> Path | None:
    file = (folder / path).resolve()
    return file if file.is_relative_to(folder.resolve()) and file.is_file() else None
