"""What only the DevTools HTTP API can ask of a harness."""

from contextlib import suppress
from dataclasses import asdict
from fnmatch import fnmatchcase

from engines.errors import SurfaceNotOpen
from engines.events import GUEST, HOST, UNATTRIBUTED
from orchestrator.harness.actions.action import as_user
from orchestrator.harness.actions.state import latest, refresh_despite_hangs
from orchestrator.harness.harness import Harness
from orchestrator.reply import Reply
from orchestrator.reports.outcomes import log_json

# JSON nested much deeper than this is more than parsers take.
_DEEPEST_DOM = 100


async def console(harness: Harness, limit: int, clear: bool, host: bool) -> Reply:
    await refresh_despite_hangs(harness)
    journal = harness.engine.journal
    rows = [
        row for row in (*journal.logs, *journal.host_logs) if not host or row.place.realm in (HOST, GUEST, UNATTRIBUTED)
    ]
    if clear:
        journal.clear_logs()
    return Reply("", {"entries": [log_json(row) for row in latest(sorted(rows, key=lambda row: row.time), limit)]})


async def dom(harness: Harness, target: str, depth: int, host: bool) -> Reply:
    shown, locator = await harness.locate(target, host)
    async with shown.expected_open() as page:
        return Reply("", harness.passwords.hide(await page.tree(locator, min(depth, _DEEPEST_DOM))))


async def image(harness: Harness, target: str, full_page: bool, host: bool) -> Reply:
    shown, locator = await harness.locate(target, host)
    async with shown.expected_open() as page:
        return Reply("", image=await page.screenshot(None if target == "body" else locator, full_page))


async def requests(harness: Harness, limit: int, pattern: str) -> Reply:
    seen = sorted(harness.process.proxy.traffic.requests, key=lambda request: request.time)
    wanted = [request for request in seen if pattern in request.url or fnmatchcase(request.url, f"*{pattern}*")]
    rows = [
        {
            "url": request.url,
            "method": request.method,
            "status": request.status,
            "blocked": request.blocked,
            "timestamp": request.time,
            "duration_ms": round(request.seconds * 1000, 1),
        }
        for request in latest(wanted, limit)
    ]
    return Reply("", {"requests": rows})


async def pages(harness: Harness, host: bool) -> Reply:
    active = None
    with suppress(SurfaceNotOpen):
        active = (await harness.shown(host).page.state()).url
    return Reply("", {"pages": [{**asdict(one), "active": one.url == active} for one in await harness.engine.pages()]})


async def reload(harness: Harness, host: bool) -> Reply:
    await harness.update_host_url()
    shown = harness.shown(host)
    async with shown.expected_open() as page, as_user(harness):
        await page.reload(harness.engine.patience)
    return Reply(f"Reloaded the {shown.label}.", {"reloaded": shown.label})
