"""Writes a cleaned recording as HAR 1.2, and says what it holds."""

import base64
import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.client import responses
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from orchestrator import __version__
from orchestrator.errors import UsageError
from orchestrator.harness.network.recordings.exchange import Exchange, Headers, header, is_text
from orchestrator.harness.network.recordings.har import FORMAT, SIZE_LIMIT
from orchestrator.sites.cleaning.cleaner import Storage

# A body is written whole and decoded.
_NO_LONGER_TRUE = ("content-encoding", "content-length", "transfer-encoding")
_EMAIL = re.compile(rb"(?<=[\w.+-])@(?:[A-Za-z0-9-]{2,60}\.){1,4}(?!png|jpe?g|svg|webp|gif|css|js)[a-z]{2,12}\b")
_UNKNOWN_TIME = "1970-01-01T00:00:00.000Z"


@dataclass
class Contents:
    """What has been written."""

    requests: int = 0
    lacking_bodies: int = 0
    hosts: dict[str, None] = field(default_factory=dict)
    email_addresses: set[bytes] = field(default_factory=set)
    size: int = 0


def write_har(path: Path, exchanges: Iterable[Exchange], addresses: Sequence[str], storage: Storage) -> Contents:
    """Whole or not at all. Of what a browser's export holds besides, such as stack traces, nothing is copied."""
    contents = Contents()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".recording-") as folder:
        with (draft := Path(folder, path.name)).open("w", encoding="utf-8", errors="replace") as file:
            file.writelines(_pieces(exchanges, addresses, storage, contents))
        contents.size = draft.stat().st_size
        if contents.size > SIZE_LIMIT:
            limit = SIZE_LIMIT // 1_000_000
            raise UsageError("limit-exceeded", f"The recording would be larger than {limit} MB: record fewer pages.")
        draft.replace(path)
    return contents


def _pieces(
    exchanges: Iterable[Exchange], addresses: Sequence[str], storage: Storage, contents: Contents
) -> Iterator[str]:
    """An entry at a time, so that a large recording is never in memory twice."""
    yield '{"log": {\n "entries": ['
    started = ""
    for exchange in exchanges:
        started = started or exchange.started
        yield ",\n" if contents.requests else "\n"
        yield json.dumps(_entry(exchange, contents), indent=1, ensure_ascii=False)
    pages = [
        {"id": f"page_{number}", "title": address, "startedDateTime": started or _UNKNOWN_TIME, "pageTimings": {}}
        for number, address in enumerate(addresses, 1)
    ]
    rest = {
        "version": "1.2",
        "creator": {"name": "orchestrator", "version": __version__},
        "pages": pages,
        "_orchestrator": {"format": FORMAT, "localStorage": storage},
    }
    yield f"\n ],{json.dumps(rest, indent=1, ensure_ascii=False)[1:]}}}\n"


def _entry(exchange: Exchange, contents: Contents) -> dict[str, Any]:
    body = exchange.read_body() if exchange.read_body else None
    contents.requests += 1
    contents.lacking_bodies += body is None or not exchange.status
    contents.hosts[urlsplit(exchange.url).netloc] = None
    if body and re.search("html|json", exchange.content_type):
        contents.email_addresses.update(_email_addresses_in(body))
    query = parse_qsl(urlsplit(exchange.url).query, keep_blank_values=True)
    message = {"httpVersion": "HTTP/1.1", "cookies": [], "headersSize": -1, "bodySize": -1}
    request: dict[str, object] = {
        "method": exchange.method,
        "url": exchange.url,
        "headers": _pairs(exchange.request_headers),
    }
    # One that is not text could not be cleaned, and the replay matches only by text.
    with suppress(UnicodeDecodeError):
        if text := exchange.request_body.decode():
            request["postData"] = {"mimeType": header(exchange.request_headers, "content-type"), "text": text}
    return {
        "startedDateTime": exchange.started or _UNKNOWN_TIME,
        "request": {**request, "queryString": [{"name": name, "value": value} for name, value in query], **message},
        "response": {
            "status": exchange.status,
            "statusText": responses.get(exchange.status, ""),
            "headers": _pairs(exchange.headers),
            "content": _content(exchange.content_type, body),
            "redirectURL": header(exchange.headers, "location"),
            **message,
        },
        "time": 0,
        "cache": {},
        "timings": {"send": 0, "wait": 0, "receive": 0},
        **({"_resourceType": exchange.resource_type} if exchange.resource_type else {}),
    }


def _email_addresses_in(body: bytes) -> Iterator[bytes]:
    for domain in _EMAIL.finditer(body):
        yield re.split(rb"[^\w.+-]", body[max(0, domain.start() - 64) : domain.start()])[-1] + domain[0]


def _pairs(headers: Headers) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in headers if name not in _NO_LONGER_TRUE]


def _content(content_type: str, body: bytes | None) -> dict[str, object]:
    """Text stays readable, so that a reader and a scanner of secrets can see what is committed."""
    if body is None:
        return {"size": -1, "mimeType": content_type}
    content = {"size": len(body), "mimeType": content_type}
    if not body or (is_text(content_type) and ("charset" not in content_type or "utf-8" in content_type)):
        with suppress(UnicodeDecodeError):
            return {**content, "text": body.decode()}
    return {**content, "text": base64.b64encode(body).decode(), "encoding": "base64"}
