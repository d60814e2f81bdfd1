"""What the extension has logged, called, stored and got wrong."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar, get_args

from engines.errors import EngineError, ScriptFailed, SurfaceNotOpen
from engines.events import BACKGROUND, GUEST, STORAGE_AREAS, UNATTRIBUTED, WEB_STORAGE_AREAS, Place
from orchestrator.errors import Refusal, UsageError
from orchestrator.harness.actions.action import STATE, Action
from orchestrator.harness.actions.outcomes import CallCounts, CallList, ErrorList, LogList, StoredValues
from orchestrator.notes import build_errors
from orchestrator.parameters import Param, offering
from orchestrator.workspace.settings import Settings, Surface

if TYPE_CHECKING:
    from orchestrator.harness.harness import Harness

T = TypeVar("T")

ALL_AREAS = (*STORAGE_AREAS, *WEB_STORAGE_AREAS)
OfHostPage = Annotated[bool, Param("The host page's localstorage or indexeddb, which is a content script's too.")]
_USUAL_REALMS = (BACKGROUND, GUEST, "surface", *get_args(Surface))
_REALMS = (*_USUAL_REALMS, "offscreen", "page", UNATTRIBUTED)


@dataclass(frozen=True)
class ListErrors(Action[ErrorList]):
    """Show the errors of every realm since the last reload. Exits 1 if there are any."""

    command = "preview-errors"
    reads_only = True
    group = STATE
    keeps_build = True

    async def perform(self, harness: "Harness", settings: Settings) -> ErrorList:
        unbuilt = build_errors(harness.build_error) if harness.build_error else ()
        refusal, reload = harness.install.refusal, harness.reloaded_as
        if harness.running is None:
            return ErrorList(unbuilt, (), 0, refusal, "none is open", reload)
        found = None
        async with harness.tolerating_hangs():
            found = await harness.problems(settings)
        found = found or harness.known_problems(settings)
        surface = await _surface_status(harness)
        return ErrorList((*unbuilt, *found.errors), found.warnings, found.ignored, refusal, surface, reload)


@dataclass(frozen=True)
class _Rows:
    """The options that choose among a journal's rows."""

    realm: Annotated[
        str | None,
        Param(
            "Only this realm: background, guest, surface, or a surface's name.",
            metavar="REALM",
            offers=offering(*_USUAL_REALMS),
        ),
    ] = None
    tail: Annotated[int, Param("How many of the latest rows to print.", metavar="N")] = 40

    def __post_init__(self) -> None:
        if self.realm not in (None, "content", *_REALMS):
            raise UsageError("bad-arguments", f"There is no realm {self.realm!r}. Choose from {', '.join(_REALMS)}.")
        check_row_count(self.tail)

    def _takes(self, place: Place) -> bool:
        return (GUEST if self.realm == "content" else self.realm) in (None, place.realm, place.source)


@dataclass(frozen=True)
class ListLogs(_Rows, Action[LogList]):
    """Show the background's state, and the console of every realm."""

    command = "preview-logs"
    reads_only = True
    group = STATE

    async def perform(self, harness: "Harness", settings: Settings) -> LogList:
        background = await refresh_despite_hangs(harness)
        journal = harness.engine.journal
        rows = sorted((row for row in journal.logs if self._takes(row.place)), key=lambda row: row.time)
        return LogList(background, latest(rows, self.tail), len(rows) if self.realm else journal.logs_seen)


@dataclass(frozen=True)
class CountCalls(Action[CallCounts]):
    """Count the chrome.* calls by name."""

    command = "preview-network"
    group = STATE

    async def perform(self, harness: "Harness", settings: Settings) -> CallCounts:
        await refresh_despite_hangs(harness)
        return CallCounts(dict(harness.engine.journal.call_counts))


@dataclass(frozen=True)
class Trace(_Rows, Action[CallList]):
    """Show each chrome.* call with its realm, outcome and duration."""

    command = "preview-trace"
    reads_only = True
    group = STATE

    lane: Annotated[
        Literal["real", "emulated"] | None, Param("Only calls that the browser, or a stand-in, answered.")
    ] = None

    async def perform(self, harness: "Harness", settings: Settings) -> CallList:
        await refresh_despite_hangs(harness)
        journal = harness.engine.journal
        calls = [call for call in journal.calls if self._takes(call.place) and self.lane in (None, call.lane)]
        calls.sort(key=lambda call: call.time)
        return CallList(latest(calls, self.tail), calls, journal.began, any_at_all=bool(journal.calls))


@dataclass(frozen=True)
class ReadStorage(Action[StoredValues]):
    """Show what the extension has stored, without waking its background."""

    command = "preview-storage"
    reads_only = True
    group = STATE

    area: Annotated[
        str | None,
        Param(
            "local, sync, session, localstorage or indexeddb. Default: all.",
            positional=True,
            metavar="[AREA]",
            offers=offering(*ALL_AREAS),
        ),
    ] = None
    key: Annotated[str | None, Param("Only this key.", positional=True, metavar="[KEY]")] = None
    host: OfHostPage = False

    def __post_init__(self) -> None:
        check_area(self.area, self.host)
        if self.area in (None, *ALL_AREAS):
            return
        if self.key is not None:
            choices = ", ".join(ALL_AREAS)
            raise UsageError("bad-arguments", f"There is no area {self.area!r}. Choose from {choices}.")
        self._normalise(area=None, key=self.area)

    async def perform(self, harness: "Harness", settings: Settings) -> StoredValues:
        areas = await stored_in(harness, self.area, self.host)
        if self.area or self.host:
            return StoredValues(areas, self.key)
        web = {name: items for name, items in (await harness.engine.web_storage()).items() if items}
        return StoredValues(areas | web, self.key, await _used_on_host_page(harness))


def check_area(area: str | None, host: bool) -> None:
    if host and area in STORAGE_AREAS:
        raise UsageError("bad-arguments", f"--host is for localstorage and indexeddb. {area} is the same everywhere.")


async def stored_in(harness: "Harness", area: str | None, host: bool = False) -> dict[str, dict[str, Any]]:
    """That area. With none, those of `chrome.storage`, or else both of the host page's."""
    harness.require_running()
    if not host:
        stored = await (harness.engine.web_storage() if area in WEB_STORAGE_AREAS else harness.engine.storage())
        return {name: stored[name] for name in ([area] if area else STORAGE_AREAS)}
    shown = harness.shown(host=True)
    try:
        async with shown.expected_open() as page:
            stored = await page.web_storage()
    except ScriptFailed as error:
        raise Refusal("no-match", f"The {shown.label} has no storage: {error}") from None
    return {name: stored[name] for name in ([area] if area else WEB_STORAGE_AREAS)}


async def _used_on_host_page(harness: "Harness") -> tuple[str, ...]:
    from orchestrator.harness.visits import has_content_script_for

    if harness.host and has_content_script_for(harness.build.manifest, harness.host.url or ""):
        with suppress(EngineError):
            return tuple(name for name, items in (await harness.host.page.web_storage()).items() if items)
    return ()


def check_row_count(count: int) -> None:
    if count < 0:
        raise UsageError("bad-arguments", f"The number of rows cannot be {count}.")


def latest(rows: Iterable[T], count: int) -> Sequence[T]:
    return list(rows)[-count:] if count else []


async def refresh_despite_hangs(harness: "Harness") -> str:
    """Returns the background's state. An extension that hangs can still be read about."""
    async with harness.tolerating_hangs():
        return await harness.refresh()
    return "not responding"


async def _surface_status(harness: "Harness") -> str:
    if harness.surface is None or not harness.engine.alive:
        return "none is open"
    try:
        await harness.surface.page.state()
    except SurfaceNotOpen:
        return f"the {harness.surface.name} has closed"
    return f"the {harness.surface.name} is open"
