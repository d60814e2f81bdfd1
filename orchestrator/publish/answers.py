"""Reading what a store says: its records, and its own words when it says no."""

import json
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from typing import TypeVar

from httpx2 import Headers
from pydantic import BaseModel, ConfigDict, ValidationError

from engines.masking import Keys
from orchestrator.errors import Refusal
from orchestrator.text import indent

GO_ON = "Run the same command again: it goes on from here."
_LONGEST_PAGE = 2000


class Unanswered(Refusal):
    """The store may or may not have acted."""

    def __init__(self, cause: str) -> None:
        super().__init__("store-unavailable", f"{cause}\n{GO_ON}")


class Record(BaseModel):
    """The part of an answer that we use."""

    model_config = ConfigDict(frozen=True)


R = TypeVar("R", bound=Record)


@dataclass(frozen=True)
class Answer:
    host: str
    status: int
    headers: Headers = field(repr=False)
    body: bytes = field(repr=False)
    secrets: Keys

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    def check(self, advice: str) -> None:
        """Raises unless the store agreed. `advice` follows the store's words."""
        if 300 <= self.status < 400:
            raise Refusal(
                "store-redirect",
                f"{self.host} redirects to {self.headers.get('location', 'nowhere')}, and credentials follow no "
                "redirect: check the store's address, and any proxy.",
            )
        if not self.ok:
            raise self.refusal("bad-credentials" if self.status == 401 else "store-refused", advice)

    def read(self, shape: type[R], advice: str, *, confidential: bool = False) -> R:
        """A `confidential` success is never quoted."""
        self.check(advice)
        try:
            return shape.model_validate_json(self.body)
        except ValidationError:
            said = f"{self.host} answered {self.status}." if confidential else self.quoted
            raise Unanswered(f"{said}\nThat is not what the store's API documents.") from None

    def refusal(self, code: str, advice: str) -> Refusal:
        return Refusal(code, f"{self.quoted}\n{advice}")

    @property
    def quoted(self) -> str:
        try:
            words = self.secrets.hide("\n".join(_rows(json.loads(self.body))))
        except (ValueError, RecursionError):
            # Hidden first, or the cut could leave half of a secret.
            words = self.secrets.hide(self.body.decode(errors="replace")).strip()[:_LONGEST_PAGE]
        return f"{self.host} answered {self.status}" + (f":\n{indent(words)}" if words else ".")

    @property
    def retry_after(self) -> int | None:
        """In seconds. The header may give those, or a date."""
        written = self.headers.get("retry-after", "").strip()
        if written.isdecimal():
            return int(written)
        date = parsedate_tz(written)
        return max(0, math.ceil(mktime_tz(date) - time.time())) if date else None


def _rows(value: object, path: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _rows(inner, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for inner in value:
            yield from _rows(inner, path)
    else:
        text = value if isinstance(value, str) else json.dumps(value)
        yield f"{path}: {text}" if path else text
