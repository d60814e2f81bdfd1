"""What the browsers find on the web: fixture pages, the user's own files, or nothing."""

import mimetypes
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from orchestrator.fixtures import FIXTURES

FIXTURE_HOST = "example.com"
HOME = f"https://{FIXTURE_HOST}/"
PAGES = FIXTURES / "pages"


@dataclass(frozen=True)
class Answer:
    body: bytes
    content_type: str

    @classmethod
    def from_file(cls, path: Path) -> "Answer":
        kind = mimetypes.guess_type(path.name)[0] or "text/plain"
        return cls(path.read_bytes(), f"{kind}; charset=utf-8" if kind.startswith("text/") else kind)


@dataclass
class Site:
    stand_ins: set[str] = field(default_factory=set)

    def answer(self, url: str) -> Answer | None:
        """None when the request is to be blocked."""
        parts = urlsplit(url)
        if is_fixture_host(url):
            named = {page.stem: page for page in PAGES.glob("*.html")}
            return Answer.from_file(named.get(parts.path.strip("/"), PAGES / "generic.html"))
        return Answer.from_file(PAGES / "generic.html") if url in self.stand_ins else None

    def is_stand_in(self, url: str) -> bool:
        """Whether a generic page is playing the part of a real site there."""
        hosts = {urlsplit(stand_in).netloc for stand_in in self.stand_ins}
        return not is_fixture_host(url) and urlsplit(url).netloc in hosts


def is_fixture_host(url: str) -> bool:
    return urlsplit(url).hostname in (FIXTURE_HOST, f"www.{FIXTURE_HOST}")
