"""Find out whether a script holds up its target, and stop it."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress

from engines.chromium.cdp import ProtocolError, Target
from engines.errors import SurfaceNotOpen


async def all_answer_within(targets: Iterable[Target], seconds: float) -> bool:
    async def answer(target: Target) -> None:
        with suppress(SurfaceNotOpen, ProtocolError):
            await target.evaluate("0")

    running = [one for one in targets if not (one.stopped or one.is_web_worker)]
    with suppress(TimeoutError):
        await asyncio.wait_for(asyncio.gather(*map(answer, running)), seconds)
        return True
    return False


async def stop_scripts_that_outlast(targets: Iterable[Target], seconds: float) -> None:
    async def free(target: Target) -> None:
        with suppress(SurfaceNotOpen, ProtocolError):
            try:
                await asyncio.wait_for(target.send("Runtime.evaluate", expression="0"), seconds)
            except TimeoutError:
                await target.send("Runtime.terminateExecution")

    await asyncio.gather(*(free(target) for target in targets if target.contexts))
