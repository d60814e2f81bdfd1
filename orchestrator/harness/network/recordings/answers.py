"""A recorded answer as it is sent today: to another browser, on another day, with no login before it."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime
from pathlib import Path

from orchestrator.harness.network.recordings.exchange import Exchange, Headers, header
from orchestrator.harness.network.recordings.recording import resource_of
from orchestrator.harness.network.recordings.replay import Recorded, Replay
from orchestrator.harness.network.traffic import Request, purpose_of

# These describe the recorded connection, or would make the browser keep, upgrade or report something.
_NOT_REPLAYED = {
    *("connection", "content-encoding", "content-length", "keep-alive", "trailer", "transfer-encoding", "upgrade"),
    *("age", "cache-control", "date", "expires", "content-digest", "use-as-dictionary"),
    *("alt-svc", "clear-site-data", "critical-ch", "nel", "report-to", "reporting-endpoints"),
    "strict-transport-security",
}
_VALID_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_EXPIRES = re.compile(r";\s*expires=([^;]*)", re.IGNORECASE)
_START_OF_PAGE = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|<!--.*?-->|<\?xml[^>]*>|<!doctype[^>]*>|<html[^>]*>)*+(?:<head(?:\s[^>]*)?>)?",
    re.I | re.S,
)
_RESTORE_STORAGE = Path(__file__).with_name("restore-storage.js")


@dataclass(frozen=True)
class RecordedReply:
    status: int
    headers: Headers
    body: bytes = b""


def reply_to(request: Request, replay: Replay, by_address: Recorded) -> RecordedReply | None:
    """None if its body asks a question that was not recorded."""
    asked = dict(request.headers)
    recorded = replay.find(request.url, request.method, request.body, asked.get("range", ""))
    if recorded is None:
        is_preflight = request.method == "OPTIONS"
        return RecordedReply(204, _preflight_headers(by_address.latest, asked)) if is_preflight else None
    is_page_load = purpose_of(asked) == "tab" and recorded.latest.is_page
    exchange = replay.answer(recorded, is_page_load=is_page_load)
    headers, body = _headers_for(exchange, asked), (exchange.read_body or bytes)()
    if is_page_load:
        stored = recorded.recording.har.local_storage.get(resource_of(request.url)[0], {})
        headers, body = _with_local_storage((*_earlier_cookies(exchange, asked), *headers), body, stored)
    return RecordedReply(exchange.status, headers, body)


def _headers_for(exchange: Exchange, asked: Mapping[str, str]) -> Headers:
    replayed = []
    for name, value in exchange.headers:
        if name == "set-cookie":
            value = _unexpired(value, exchange.started)
        elif name == "access-control-allow-origin" and _is_extension(value) and _is_extension(asked.get("origin", "")):
            # Its id differs between browsers and installations.
            value = asked["origin"]
        if name not in _NOT_REPLAYED and _VALID_NAME.fullmatch(name):
            replayed.append((name, re.sub(r"[\x00-\x1f\x7f]", " ", value).strip()))
    return tuple(replayed)


def _preflight_headers(exchange: Exchange, asked: Mapping[str, str]) -> Headers:
    """For a preflight that was not recorded. If its request was allowed from elsewhere, then so was it."""
    allowed = tuple(one for one in _headers_for(exchange, asked) if one[0].startswith("access-control-allow-"))
    return allowed and (
        *(one for one in allowed if one[0].endswith(("origin", "credentials"))),
        ("access-control-allow-methods", asked.get("access-control-request-method", "*")),
        ("access-control-allow-headers", asked.get("access-control-request-headers", "*")),
    )


def _earlier_cookies(page: Exchange, asked: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Sets those that the page was asked for with, since its scripts may read them to see who is logged in."""
    present = {one.partition("=")[0].strip() for one in asked.get("cookie", "").split(";")}
    recorded = (one.strip() for name, value in page.request_headers if name == "cookie" for one in value.split(";"))
    secure = "; Secure" if page.url.startswith("https:") else ""
    for cookie in recorded:
        if "=" in cookie and cookie.isprintable() and cookie.partition("=")[0] not in present:
            yield "set-cookie", f"{cookie}; Path=/{secure}"


def _with_local_storage(headers: Headers, page: bytes, items: Mapping[str, str]) -> tuple[Headers, bytes]:
    """The page, with a script ahead of its own that fills `localStorage` as it was when the page was recorded."""
    start = _START_OF_PAGE.match(page)
    if not (items and start and header(headers, "content-type").startswith("text/html")):
        return headers, page
    written = json.dumps(json.dumps(dict(items)))[1:-1].replace("<", "\\u003c")
    script = _RESTORE_STORAGE.read_text("utf-8").replace("__ITEMS__", written).encode()
    source = f"'sha256-{base64.b64encode(hashlib.sha256(script).digest()).decode()}'"
    allowing = tuple(
        (name, _allowing(value, source) if name.startswith("content-security-policy") else value)
        for name, value in headers
    )
    return allowing, b"%b<script>%b</script>%b" % (start[0], script, page[start.end() :])


def _allowing(policy: str, source: str) -> str:
    def widened(directive: re.Match[str]) -> str:
        # A hash would switch 'unsafe-inline' off.
        allows_any = "'unsafe-inline'" in directive[0] and not re.search("'(nonce-|sha|strict-dynamic)", directive[0])
        return directive[0] if allows_any else f"""{directive[0].replace("'none'", "")} {source}"""

    return re.sub(r"(?:script-src(?:-elem)?|default-src)\s[^;,]*", widened, policy)


def _is_extension(origin: str) -> bool:
    return origin.startswith(("chrome-extension://", "moz-extension://"))


def _unexpired(cookie: str, recorded_at: str) -> str:
    """A date that had passed already is how a site removes a cookie."""
    with suppress(ValueError, TypeError):
        if (found := _EXPIRES.search(cookie)) and parsedate_to_datetime(found[1]) < datetime.fromisoformat(recorded_at):
            return cookie
    return _EXPIRES.sub("", cookie)
