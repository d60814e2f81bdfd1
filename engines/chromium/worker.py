"""The extension's service worker. A failed one may still be "running", so only `activated` counts."""

import asyncio
import time
from contextlib import suppress
from functools import partial

from engines.base import BackgroundState
from engines.chromium.cdp import Connection, Json, ProtocolError, Target
from engines.chromium.helpers import HelperPage
from engines.chromium.observe import Observer
from engines.chromium.page import POLL_SECONDS
from engines.errors import SurfaceNotOpen, SurfaceUnreachable
from engines.events import BACKGROUND, STORAGE_AREAS, Place, Problem

REGISTRATION_FAILED = "Service worker registration failed"
# No event tells of a failure, and asking for one takes time from the start that we are waiting for.
_FAILURE_POLL_SECONDS = 0.15


class Worker:
    def __init__(self, connection: Connection, manager: HelperPage, observer: Observer, after_version: int) -> None:
        """Versions up to `after_version` are older builds', whose last events may still be on their way."""
        self.version_id = after_version
        self.versions_seen = 0
        self._stops_seen = 0
        self._connection = connection
        self._manager = manager
        self._observer = observer
        self._after_version = after_version
        self._version: Json = {}

    def on_versions(self, versions: list[Json]) -> None:
        for version in versions:
            if self._observer.owns(version["scriptURL"]) and int(version["versionId"]) > self._after_version:
                self.versions_seen += int(version["versionId"]) > self.version_id
                self.version_id = max(self.version_id, int(version["versionId"]))
                if version["status"] != "redundant":
                    if self._has_crashed(version):
                        self._connection.die("The process of the extension's worker in Chromium crashed.")
                    self._version = version
                    self._stops_seen += version["runningStatus"] == "stopped"
                elif self._version.get("versionId") == version["versionId"]:
                    self._version = {}

    @property
    def is_changing(self) -> bool:
        """Starting or stopping, when it has no realm to ask."""
        return self._version.get("runningStatus") in ("starting", "stopping")

    def _has_crashed(self, now: Json) -> bool:
        """An orderly stop passes through `stopping`. Nothing else tells the two apart."""
        was_running = self._version.get("versionId") == now["versionId"] and self._version["runningStatus"] == "running"
        return bool(was_running and now["runningStatus"] == "stopped")

    async def state(self) -> BackgroundState:
        declared = self._observer.package.manifest.get("background")
        if not (isinstance(declared, dict) and declared.get("service_worker")):
            return "missing"
        while not await self._activates_soon():
            if not await self._manager.call("isInstalled", self._observer.extension_id):
                raise SurfaceNotOpen("No extension is installed in Chromium.")
            warnings = await self._manager.call("manifestWarnings", self._observer.extension_id)
            if failures := [warning for warning in warnings if warning.startswith(REGISTRATION_FAILED)]:
                await self._explain(failures[0], declared["service_worker"])
                return "failed"
        while self.is_changing:
            await asyncio.sleep(POLL_SECONDS)
        if target := self._target():
            with suppress(SurfaceNotOpen):
                await target.evaluate("0")
                return "ready"
        return "stopped"

    async def _activates_soon(self) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(_FAILURE_POLL_SECONDS):
                while self._version.get("status") != "activated":
                    await asyncio.sleep(POLL_SECONDS / 3)
                return True
        return False

    async def awake(self) -> Target:
        if await self.state() in ("missing", "failed"):
            raise SurfaceUnreachable("No background runs in Chromium. See `preview-errors`.")
        if not self._target():
            await self._manager.target.send("ServiceWorker.startWorker", scopeURL=f"{self._observer.origin}/")
        while not (target := self._target()):
            await asyncio.sleep(POLL_SECONDS)
        return target

    async def stop(self) -> None:
        """It may be running again at the next look, as when a content script reconnects at once."""
        stops = self._stops_seen
        await self._manager.target.send("ServiceWorker.stopAllWorkers")
        while self._stops_seen == stops and self._version.get("runningStatus", "stopped") != "stopped":
            await asyncio.sleep(POLL_SECONDS)

    async def storage(self) -> dict[str, Json] | None:
        """Quicker than opening a page for it, but only while the worker runs."""
        if target := self._target():
            with suppress(SurfaceNotOpen, ProtocolError):
                ask = partial(target.send, "Extensions.getStorageItems", id=self._observer.extension_id)
                return {area: (await ask(storageArea=area))["data"] for area in STORAGE_AREAS}
        return None

    def _target(self) -> Target | None:
        target = self._connection.targets.get(self._version.get("targetId", ""))
        return target if target and not target.stopped and self._version["runningStatus"] == "running" else None

    async def _explain(self, failure: str, file: str) -> None:
        journal = self._observer.journal
        self._observer.add_missed_errors(await self._manager.call("runtimeErrors", self._observer.extension_id))
        if not any(row.place.source == BACKGROUND and row.kind == "uncaught" for row in journal.problems):
            journal.add_problem(Problem(time.time(), Place(BACKGROUND, file), "load", failure))
