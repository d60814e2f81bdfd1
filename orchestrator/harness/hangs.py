"""Whether a missing answer is the extension's fault. The time that has passed is no evidence: its CPU time is."""

import asyncio
import time

from engines.base import Engine
from engines.errors import NotResponding, Stalled

_SPINNING_CPU_SECONDS = 1.0
_FIRST_ASK_SECONDS, _LONGEST_ASK_SECONDS = 0.4, 4.0
_PATIENCES_TO_WATCH = 4


def stalled(error: NotResponding) -> Stalled:
    return Stalled(
        f"{error} No script of the extension's was using the CPU, so the machine may be too busy: run it again. "
        "If it always ends here, something that the extension waits for never comes."
    )


async def is_spinning(engine: Engine) -> bool:
    """Whether one process that runs scripts keeps using the CPU while some page or the background does not answer."""
    before = await asyncio.to_thread(engine.script_cpu_seconds)
    seconds, end = _FIRST_ASK_SECONDS, time.monotonic() + engine.patience * _PATIENCES_TO_WATCH
    while not await engine.answers_within(seconds):
        now = await asyncio.to_thread(engine.script_cpu_seconds)
        if any(used - before.get(pid, used) >= _SPINNING_CPU_SECONDS for pid, used in now.items()):
            return True
        if time.monotonic() >= end:
            break
        seconds = min(seconds * 2, _LONGEST_ASK_SECONDS)
    return False
