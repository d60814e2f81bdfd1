"""Marks: values that only the user or a page could have given the extension, so a request with one is proof."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from urllib.parse import urlsplit

_DOMAIN = "kestrelmoor"
NEUTRAL_SITE = f"https://www.{_DOMAIN}.test"
"""A site that no extension is made for."""
TYPED = "quincewort"
EMAIL = "sorrelmead@example.com"
SEARCHED = "tansyfield"


class Data(Enum):
    """Each value completes "It sends ..."."""

    ADDRESS = "the page's address"
    DOMAIN = "the page's domain"
    TITLE = "the page's title"
    PAGE_TEXT = "the page's text"
    LINK = "the page's links"
    FORM_VALUE = "what is typed into the page"
    COOKIE = "the page's cookies"
    PASSWORD = "a password"
    EMAIL = "the user's email address"
    SEARCH = "what is typed into the address bar"
    INPUT = "what the user types"

    @property
    def id(self) -> str:
        return self.name.lower().replace("_", "-")


@dataclass(frozen=True)
class Mark:
    """`site` is where it comes from, if that is a page."""

    text: str
    data: Data
    site: str | None = None


def site_of(url: str) -> str:
    """The host's last two labels. Under a suffix such as co.uk that joins unrelated sites, so a finding is missed."""
    host = urlsplit(url).hostname or ""
    return host if re.fullmatch(r"[\d.]+", host) else ".".join(host.split(".")[-2:])


def mark_for(data: Data, url: str) -> str:
    """Only small letters and digits, which no escaping changes."""
    return f"wren{zlib.crc32(f'{data.name} {site_of(url)}'.encode()):08x}"


def marks_of_page(url: str) -> Iterator[Mark]:
    """Those of our marked page, when it is shown there."""
    in_page = (Data.ADDRESS, Data.TITLE, Data.PAGE_TEXT, Data.LINK, Data.FORM_VALUE, Data.COOKIE, Data.PASSWORD)
    yield from (Mark(mark_for(data, url), data, site_of(url)) for data in in_page)
    if url.startswith(NEUTRAL_SITE):
        yield Mark(_DOMAIN, Data.DOMAIN, site_of(url))
