"""One recorded request with its answer, in the same form whichever program recorded it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

Headers = tuple[tuple[str, str], ...]
"""Their names are in lower case."""

_TEXT_TYPE = re.compile(r"text/|.*(json|script|xml|urlencoded|graphql)")


def header(headers: Headers, name: str) -> str:
    return next((value for key, value in headers if key == name), "")


def is_text(content_type: str) -> bool:
    return _TEXT_TYPE.match(content_type.partition(";")[0].lower()) is not None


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
    def is_page(self) -> bool:
        """It was shown in a tab. Only some recordings say so outright."""
        if not (self.method == "GET" and self.status == 200 and self.read_body):
            return False
        asked = dict(self.request_headers)
        if "sec-fetch-dest" in asked:
            is_ahead_of_time = "prefetch" in asked.get("sec-purpose", "")
            return asked["sec-fetch-dest"] == "document" and not is_ahead_of_time and self._is_shown
        if self.resource_type:
            return self.resource_type == "document" and self._is_shown
        asks_for_a_page = asked.get("accept", "text/html").startswith("text/html") and "x-requested-with" not in asked
        return asks_for_a_page and "html" in self.content_type

    @property
    def _is_shown(self) -> bool:
        is_download = header(self.headers, "content-disposition").lower().startswith("attachment")
        return not is_download and re.match(r"text/(html|plain)|application/xhtml", self.content_type) is not None
