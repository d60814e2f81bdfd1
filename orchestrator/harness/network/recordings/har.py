"""Reads a HAR file, as Chrome, Firefox, Safari, Playwright and `site record` write it.

The file stays in memory as it is, and an entry or a body is decoded when it is needed. The standard library's parser
would take several times the file's size.
"""

import base64
import codecs
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import urlencode, urljoin, urlsplit

import msgspec
from msgspec import Raw, Struct, field

from orchestrator.errors import UsageError
from orchestrator.harness.network.recordings.exchange import Exchange, Headers, header, uncompressed
from orchestrator.text import shortened

FORMAT = 1
"""Of what we add to HAR, under `log._orchestrator`."""
SIZE_LIMIT = 500_000_000

_NO_TEXT = Raw(b"null")
_BASE64 = re.compile(rb'"(?:[A-Za-z0-9+/]++|\\[/nr]|\\u002[bBfF])*+(?:=|\\u003[dD]|\\[nr])*+"')
_ESCAPES = re.compile(rb"\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(\\u[dD][89a-fA-F]\w\w)")
# Playwright names a body that it keeps beside the recording by its hash. No other file is ever read.
_ATTACHMENT = re.compile(r"(resources/)?[0-9a-f]{40}(\.\w+)?")
_FIREFOX_CUTS_AT = 1024 * 1024
_HAVE_NO_BODY = (204, 205, 301, 302, 303, 307, 308)


class _Pair(Struct, gc=False):
    name: str
    value: str | int | float | None = ""


class _Content(Struct, rename="camel"):
    text: Raw = _NO_TEXT
    encoding: str | None = None
    mime_type: str | None = None
    size: float | None = None
    params: list[_Pair] | None = None
    file: str | None = field(default=None, name="_file")


class _Request(Struct, rename="camel"):
    url: str
    method: str = "GET"
    headers: list[_Pair] | None = None
    cookies: list[_Pair] | None = None
    post_data: _Content | None = None


class _Response(Struct):
    status: int | None = 0
    headers: list[_Pair] | None = None
    cookies: list[_Pair] | None = None
    content: _Content | None = None
    redirect: str | None = field(default=None, name="redirectURL")


class _Entry(Struct):
    request: _Request
    response: _Response | None = None
    pageref: str | None = None
    started: str | None = field(default=None, name="startedDateTime")
    resource_type: str | None = field(default=None, name="_resourceType")


class _Page(Struct):
    id: str = ""
    title: str | None = None


class _Ours(Struct):
    format: int = FORMAT
    local_storage: dict[str, dict[str, str]] = field(default_factory=dict, name="localStorage")


class _Log(Struct):
    entries: list[Raw]
    pages: list[_Page] | None = None
    ours: _Ours = field(default_factory=_Ours, name="_orchestrator")


class _File(Struct):
    log: _Log


_ENTRY = msgspec.json.Decoder(_Entry, strict=False)


@dataclass(frozen=True)
class Har:
    name: str
    entries: list[Raw]
    addresses: Mapping[str, str]
    """Those that the list of pages names, by its ids. Unlike a request's, they have their fragments."""
    local_storage: Mapping[str, Mapping[str, str]]
    """By origin."""
    attachment: Callable[[str], Callable[[], bytes] | None]

    def exchanges(self) -> Iterator[tuple[int, Exchange]]:
        """Each request for the web, with its entry's index. Refuses an entry that is damaged."""
        for index, raw in enumerate(self.entries):
            try:
                entry = _ENTRY.decode(raw)
                if re.match(r"(http|ws)s?://", entry.request.url, re.IGNORECASE):
                    _check(entry)
                    yield index, self._exchange(entry)
            except (msgspec.DecodeError, ValueError) as error:
                cause = str(error).replace("`$.", "`").rstrip(".")
                raise _damaged(self.name, f"is damaged in entry {index + 1}: {cause}") from None

    def __getitem__(self, index: int) -> Exchange:
        return self._exchange(_ENTRY.decode(self.entries[index]))

    def _exchange(self, entry: _Entry) -> Exchange:
        request, response = entry.request, entry.response or _Response()
        content, status = response.content or _Content(), max(response.status or 0, 0)
        asked, headers = _headers(request.headers), _headers(response.headers)
        read_body = self._reader(content)
        if status == 304:
            # The body is from the browser's cache, which a replay does not have.
            status = 200
        elif read_body is None and (request.method in ("HEAD", "OPTIONS") or _is_empty(status, content, headers)):
            read_body = bytes
        mime_type = content.mime_type if "/" in (content.mime_type or "") else None
        headers = _with_default(headers, "content-type", mime_type)
        headers = _with_default(headers, "location", response.redirect if 300 <= status < 400 else None)
        headers += tuple(("set-cookie", f"{one}; Path=/") for one in _unlisted(response.cookies, headers))
        if content.encoding != "base64" and not content.file:
            headers = tuple((name, _as_utf8(value) if name == "content-type" else value) for name, value in headers)
        asked += tuple(("cookie", one) for one in _unlisted(request.cookies, asked))
        sent = request.post_data or _Content()
        read_sent, form = self._reader(sent), urlencode([(one.name, one.value) for one in sent.params or ()])
        return Exchange(
            request.method.upper(),
            _normal_url(request.url),
            status if 200 <= status < 600 else 0,
            _with_default(asked, "content-type", sent.mime_type),
            uncompressed(read_sent(), header(asked, "content-encoding")) if read_sent else form.encode(),
            headers,
            read_body and (lambda: uncompressed(read_body(), header(headers, "content-encoding"))),
            entry.started or "",
            "frame" if self._is_frame(entry, asked, headers) else entry.resource_type or "",
        )

    def _is_frame(self, entry: _Entry, asked: Headers, headers: Headers) -> bool:
        """Safari, and Chrome over http, say so only by the page that asked for it."""
        page = self.addresses.get(entry.pageref or "", "").partition("#")[0]
        if not page or page == entry.request.url or "html" not in header(headers, "content-type"):
            return False
        site = urljoin(page, "/")
        return header(asked, "referer") in (page, page if entry.request.url.startswith(site) else site)

    def _reader(self, content: _Content) -> Callable[[], bytes] | None:
        if content.file:
            return self.attachment(content.file) if _ATTACHMENT.fullmatch(content.file) else None
        if not _has_text(content):
            return None
        is_long = (content.size or 0) > _FIREFOX_CUTS_AT and _FIREFOX_CUTS_AT <= len(
            content.text
        ) < 3 * _FIREFOX_CUTS_AT
        if is_long and _FIREFOX_CUTS_AT in (len(body := _body_of(content)), len(body.decode(errors="replace"))):
            return None
        return partial(_body_of, content)


def read_har(path: Path) -> Har:
    """Also the zip that Playwright writes."""
    _check_size(path.name, path.stat().st_size)
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK"
    content, attachment = _from_zip(path) if is_zip else (path.read_bytes(), partial(_beside, path.parent))
    log = _log_in(path.name, content)
    if log.ours.format > FORMAT:
        raise UsageError("newer-format", f"A newer orchestrator wrote {path.name}: upgrade.")
    titles = {page.id or str(number): page.title or "" for number, page in enumerate(log.pages or ())}
    addresses = {id: title for id, title in titles.items() if re.fullmatch(r"https?://\S+", title)}
    return Har(path.name, log.entries, addresses, log.ours.local_storage, attachment)


def _log_in(name: str, content: bytes) -> _Log:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise UsageError("bad-recording", f"{name} is UTF-16 text: save it as UTF-8.")
    if content.startswith(b"version https://git-lfs"):
        raise UsageError("bad-recording", f"{name} is a Git LFS pointer, not the recording: run `git lfs pull`.")
    if not re.search(rb"\S", content):
        raise _damaged(name, "is empty")
    start = len(codecs.BOM_UTF8) if content.startswith(codecs.BOM_UTF8) else 0
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(memoryview(content)[start:], type=_File).log
    # A browser writes half of a surrogate pair where a text was cut, and the parser takes none.
    mended = bytearray(content)
    for escape in _ESCAPES.finditer(content):
        if escape[1]:
            mended[escape.start() : escape.end()] = rb"\ufffd"
    try:
        return msgspec.json.decode(memoryview(mended)[start:], type=_File).log
    except msgspec.ValidationError as error:
        raise _damaged(name, f"is JSON, but no HAR file: {str(error).replace('`$.', '`')}") from None
    except msgspec.DecodeError as error:
        if not (found := re.fullmatch(r"JSON is malformed: (.*) \(byte (\d+)\)", str(error))):
            raise _damaged(name, "ends in the middle, so it was not saved whole") from None
        line = content.count(b"\n", 0, start + int(found[2])) + 1
        raise _damaged(name, f"is not valid JSON: {found[1]} in line {line}") from None


def _from_zip(path: Path) -> tuple[bytes, Callable[[str], Callable[[], bytes] | None]]:
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(f"The content of {path.name}", sum(one.file_size for one in archive.infolist()))
            files = {name: archive.read(name) for name in archive.namelist()}
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise _damaged(path.name, f"is a zip that cannot be read: {error}") from None
    names = [name for name in files if name.endswith(".har")]
    if len(names) != 1:
        raise _damaged(path.name, f"is a zip with {len(names)} .har files, not one")
    return files[names[0]], lambda name: partial(files.__getitem__, name) if name in files else None


def _beside(folder: Path, name: str) -> Callable[[], bytes] | None:
    file = folder.resolve() / name
    return file.read_bytes if file.is_file() and file.resolve() == file else None


def _check_size(name: str, size: int) -> None:
    if size > SIZE_LIMIT:
        raise UsageError(
            "limit-exceeded",
            f"{name} is larger than the {SIZE_LIMIT // 1_000_000} MB that a recording may be: record fewer pages.",
        )


def _check(entry: _Entry) -> None:
    content = (entry.response and entry.response.content) or _Content()
    if _has_text(content) and content.encoding == "base64" and not _BASE64.fullmatch(content.text):
        raise ValueError(f"the body of {shortened(entry.request.url.partition('?')[0], 100)} is not valid base64")


def _damaged(name: str, cause: str) -> UsageError:
    return UsageError("bad-recording", f"{name} {cause}. Record or export it again.")


def _has_text(content: _Content) -> bool:
    return bytes(memoryview(content.text)[:1]) == b'"' and len(content.text) > len('""')


def _is_empty(status: int, content: _Content, headers: Headers) -> bool:
    """As opposed to a body that the export has left out."""
    length = header(headers, "content-length")
    # Safari gives a size of 0 for whatever came from its cache.
    may_be = content.text == Raw(b'""') or not re.search("script|css|html|image|font", content.mime_type or "")
    is_said_to_be = length == "0" or (content.size == 0 and not length and may_be)
    return status in _HAVE_NO_BODY or status >= 400 or is_said_to_be


def _body_of(content: _Content) -> bytes:
    text: str = json.loads(str(content.text, errors="replace"))
    if content.encoding != "base64":
        return text.encode(errors="replace")
    with suppress(ValueError):
        return base64.b64decode(f"{text}==")
    return b""


def _headers(pairs: list[_Pair] | None) -> Headers:
    """Browsers join a repeated header's values with line breaks or commas, and list HTTP/2's own fields too."""
    return tuple(
        (name, line.strip())
        for one in pairs or ()
        if not (name := one.name.lower()).startswith(":")
        for line in _lines_of(name, "" if one.value is None else str(one.value))
    )


def _lines_of(name: str, value: str) -> list[str]:
    return re.split(r"\n|, (?=[^\s=;,]+=)", value) if name == "set-cookie" else value.split("\n")


def _unlisted(cookies: list[_Pair] | None, headers: Headers) -> list[str]:
    """Some exports give cookies only in a list of their own."""
    in_headers = " ".join(value for name, value in headers if name.endswith("cookie")) if cookies else ""
    return [f"{one.name}={one.value}" for one in cookies or () if f"{one.name}=" not in in_headers]


def _with_default(headers: Headers, name: str, value: str | None) -> Headers:
    return (*headers, (name, value)) if value and not header(headers, name) else headers


def _as_utf8(content_type: str) -> str:
    """A body that stands in the file as text was decoded from whatever its charset was."""
    if "charset" in content_type.lower():
        return re.sub(r"(?i)charset=[^;]*", "charset=utf-8", content_type)
    return f"{content_type}; charset=utf-8" if re.match(r"text/|.*(script|xml)", content_type) else content_type


def _normal_url(url: str) -> str:
    """As the proxy sees it, but with any user name and password, which cleaning must see."""
    parts = urlsplit(re.sub(r"(?i)^ws", "http", url))
    user, at, host = parts.netloc.rpartition("@")
    host = host.lower().removesuffix(":443" if parts.scheme == "https" else ":80")
    return parts._replace(netloc=f"{user}{at}{host}", path=parts.path or "/", fragment="").geturl()
