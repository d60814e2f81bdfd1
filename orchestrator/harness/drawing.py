"""Waits for a recorded page to draw itself. An app does that long after its `load`, and only its own work shows it."""

import asyncio
import time
from collections.abc import Mapping

from engines.base import Engine
from orchestrator.harness.network.proxy import Proxy

_WINDOW_SECONDS = 0.3
_BUSY_CPU_SECONDS = 0.035
_LONGEST_WAIT_SECONDS = 15
# For a page that has been seen to work without end, as an animation does.
_WINDOWS_WITH_NO_REQUEST = 4

_never_idle: set[str] = set()


async def wait_until_drawn(engine: Engine, proxy: Proxy, url: str) -> None:
    """Until it asks for no new address, and no process that runs scripts uses the processor."""
    deadline, quiet_windows = time.monotonic() + _LONGEST_WAIT_SECONDS, 0
    since = time.time()
    asked, used = _addresses(proxy, since), await asyncio.to_thread(engine.script_cpu_seconds)
    while time.monotonic() < deadline:
        await asyncio.sleep(_WINDOW_SECONDS)
        new, used_before = _addresses(proxy, since) - asked, used
        asked, used = asked | new, await asyncio.to_thread(engine.script_cpu_seconds)
        quiet_windows = 0 if new else quiet_windows + 1
        if quiet_windows >= _WINDOWS_WITH_NO_REQUEST and url in _never_idle:
            return
        if quiet_windows and not _is_busy(used_before, used):
            return
    _never_idle.add(url)


def _addresses(proxy: Proxy, since: float) -> set[str]:
    """Without their queries, so that polling brings nothing new."""
    return {one.url.partition("?")[0] for one in proxy.traffic.requests if one.time + one.seconds >= since}


def _is_busy(before: Mapping[int, float], after: Mapping[int, float]) -> bool:
    return any(seconds - before.get(process, seconds) >= _BUSY_CPU_SECONDS for process, seconds in after.items())
