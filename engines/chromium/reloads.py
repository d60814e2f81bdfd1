"""The extension's own reload or uninstall, which `js/leaving.js` holds until it has its turn between our questions."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from engines.chromium.activity import Activities
from engines.chromium.cdp import Connection, Json, ProtocolError, Target
from engines.chromium.helpers import HelperPage
from engines.chromium.installer import Installer
from engines.chromium.instrument import LEAVING_MARKER
from engines.chromium.page import POLL_SECONDS
from engines.deadline import deadline
from engines.errors import EngineError, NotResponding, SurfaceNotOpen

_RELEASE = 'globalThis[Symbol.for("orchestrator.leave")]()'


def is_request_to_leave(method: str, params: Json) -> bool:
    arguments = params["args"] if method == "Runtime.consoleAPICalled" else []
    return len(arguments) == 2 and arguments[0].get("value") == LEAVING_MARKER


class Reloads:
    def __init__(
        self, connection: Connection, manager: HelperPage, installer: Installer, activities: Activities
    ) -> None:
        self._connection = connection
        self._manager = manager
        self._installer = installer
        self._activities = activities
        self._turn = asyncio.Lock()
        self._questions = 0
        # Not the connection's, which waits for its own as it closes, perhaps inside a question that has the turn.
        self._tasks: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def asking(self, seconds: float, subject: str) -> AsyncIterator[None]:
        async with self.held_back(), deadline(seconds, subject):
            yield

    @asynccontextmanager
    async def held_back(self) -> AsyncIterator[None]:
        """Waits for a reload that was asked for earlier, and lets none begin. Questions inside it share its turn."""
        if not self._questions:
            await self._turn.acquire()
        self._questions += 1
        try:
            yield
        finally:
            self._questions -= 1
            if not self._questions:
                self._turn.release()

    def on_request(self, target: Target, params: Json, patience: float) -> None:
        async def quietly(realm: Json) -> None:
            with suppress(EngineError):
                await self._let_leave(target, realm, params["args"][1].get("value") == "reload", patience)

        if realm := target.contexts.get(params["executionContextId"]):
            self._tasks.add(task := asyncio.create_task(quietly(realm)))
            task.add_done_callback(self._tasks.discard)

    async def _let_leave(self, target: Target, realm: Json, comes_back: bool, patience: float) -> None:
        def is_there() -> bool:
            return not target.closed and target.contexts.get(realm["id"]) is realm

        async with self._turn:
            # It may have been removed, replaced or reloaded by now.
            if not is_there():
                return
            installed = self._installer.installed
            versions = installed.worker.versions_seen
            with suppress(NotResponding):
                # A realm answers only after the errors that it has thrown.
                await self._activities.ask(installed.observer, patience)
            async with deadline(patience, "The extension"):
                # It would stay open for a while, with no APIs.
                await installed.own_page.close()
                with suppress(SurfaceNotOpen, ProtocolError):
                    await target.evaluate(_RELEASE, realm["id"])
                while comes_back and (is_there() or await self._is_away(versions)):
                    await asyncio.sleep(POLL_SECONDS)

    async def _is_away(self, versions_before: int) -> bool:
        installed = self._installer.installed
        state = await self._manager.call("stateOf", installed.observer.extension_id)
        return state == "RELOADING" or (state == "ENABLED" and 0 < versions_before == installed.worker.versions_seen)
