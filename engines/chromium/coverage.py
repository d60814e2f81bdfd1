"""V8's own record of the functions that have run. It belongs to a process or a worker, and not to one page."""

import asyncio
from contextlib import suppress

from engines.base import file_of
from engines.chromium.cdp import Connection, Json, ProtocolError, Target
from engines.chromium.observe import Observer
from engines.errors import SurfaceNotOpen


async def collect_coverage(connection: Connection, observer: Observer) -> None:
    async def collect(target: Target) -> None:
        with suppress(SurfaceNotOpen, ProtocolError):
            earlier, target.ran_before_counting = target.ran_before_counting, []
            for script in (*earlier, *(await target.send("Profiler.takePreciseCoverage"))["result"]):
                record_script(observer, script)

    counting = [
        one for one in connection.targets.values() if one.is_counting and not (one.stopped or one.is_web_worker)
    ]
    await asyncio.gather(*map(collect, counting))


def record_script(observer: Observer, script: Json) -> None:
    ranges = [function["ranges"][0] for function in script["functions"]]
    spans = [(one["startOffset"], one["endOffset"]) for one in ranges if one["count"]]
    if observer.owns(script["url"]):
        file = file_of(script["url"])
        shift = observer.first_line_shifts.get(file, 0)
        # The whole script is listed as a function that starts at 0, and one of the author's may start there too.
        is_whole = bool(ranges) and ranges[0]["startOffset"] == 0 and not script["functions"][0]["functionName"]
        inner = spans[1:] if is_whole and ranges[0]["count"] else spans
        observer.journal.ran.add_in_file(file, ((start - shift, end - shift) for start, end in inner))
    elif not script["url"] and (end := next((end for start, end in spans if start == 1), None)):
        observer.journal.ran.add_unnamed(end, spans)
