"""A HAR file with its entries indexed. Every browser of a run shares it."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from orchestrator.errors import UsageError

if TYPE_CHECKING:
    from orchestrator.harness.network.recordings.har import Har

_READING_METHODS = ("GET", "HEAD", "OPTIONS")

Resource = tuple[str, str]
"""An origin and a path."""


@dataclass(frozen=True, slots=True)
class Entry:
    """What it takes to choose among the entries for one resource without decoding them."""

    index: int
    method: str
    query: str
    status: int


def resource_of(url: str) -> Resource:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}", unquote(parts.path) or "/"


class Recording:
    def __init__(self, har: "Har") -> None:
        self.har = har
        self.entries: dict[Resource, list[Entry]] = {}
        """Those that can be replayed, in the order of the file."""
        self.origins: set[str] = set()
        self.writes: dict[str, list[int]] = {}
        """By origin: the indexes of the requests that may have changed what it answers."""
        pages: dict[str, None] = {}
        for index, exchange in har.exchanges():
            origin, _ = resource = resource_of(exchange.url)
            self.origins.add(origin)
            if not (exchange.status and exchange.read_body):
                continue
            entry = Entry(index, exchange.method, urlsplit(exchange.url).query, exchange.status)
            self.entries.setdefault(resource, []).append(entry)
            if exchange.method not in _READING_METHODS:
                self.writes.setdefault(origin, []).append(index)
            if exchange.is_page:
                pages.pop(exchange.url, None)
                pages[exchange.url] = None
        if not self.entries:
            lacks = "the content of every answer" if self.origins else "any request"
            raise UsageError("bad-recording", f"{har.name} lacks {lacks}. Export it again, with content.")
        named = {url: [one for one in har.addresses.values() if one.partition("#")[0] == url] or [url] for url in pages}
        self.pages = tuple(dict.fromkeys(address for addresses in named.values() for address in addresses))
        """The addresses that were shown in a tab, the latest last."""


_loaded: dict[Path, tuple[tuple[int, int], Recording]] = {}


def load_recording(path: Path) -> Recording:
    """Read once, and again when the file has changed."""
    from orchestrator.harness.network.recordings.har import read_har

    status = path.stat()
    version = status.st_mtime_ns, status.st_size
    if path not in _loaded or _loaded[path][0] != version:
        _loaded[path] = version, Recording(read_har(path))
    return _loaded[path][1]
