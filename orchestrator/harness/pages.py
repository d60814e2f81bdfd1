"""The pages that a harness has on show, and what they held when it looked."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from engines.errors import SurfaceNotOpen
from engines.page import Page


@dataclass(frozen=True)
class Shown:
    """`name` is a surface's, or None for the host page."""

    page: Page
    name: str | None = None
    url: str | None = None

    @property
    def label(self) -> str:
        return self.name or f"host page ({self.url})"

    @asynccontextmanager
    async def expected_open(self) -> AsyncIterator[Page]:
        """If the page turns out to have closed, the error says how to open it again."""
        try:
            yield self.page
        except SurfaceNotOpen as error:
            again = f"`preview-open {self.name}`, or use --host" if self.name else "`preview-navigate`"
            raise SurfaceNotOpen(f"{error} Open it again with {again}.") from error


@dataclass(frozen=True)
class View:
    """What a page showed. `closed` when it closed itself before we could look. `screenshot` is a PNG."""

    text: str = ""
    url: str | None = None
    closed: bool = False
    screenshot: bytes | None = None
    markup: str = ""
    blank: bool = False
