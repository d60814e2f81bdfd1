"""The requests that reached the proxy from pages and extensions."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

from engines.recent import Recent
from orchestrator.harness.network.cors import Answered

REQUESTS_KEPT = 500
_ANSWERS_KEPT = 5000

Purpose = Literal["tab", "frame", "part", "data"]
"""`part` is a page's image, font, style sheet, script or media. `data` is what a script asks for."""

_PART_DESTINATIONS = ("audio", "font", "image", "script", "style", "track", "video")
_SCRIPT_DESTINATIONS = ("empty", "script", "websocket", "worker")
_PASSIVE_TYPES = ("text/html", "text/css", "image/", "video/", "audio/", "application/font")
_FIREFOX_SERVICES = (".services.mozilla.com", ".cdn.mozilla.net", ".telemetry.mozilla.org", "aus5.mozilla.org")


@dataclass(frozen=True)
class Request:
    """`status` is None for a request that was blocked or got no answer."""

    time: float
    method: str
    url: str
    status: int | None = None
    seconds: float = 0.0
    blocked: bool = False
    content: bytes = b""
    """Its body's start. That of a request which is passed on to a real host is not read."""
    is_from_a_script: bool = False
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """Their names are in lower case."""
    is_unrecorded: bool = False
    """There are recordings, and they lack it."""

    @property
    def body(self) -> str:
        return self.content.decode(errors="replace")


class Traffic:
    def __init__(self) -> None:
        self.requests: Recent[Request] = Recent(maxlen=REQUESTS_KEPT)
        self.under_way: list[Request] = []
        # Only a script can fail for want of an answer: a missing image or font throws nothing.
        self.unanswered: dict[str, Request] = {}
        self.missing_parts: dict[str, Request] = {}
        self.unrecorded: dict[str, Request] = {}
        """What the recordings lack, by its method and its address with no query. Each is the first such request."""
        self.answered: Recent[Answered] = Recent(maxlen=_ANSWERS_KEPT)
        """What the user's files gave to scripts of other origins, preflights included, and each redirect."""

    def note_answer(self, request: Request, status: int, headers: Iterable[tuple[str, str]]) -> None:
        asked = dict(request.headers)
        # Firefox calls a request with a host permission same-origin too, but gives it no referrer.
        is_within_a_site = asked.get("sec-fetch-site") == "same-origin" and "referer" in asked
        if purpose_of(asked) == "data" and (not is_within_a_site or status // 100 == 3):
            self.answered.append(Answered(time.time(), request.method, request.url, asked, status, dict(headers)))

    def add_unrecorded(self, request: Request) -> None:
        address = request.url.partition("?")[0]
        if len(self.unrecorded) < REQUESTS_KEPT and not address.endswith("/favicon.ico"):
            kind = "WebSocket" if "upgrade" in dict(request.headers) else request.method
            self.unrecorded.setdefault(f"{kind} {address}", request)

    def add(self, request: Request, headers: Mapping[str, str], *, as_asked: bool = False) -> None:
        """`as_asked`: the user's own route gave this answer, so it explains no error."""
        if request.url.endswith("/favicon.ico"):
            return
        self.requests.append(request)
        if as_asked:
            return
        if request.status is None and _is_for_script(headers):
            _keep(self.unanswered, request)
        elif (request.blocked or request.status == 404) and purpose_of(headers) == "part":
            _keep(self.missing_parts, request)


def _keep(requests: dict[str, Request], request: Request) -> None:
    if len(requests) < REQUESTS_KEPT:
        requests.setdefault(request.url, request)


def purpose_of(headers: Mapping[str, str]) -> Purpose:
    """Only a request to an https address says what it is for. For the others we go by what it accepts."""
    if destination := headers.get("sec-fetch-dest"):
        named: dict[str, Purpose] = {"document": "tab", "iframe": "frame", "frame": "frame"}
        return "part" if destination in _PART_DESTINATIONS else named.get(destination, "data")
    if "upgrade-insecure-requests" in headers:
        return "tab"
    return "data" if _is_for_script(headers) or headers.get("accept", "").startswith("text/html") else "part"


def is_from_a_script(method: str, headers: Mapping[str, str]) -> bool:
    """Not a page, one of its parts, a preflight, or what a browser fetches by itself, such as a web manifest."""
    is_search_description = "accept" not in headers and headers.get("sec-fetch-mode") == "no-cors"
    is_data = purpose_of(headers) == "data" and headers.get("sec-fetch-dest") != "manifest"
    return is_data and method != "OPTIONS" and not is_search_description


def is_browsers_own(url: str, headers: Mapping[str, str]) -> bool:
    # Chromium's own requests, unlike any that a page can make, have no Accept header.
    unasked = "accept" not in headers and "upgrade" not in headers
    return unasked or (urlsplit(url).hostname or "").endswith(_FIREFOX_SERVICES)


def _is_for_script(headers: Mapping[str, str]) -> bool:
    if destination := headers.get("sec-fetch-dest"):
        return destination in _SCRIPT_DESTINATIONS
    return not headers.get("accept", "").startswith(_PASSIVE_TYPES)
