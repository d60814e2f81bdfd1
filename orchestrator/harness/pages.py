"""The pages that a harness has on show, and what they held when it looked."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from engines.area import Area
from engines.errors import SurfaceNotOpen
from engines.page import Page

_WIDEST_PICTURED, _TALLEST_PICTURED = 4000, 8000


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
class Layout:
    """Where things lay in a page as its picture was taken. `target` is that of the step."""

    pictured: Area
    in_view: Area
    target: Area | None = None
    texts: tuple[tuple[str, Area], ...] = ()
    has_more: bool = False
    """The page is larger than the picture."""
    is_of_later_visit: bool = False
    """The page was shown again for the picture, and its text was no longer the same."""


@dataclass(frozen=True)
class View:
    """What a page showed. `closed` when it closed itself before we could look. `screenshot` is a PNG."""

    text: str = ""
    url: str | None = None
    closed: bool = False
    screenshot: bytes | None = None
    markup: str = ""
    blank: bool = False
    layout: Layout | None = None


async def report_picture(page: Page, target: Area | None = None, *, whole: bool = False) -> tuple[bytes, Layout]:
    """Of what is in view. The page may notice a `whole` one, so that is only for when nothing more is judged."""
    view = area = (await page.state()).in_view
    full = await page.area_to_picture(None, True)
    if whole:
        width, height = min(full.width, _WIDEST_PICTURED), min(full.height, _TALLEST_PICTURED)
        area = Area(full.x, max(full.y, view.bottom - height), width, height)
    layout = Layout(area, view, target, tuple(await page.text_areas()), has_more=not area.holds(full))
    return await page.picture_of(area), layout
