"""Steps of the checks' experiments that measure or wait, and that no scenario needs."""

import asyncio
from dataclasses import dataclass

from engines.errors import NavigationFailed
from engines.loops import Loop
from orchestrator.harness.harness import Harness
from orchestrator.harness.idling import endless_loop
from orchestrator.harness.settle import Settler
from orchestrator.verify.record.own_actions import OwnAction
from orchestrator.workspace.settings import Settings


@dataclass(frozen=True)
class FollowLoops(OwnAction):
    """Returns a loop that is endless, with its place as the author wrote it."""

    async def run(self, harness: Harness, settings: Settings, settler: Settler) -> Loop | None:
        loop = await endless_loop(harness.engine)
        if loop and loop.file:
            return Loop(
                loop.what, loop.rounds, loop.seconds, *harness.build.source_place(loop.file, loop.line, loop.column)
            )
        return loop


@dataclass(frozen=True)
class TimeScripts(OwnAction):
    """Loads the host page again. Returns the seconds that the extension's scripts ran there, if the browser tells."""

    async def run(self, harness: Harness, settings: Settings, settler: Settler) -> float | None:
        url = harness.host and harness.host.url
        try:
            return await harness.engine.script_seconds(lambda: harness.visit(url)) if url else None
        except NavigationFailed:
            return None


@dataclass(frozen=True)
class Linger(OwnAction):
    """On the real clock, which the page's own timers keep."""

    seconds: int = 0

    async def run(self, harness: Harness, settings: Settings, settler: Settler) -> None:
        await asyncio.sleep(self.seconds)
        await harness.engine.activity()
