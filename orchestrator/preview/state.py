"""What the live extension has logged, called, stored and got wrong."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TypeVar, get_args

from engines.base import STORAGE_AREAS
from engines.errors import NotResponding, SurfaceNotOpen
from engines.events import BACKGROUND, GUEST, HOST, UNATTRIBUTED, Place
from orchestrator.commands.registry import Context, Reply
from orchestrator.errors import UsageError
from orchestrator.preview.acting import in_each
from orchestrator.preview.live_lane import LiveLane
from orchestrator.reports import state as report
from orchestrator.verify.judge import dead_background, judge
from orchestrator.verify.ladder import build_failed
from orchestrator.workspace.settings import Settings, Surface

T = TypeVar("T")

_REALMS = (BACKGROUND, GUEST, "surface", *get_args(Surface), "offscreen", "page", UNATTRIBUTED)


@dataclass(frozen=True)
class Selection:
    realm: str | None
    tail: int

    @classmethod
    def of(cls, realm: str | None, tail: int) -> "Selection":
        realm = GUEST if realm == "content" else realm
        if realm is not None and realm not in _REALMS:
            raise UsageError("bad-arguments", f"There is no realm {realm!r}. Choose from {', '.join(_REALMS)}.")
        if tail < 0:
            raise UsageError("bad-arguments", f"The number of rows cannot be {tail}.")
        return cls(realm, tail)

    def takes(self, place: Place) -> bool:
        return self.realm in (None, place.realm, place.source)

    def latest(self, rows: Iterable[T]) -> Sequence[T]:
        return list(rows)[-self.tail :] if self.tail else []


async def _catch_up(live: LiveLane) -> str:
    """Bring the journal up to date and return the background's state. What hangs can still be read about."""
    live.require_running()
    state = "not responding"
    try:
        async with live.guarded():
            state = await live.background()
            await live.lane.engine.activity()
    except NotResponding:
        pass
    return state


async def errors(context: Context, settings: Settings) -> Reply:
    async def act(live: LiveLane) -> Reply:
        failed = context.preview.build_error
        unbuilt = build_failed(live.name, failed).errors if failed else ()
        if live.running is None:
            return report.errors_reply(unbuilt, (), 0, live.install.refusal, "none is open", live.reloaded_as)
        background = await _catch_up(live)
        judged = judge(live.lane, live.running, settings, live.forced_open)
        found = (*unbuilt, *judged.errors, *dead_background(background, live.install, judged.errors))
        return report.errors_reply(
            found, judged.warnings, judged.ignored, live.install.refusal, await _surface_status(live), live.reloaded_as
        )

    return await in_each(context, settings, act)


async def _surface_status(live: LiveLane) -> str:
    if live.surface is None or not live.lane.engine.alive:
        return "none is open"
    try:
        await live.surface.page.state()
    except SurfaceNotOpen:
        return f"the {live.surface.name} has closed"
    return f"the {live.surface.name} is open"


async def logs(context: Context, settings: Settings, selection: Selection) -> Reply:
    async def act(live: LiveLane) -> Reply:
        background = await _catch_up(live)
        journal = live.lane.engine.journal
        rows = sorted((row for row in journal.logs if selection.takes(row.place)), key=lambda row: row.time)
        return report.logs_reply(
            background, selection.latest(rows), len(rows) if selection.realm else journal.logs_seen
        )

    return await in_each(context, settings, act)


async def console(context: Context, settings: Settings, selection: Selection, clear: bool, host: bool) -> Reply:
    async def act(live: LiveLane) -> Reply:
        await _catch_up(live)
        journal = live.lane.engine.journal
        rows = [
            row
            for row in (*journal.logs, *journal.host_logs)
            if not host or row.place.realm in (HOST, GUEST, UNATTRIBUTED)
        ]
        if clear:
            journal.clear_logs()
        return Reply(
            "", {"entries": [report.log_json(row) for row in selection.latest(sorted(rows, key=lambda row: row.time))]}
        )

    return await in_each(context, settings, act)


async def trace(context: Context, settings: Settings, selection: Selection, lane: str | None) -> Reply:
    async def act(live: LiveLane) -> Reply:
        await _catch_up(live)
        journal = live.lane.engine.journal
        calls = [call for call in journal.calls if selection.takes(call.place) and lane in (None, call.lane)]
        calls.sort(key=lambda call: call.time)
        return report.trace_reply(selection.latest(calls), calls, journal.began, any_at_all=bool(journal.calls))

    return await in_each(context, settings, act)


async def call_counts(context: Context, settings: Settings) -> Reply:
    async def act(live: LiveLane) -> Reply:
        await _catch_up(live)
        return report.counts_reply(live.lane.engine.journal.call_counts)

    return await in_each(context, settings, act)


async def requests(context: Context, settings: Settings, selection: Selection, pattern: str) -> Reply:
    async def act(live: LiveLane) -> Reply:
        seen = sorted(live.lane.proxy.traffic.requests, key=lambda request: request.time)
        wanted = [request for request in seen if pattern in request.url or fnmatchcase(request.url, f"*{pattern}*")]
        return Reply("", {"requests": [report.request_json(request) for request in selection.latest(wanted)]})

    return await in_each(context, settings, act)


async def storage(context: Context, settings: Settings, area: str | None, key: str | None) -> Reply:
    if area not in (None, *STORAGE_AREAS):
        if key is not None:
            raise UsageError("bad-arguments", f"There is no area {area!r}. Choose from {', '.join(STORAGE_AREAS)}.")
        area, key = None, area

    async def act(live: LiveLane) -> Reply:
        live.require_running()
        stored = await live.lane.engine.storage()
        return report.storage_reply({name: stored[name] for name in STORAGE_AREAS if area in (None, name)}, key)

    return await in_each(context, settings, act)
