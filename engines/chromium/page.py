"""One document in Chromium: the host page or a surface."""

import asyncio
import json
from collections.abc import Callable
from typing import Any

from engines.base import deadline, file_of, script
from engines.chromium.cdp import ProtocolError, Target
from engines.errors import NavigationFailed, SurfaceNotOpen

POLL_SECONDS = 0.015


class ChromiumPage:
    def __init__(self, target: Target, label: str, patience: Callable[[], float]) -> None:
        self.target = target
        self._label = label
        self._patience = patience

    async def call(self, helper: str, *args: object) -> Any:
        async with deadline(self._patience(), f"The {self._label}"):
            return await self._call(helper, *args)

    async def wait_loaded(self) -> None:
        while True:
            state = await self._call("state")
            if state["url"].startswith("chrome-error:"):
                raise NavigationFailed(f"{file_of(self.target.url) or self.target.url} did not load.")
            if state["ready"]:
                return
            await asyncio.sleep(POLL_SECONDS)

    async def _call(self, helper: str, *args: object) -> Any:
        source = f"{script('engines', 'page.js')}\npageHelpers(window).{helper}(...{json.dumps(args)})"
        while True:
            try:
                return await self.target.evaluate(source, await self._own_world())
            except ProtocolError:
                # The document was replaced under us; the next one will do.
                await asyncio.sleep(POLL_SECONDS)
            except SurfaceNotOpen:
                raise SurfaceNotOpen(f"The {self._label} has closed.") from None

    async def _own_world(self) -> int:
        world = await self.target.send("Page.createIsolatedWorld", frameId=self.target.id, worldName="orchestrator")
        return int(world["executionContextId"])
