"""The time that the extension's scripts take in a page, from V8's sampling profiler."""

from collections.abc import Awaitable, Callable
from statistics import median

from engines.base import file_of
from engines.chromium.cdp import Json, Target
from engines.chromium.instrument import PRELUDE_FILE
from engines.chromium.observe import Observer

_SAMPLE_MICROSECONDS = 250


async def script_seconds(page: Target, observer: Observer, during: Callable[[], Awaitable[object]]) -> float:
    await page.send("Profiler.enable")
    await page.send("Profiler.setSamplingInterval", interval=_SAMPLE_MICROSECONDS)
    await page.send("Profiler.start")
    try:
        await during()
    finally:
        profile = (await page.send("Profiler.stop"))["profile"]
    return seconds_in(profile, lambda url: observer.owns(url) and file_of(url) != PRELUDE_FILE)


def seconds_in(profile: Json, is_counted: Callable[[str], bool]) -> float:
    """A sample belongs to the innermost script on its stack, so what the browser does for that script counts too."""
    nodes = {node["id"]: node for node in profile["nodes"]}
    urls, pending = {}, [(profile["nodes"][0], "")]
    while pending:
        node, callers_url = pending.pop()
        url = urls[node["id"]] = node["callFrame"]["url"] or callers_url
        pending += ((nodes[child], url) for child in node.get("children", ()))
    # A longer time between two samples is one in which a busy machine did not run the page.
    usual = median(profile["timeDeltas"] or [0])
    return float(sum(is_counted(urls[node]) for node in profile["samples"]) * usual) / 1e6
