"""The requests that reached the proxy from pages and extensions."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

REQUESTS_KEPT = 500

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


class Traffic:
    def __init__(self) -> None:
        self.requests: deque[Request] = deque(maxlen=REQUESTS_KEPT)
        # Only a script can fail for want of an answer: a missing image or font throws nothing.
        self.first_unanswered: Request | None = None

    def add(self, request: Request, headers: Mapping[str, str]) -> None:
        if request.url.endswith("/favicon.ico"):
            return
        self.requests.append(request)
        if request.status is None and _is_for_script(headers):
            self.first_unanswered = self.first_unanswered or request


def is_browsers_own(url: str, headers: Mapping[str, str]) -> bool:
    # Chromium's own requests, unlike any that a page can make, have no Accept header.
    unasked = "accept" not in headers and "upgrade" not in headers
    return unasked or (urlsplit(url).hostname or "").endswith(_FIREFOX_SERVICES)


def _is_for_script(headers: Mapping[str, str]) -> bool:
    if destination := headers.get("sec-fetch-dest"):
        return destination in _SCRIPT_DESTINATIONS
    return not headers.get("accept", "").startswith(_PASSIVE_TYPES)
