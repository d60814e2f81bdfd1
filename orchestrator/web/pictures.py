"""Pictures of what the preview's browsers show. One is taken only when its page may look otherwise."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from engines.errors import BrowserDied, EngineError, SurfaceNotOpen
from manifest_adapters.surfaces import declared_surfaces
from orchestrator.browsers import Browser
from orchestrator.errors import Refusal
from orchestrator.harness.harness import Harness
from orchestrator.preview.live import Preview
from orchestrator.web.board import Board
from orchestrator.web.documents import data_url

HOST_PAGE = "content"
# A page is looked at often just after a change, and seldom once it has been still.
_SHORTEST_WAIT, _LONGEST_WAIT, _SLOWING = 0.1, 1.5, 1.3


@dataclass(frozen=True)
class Picture:
    """`caption` says why there is no `image`."""

    image: str | None = None
    caption: str | None = None
    can_open: bool = False
    surface: str | None = None


class Pictures:
    def __init__(self, preview: Preview, board: Board) -> None:
        self._preview = preview
        self._board = board
        self._taken: dict[Browser, tuple[object, Picture]] = {}
        self._wait, self._looked = _LONGEST_WAIT, 0.0

    @property
    def is_due(self) -> bool:
        return bool(self._taken) and time.monotonic() - self._looked > self._wait

    async def refresh(self, browsers: Sequence[Browser], surface: str, *, after_input: bool = False) -> None:
        before = {} if after_input else self._taken
        found = await asyncio.gather(*(self._look(one, surface, before.get(one)) for one in browsers))
        now = dict(zip(browsers, found, strict=True))
        has_changed = after_input or any(one not in before or now[one][1] != before[one][1] for one in now)
        self._wait = _SHORTEST_WAIT if has_changed else min(self._wait * _SLOWING, _LONGEST_WAIT)
        self._taken, self._looked = now, time.monotonic()
        self._board.publish("pictures", {browser.id: picture for browser, (_, picture) in now.items()})

    async def _look(
        self, browser: Browser, surface: str, last: tuple[object, Picture] | None
    ) -> tuple[object, Picture]:
        harness = self._preview.harnesses.get(browser)
        if self._preview.build_error:
            return None, Picture(caption="The extension does not build.")
        if harness and harness.install.refusal:
            return None, Picture(caption=f"{browser.title} refused this build.")
        if harness is None or harness.running is None:
            return None, Picture()
        try:
            if not harness.engine.alive:
                raise BrowserDied(f"{browser.title} has exited.")
            async with harness.guarded():
                shown = harness.shown(host=surface == HOST_PAGE)
                if (shown.name or HOST_PAGE) != surface:
                    raise SurfaceNotOpen(f"The {surface} is not open in {browser.title}.")
                look = shown.page, await shown.page.appearance()
                if last and last[0] == look:
                    return last
                return look, Picture(data_url("image/png", await shown.page.screenshot(None, False)), surface=surface)
        except (EngineError, Refusal) as error:
            return None, Picture(caption=str(error), can_open=True)


async def show_surface(harness: Harness, surface: str | None) -> None:
    """If it does not open, the verdict says why."""
    if harness.running and harness.engine.alive:
        with suppress(EngineError):
            async with harness.guarded():
                if surface not in declared_surfaces(harness.running.manifest):
                    await harness.close_surface()
                elif surface and not await _is_open(harness, surface):
                    await harness.open(surface)


async def _is_open(harness: Harness, surface: str) -> bool:
    with suppress(SurfaceNotOpen):
        return bool(harness.surface and harness.surface.name == surface and await harness.surface.page.state())
    return False
