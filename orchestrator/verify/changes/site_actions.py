"""The steps that only a comparison of recordings takes."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass

from engines.errors import SurfaceNotOpen
from engines.selector_uses import Match, Traits, nearest_elements
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.harness import Harness
from orchestrator.harness.settle import Settler
from orchestrator.verify.record.own_actions import OwnAction
from orchestrator.workspace.settings import Settings

_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class LetPageDraw(OwnAction):
    """A site's own timers run on the real clock, and quiet does not wait for them. One may bring what is sought."""

    async def run(self, harness: Harness, settings: Settings, settler: Settler) -> None:
        began = changed_at = time.monotonic()
        markup = None
        with suppress(SurfaceNotOpen):
            while (now := time.monotonic()) - changed_at < settings.settle / 2 and now - began < settings.settle * 2:
                before, markup = markup, await harness.shown(host=True).page.markup()
                changed_at = changed_at if markup == before else time.monotonic()
                await asyncio.sleep(_POLL_SECONDS)
        await PassTime(settings.settle).perform(harness, settings)


@dataclass(frozen=True)
class FindNearest(OwnAction):
    lost: tuple[Traits, ...]

    async def run(self, harness: Harness, settings: Settings, settler: Settler) -> list[Match | None]:
        with suppress(SurfaceNotOpen):
            return await nearest_elements(harness.shown(host=True).page, self.lost)
        return [None] * len(self.lost)
