"""Reads what cannot be read on the page on show, and tries it in dark colours."""

import html
import re
from contextlib import suppress
from dataclasses import dataclass

from engines.base import file_of, is_own_address
from engines.errors import SurfaceNotOpen
from engines.legibility import Legibility, legibility_of
from orchestrator.build.kinds import PAGES, SCRIPTS
from orchestrator.harness.harness import Harness
from orchestrator.harness.network.site import fixture_pages
from orchestrator.verify.record.words import HOST_PAGE


@dataclass(frozen=True)
class Screen:
    """`place` is a packaged page's file, or `HOST_PAGE`."""

    place: str
    legibility: Legibility
    is_dark: bool = False
    may_be_faint_in_dark: bool = False
    """It was when only this page was switched. A browser that was started in dark has the last word."""


async def read_screen(harness: Harness, *, tries_dark: bool, is_new: bool) -> Screen | None:
    """A page that `is_new` loses nothing by a reload. On a web page, only the text that was added is judged."""
    with suppress(SurfaceNotOpen):
        shown = harness.shown()
        page, url = shown.page, (await shown.page.state()).url
        is_own = is_own_address(url)
        fixture = harness.site.fixture_at(url.partition("#")[0]) if url.startswith("http") else None
        if not (is_own or (fixture and fixture_pages()[fixture].suffix == ".html")):
            return None
        known = " ".join(html.unescape(fixture_pages()[fixture].read_text("utf-8")).split()) if fixture else ""

        async def look() -> Legibility:
            return await legibility_of(page, is_popup=shown.name == "popup", known_text=known)

        async def switch(*, is_dark: bool) -> None:
            await page.prefer_dark(is_dark)
            if is_new and is_own and any(name.endswith(SCRIPTS) for name in for_dark):
                await page.reload(harness.engine.patience)
            await harness.settler().settle()

        place, now = file_of(url) if is_own else HOST_PAGE, await look()
        is_dark, for_dark = harness.site.network.color_scheme == "dark", _files_for_dark(harness)
        if is_dark or not (tries_dark and for_dark) or _is_faint(now):
            return Screen(place, now, is_dark)
        await switch(is_dark=True)
        try:
            return Screen(place, now, may_be_faint_in_dark=_is_faint(await look()))
        finally:
            await switch(is_dark=False)
    return None


def _is_faint(found: Legibility) -> bool:
    return any(one.kind == "faint" for one in found.faults)


def _files_for_dark(harness: Harness) -> list[str]:
    files = harness.build.files
    return [
        name for name in files if name.endswith((*PAGES, *SCRIPTS, ".css")) and files.blobs[name].fact(_has_a_scheme)
    ]


def _has_a_scheme(content: bytes) -> bool:
    return re.search(rb"color-scheme|colorScheme", content) is not None
