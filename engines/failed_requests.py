"""A request of the extension's that the browser has failed. `js/failed-requests.js` notes them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class FailedRequest:
    """`script`, `line` and `column` say where it was made, and `page` in which page or worker."""

    url: str
    began: float
    ended: float
    with_credentials: bool = False
    page: str = ""
    view: str | None = None
    """The kind of realm, where the realm or its engine knows it."""
    script: str = ""
    line: int | None = None
    column: int | None = None

    @classmethod
    def from_json(cls, row: Mapping[str, Any]) -> "FailedRequest":
        script, line, column = row["place"].rsplit(":", 2)
        url, times = row["url"].partition("#")[0], (row["began"] / 1000, row["ended"] / 1000)
        return cls(url, *times, row["withCredentials"], row["page"], row["view"], script, int(line), int(column))
