"""One recorded request with its answer, in the same form whichever program recorded it."""

import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

Headers = tuple[tuple[str, str], ...]
"""Their names are in lower case."""

_LARGEST_BODY = 500_000_000
_TEXT_TYPE = re.compile(r"text/|.*(json|script|xml|urlencoded|graphql)")


def header(headers: Headers, name: str) -> str:
    return next((value for key, value in headers if key == name), "")


def is_text(content_type: str) -> bool:
    return _TEXT_TYPE.match(content_type.partition(";")[0].lower()) is not None


def uncompressed(body: bytes, encoding: str) -> bytes:
    """Browsers export a body decoded, though its headers still name an encoding. Some proxies do not."""
    if encoding in ("gzip", "deflate"):
        with suppress(zlib.error):
            return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, _LARGEST_BODY)
    return body


@dataclass(frozen=True)
class Exchange:
    """`status` is 0 for a request that got no answer."""

    method: str
    url: str
    status: int
    request_headers: Headers = ()
    request_body: bytes = b""
    headers: Headers = ()
    read_body: Callable[[], bytes] | None = field(default=None, compare=False)
    """Gives it uncompressed. None if the recording lacks it."""
    started: str = ""
    resource_type: str = ""
    """Chrome's word for what it was asked for, such as `document`."""

    @property
    def content_type(self) -> str:
        return header(self.headers, "content-type").lower()

    @property
    def is_navigation(self) -> bool:
        """A tab asked for it. Only some recordings say so outright."""
        asked = dict(self.request_headers)
        if "sec-fetch-dest" in asked:
            return asked["sec-fetch-dest"] == "document" and "prefetch" not in asked.get("sec-purpose", "")
        if self.resource_type:
            return self.resource_type == "document"
        accepted = asked.get("accept") or self.content_type
        return accepted.startswith("text/html") and "x-requested-with" not in asked

    @property
    def is_page(self) -> bool:
        if not (self.method == "GET" and self.status == 200 and self.read_body and self.is_navigation):
            return False
        is_download = header(self.headers, "content-disposition").lower().startswith("attachment")
        return not is_download and re.match(r"text/(html|plain)|application/xhtml", self.content_type) is not None
