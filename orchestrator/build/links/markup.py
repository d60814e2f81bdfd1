"""What pages and style sheets load, with offsets, so that a name can be changed and every other byte kept."""

import html
import re
from contextlib import suppress
from dataclasses import dataclass
from html.parser import HTMLParser
from itertools import accumulate
from typing import Literal

LinkKind = Literal["classic", "module", "style", "other"]

_ATTRIBUTE = re.compile(r"""([^\s"'<>/=]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""")
_URL_ATTRIBUTES = ("src", "href", "data", "poster")
_STYLE_LINK = re.compile(
    rb"""/\*.*?\*/|(@import\s*)?url\(\s*["']?([^"')\n]+)|(@import\s*)["']([^"'\n]+)""", re.DOTALL | re.IGNORECASE
)


@dataclass(frozen=True)
class Link:
    """`start` and `end` are the URL's offsets, and `tag` is where its element starts."""

    url: str
    kind: LinkKind
    start: int
    end: int
    tag: int = 0


@dataclass(frozen=True)
class Markup:
    links: tuple[Link, ...]
    has_import_map: bool = False
    head_end: int | None = None


def read_page(content: bytes) -> Markup:
    # Latin-1 keeps one character for each byte, whatever the page's encoding.
    parser = _PageParser(content.decode("latin-1"))
    with suppress(AssertionError):  # How html.parser refuses a malformed declaration.
        parser.feed(parser.text)
    return Markup(tuple(parser.links), parser.has_import_map, parser.head_end)


def read_style(content: bytes) -> Markup:
    return Markup(
        tuple(
            Link(found[url].decode(errors="replace").strip(), "style" if found[url - 1] else "other", *found.span(url))
            for found in _STYLE_LINK.finditer(content)
            for url in (2, 4)
            if found[url]
        )
    )


class _PageParser(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text
        self.links: list[Link] = []
        self.has_import_map = False
        self.head_end: int | None = None
        self._line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: (value or "").strip().lower() for name, value in attrs}
        self.has_import_map |= tag == "script" and values.get("type") == "importmap"
        offset = self._position()
        for found in _ATTRIBUTE.finditer(self.get_starttag_text() or ""):
            if found[1].lower() in _URL_ATTRIBUTES:
                start, end = found.span(found.lastindex or 0)
                url = html.unescape(found.string[start:end].encode("latin-1").decode(errors="replace"))
                self.links.append(Link(url, _kind(tag, values), offset + start, offset + end, offset))

    def handle_endtag(self, tag: str) -> None:
        if tag == "head" and self.head_end is None:
            self.head_end = self._position()

    def _position(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column


def _kind(tag: str, values: dict[str, str]) -> LinkKind:
    if tag == "script" and values.get("type") == "module":
        return "module"
    if tag == "script" and re.fullmatch(r"|.*(java|ecma|type)script", values.get("type", "")):
        return "classic"
    return "style" if tag == "link" and "stylesheet" in values.get("rel", "").split() else "other"
