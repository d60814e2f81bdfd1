"""DevTools sessions for every target, carried by Playwright's browser session.

Playwright has no page for a toolbar popup, a side panel or an offscreen document, and no session for a worker.
"""

import asyncio
import itertools
import json
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from playwright.async_api import CDPSession, Error

from engines.base import POSITION
from engines.errors import BrowserDied, EngineError, ScriptFailed, SurfaceNotOpen
from engines.log import Log

if TYPE_CHECKING:
    from engines.chromium.installed import Installed

Json = dict[str, Any]

_RUNS_SCRIPTS = {"page", "iframe", "other", "background_page", "service_worker", "worker", "shared_worker"}
_HEARTBEAT_SECONDS = 1.0


class ProtocolError(EngineError):
    """Chromium's own refusal of a command."""


class Target:
    def __init__(self, connection: "Connection", info: Json) -> None:
        self.info = info
        self.contexts: dict[int, Json] = {}
        self.installed: dict[tuple[int | str | None, str], Installed] = {}
        """Our scripts, by their context or frame and their name."""
        self.closed = False
        self.stopped = False
        self.is_attached = False
        """Its events reach us, and a new page has its first document."""
        self.is_counting = False
        """V8 records which functions run in its process."""
        self.ran_before_counting: list[Json] = []
        self._connection = connection
        self._session_id = ""
        self._replies: dict[int, asyncio.Future[Json]] = {}
        self._ids = itertools.count(1)
        self._attached = asyncio.Event()

    @property
    def id(self) -> str:
        return str(self.info["targetId"])

    @property
    def url(self) -> str:
        return str(self.info["url"])

    @property
    def is_worker(self) -> bool:
        return str(self.info["type"]).endswith("worker")

    @property
    def is_web_worker(self) -> bool:
        return self.is_worker and self.info["type"] != "service_worker"

    async def attach(self, sessions: dict[str, "Target"]) -> None:
        try:
            reply = await self._connection.send("Target.attachToTarget", targetId=self.id, flatten=False)
        except EngineError:
            self.close()
            return
        self._session_id = reply["sessionId"]
        sessions[self._session_id] = self
        self._attached.set()
        # Enabling late is safe: both domains replay what they have seen.
        domains = ["Runtime", "Log", "Inspector", *([] if self.is_worker else ["Page"])]
        enabling: list[Coroutine[Any, Any, object]] = [self.send(f"{domain}.enable") for domain in domains]
        if not self.is_worker and not self.url.startswith(("devtools:", "chrome://extensions")):
            enabling.append(self.send("Network.enable", maxTotalBufferSize=0, maxResourceBufferSize=0))
        if not self.is_worker:
            enabling.append(self.send("Emulation.setGeolocationOverride", **POSITION))
        if self._connection.locale and not self.is_worker:
            enabling.append(self.send("Emulation.setLocaleOverride", locale=self._connection.locale))
        if self.is_web_worker or not (self.is_worker or self.url.startswith(("devtools:", "chrome:", "http"))):
            # A Web Worker answers no session until its parent has been asked to report it. `WebWorkers` starts it.
            workers = {"autoAttach": True, "waitForDebuggerOnStart": True, "filter": [{"type": "worker"}]}
            enabling.append(self.send("Target.setAutoAttach", **workers))
        # The extension's pages share a process, and a page that closed would end the count for all. `OwnPage` counts.
        if self.info["type"] == "service_worker" or (
            not self.is_worker and self.url.startswith(("about:blank", "http"))
        ):
            enabling.insert(0, self.start_counting())
        await asyncio.gather(*enabling, return_exceptions=True)
        self.is_attached = True

    async def start_counting(self) -> None:
        """Counting starts from nothing, so what has run already is read first."""
        if self.is_counting:
            return
        self.is_counting = True
        _, earlier, _ = await asyncio.gather(
            self.send("Profiler.enable"),
            self.send("Profiler.getBestEffortCoverage"),
            self.send("Profiler.startPreciseCoverage", callCount=False, detailed=False),
        )
        self.ran_before_counting = earlier["result"]

    async def send(self, method: str, **params: object) -> Json:
        with self._connection.log.call(f"{self.info['type']}:{self.id[:6]} {method}", params):
            return await self._send(method, params)

    async def _send(self, method: str, params: Json) -> Json:
        await self._attached.wait()
        number = next(self._ids)
        reply = self._replies[number] = asyncio.get_running_loop().create_future()
        try:
            if not self.closed:
                message = json.dumps({"id": number, "method": method, "params": params})
                with suppress(ProtocolError):
                    await self._connection.send_unlogged(
                        "Target.sendMessageToTarget", sessionId=self._session_id, message=message
                    )
            answer = {} if self.closed and not reply.done() else await reply
        finally:
            del self._replies[number]
        if "result" in answer:
            return dict(answer["result"])
        self._connection.check()
        if "error" in answer:
            raise ProtocolError(answer["error"]["message"])
        raise SurfaceNotOpen("The page has closed.")

    async def evaluate(self, expression: str, context: int | None = None, *, gesture: bool = False) -> Any:
        where = {} if context is None else {"contextId": context}
        reply = await self.send(
            "Runtime.evaluate",
            expression=expression,
            awaitPromise=True,
            returnByValue=True,
            userGesture=gesture,
            **where,
        )
        return value_of(reply)

    def release(self, group: str) -> None:
        self._connection.spawn(self.send("Runtime.releaseObjectGroup", objectGroup=group))

    def _forget_context(self, context: int) -> None:
        about = self.contexts.pop(context, {})
        frame = about.get("auxData", {}).get("frameId", self.id)
        self.installed = {key: one for key, one in self.installed.items() if key[0] not in (context, frame)}

    def _forget_contexts(self) -> None:
        self.contexts.clear()
        self.installed.clear()

    def receive(self, message: Json) -> None:
        if "id" in message:
            if (reply := self._replies.get(message["id"])) and not reply.done():
                reply.set_result(message)
            return
        params = message.get("params", {})
        match message["method"]:
            case "Runtime.executionContextCreated":
                self.contexts[params["context"]["id"]] = params["context"]
            case "Runtime.executionContextDestroyed":
                self._forget_context(params["executionContextId"])
            case "Runtime.executionContextsCleared":
                self._forget_contexts()
            case "Inspector.targetCrashed" if self.is_worker:
                # An ordinary stop, which the session outlives. A new page says the same until it has a process.
                self.stopped = True
                self._forget_contexts()
                self._abandon_replies()
            case "Inspector.targetReloadedAfterCrash" if self.is_worker:
                self.stopped = False
                self._connection.spawn(self.send("Runtime.runIfWaitingForDebugger"))
        self._connection.on_event(self, message["method"], params)

    def close(self) -> None:
        self.closed = True
        self._attached.set()
        self._abandon_replies()

    def _abandon_replies(self) -> None:
        for reply in self._replies.values():
            if not reply.done():
                reply.set_result({})


class Connection:
    def __init__(self, session: CDPSession, log: Log, locale: str | None = None) -> None:
        self.locale = locale
        self.log = log
        self.targets: dict[str, Target] = {}
        self.on_event: Callable[[Target, str, Json], None] = lambda *_: None
        self.seen_workers: deque[str] = deque(maxlen=1000)
        self.death: str | None = None
        self._session = session
        self._sessions: dict[str, Target] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        session.on("Target.targetCreated", self._on_target)
        session.on("Target.targetInfoChanged", self._on_target)
        session.on("Target.targetDestroyed", self._on_destroyed)
        session.on("Target.detachedFromTarget", self._on_detached)
        session.on("Target.targetCrashed", self._on_crashed)
        session.on("Target.receivedMessageFromTarget", self._on_message)
        self._heartbeat = asyncio.create_task(self._check_driver())

    async def _check_driver(self) -> None:
        """No event tells that Playwright's driver has gone, and a page's missing reply would look like its hang."""
        with suppress(EngineError):
            while True:
                await asyncio.sleep(_HEARTBEAT_SECONDS)
                await self.send_unlogged("Browser.getVersion")

    async def send(self, method: str, **params: object) -> Json:
        with self.log.call(method, params):
            return await self.send_unlogged(method, **params)

    async def send_unlogged(self, method: str, **params: object) -> Json:
        self.check()
        try:
            return dict(await self._session.send(method, params))
        except Error as error:
            if "Protocol error" not in error.message:
                self.die("Chromium has exited.")
            self.check()
            raise ProtocolError(error.message.partition(f"({method}): ")[2]) from error

    async def create(self, url: str, **options: bool) -> Target:
        reply = await self.send("Target.createTarget", url=url, **options)
        return self.targets[reply["targetId"]]

    async def close_target(self, target: Target) -> None:
        with suppress(ProtocolError):
            await self.send("Target.closeTarget", targetId=target.id)

    def spawn(self, work: Coroutine[Any, Any, object]) -> None:
        """Run work whose failure means only that its target has gone."""

        async def quietly() -> None:
            with suppress(EngineError):
                await work

        task = asyncio.create_task(quietly())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def check(self) -> None:
        if self.death:
            raise BrowserDied(self.death)

    def die(self, reason: str) -> None:
        self.death = self.death or reason
        for target in self.targets.values():
            target.close()

    async def close(self) -> None:
        self.die("Chromium was closed.")
        self._heartbeat.cancel()
        await asyncio.gather(*self._tasks)

    def _on_target(self, params: Json) -> None:
        info = params["targetInfo"]
        if known := self.targets.get(info["targetId"]):
            known.info = info
        elif info["type"] in _RUNS_SCRIPTS:
            target = self.targets[info["targetId"]] = Target(self, info)
            if target.is_worker:
                self.seen_workers.append(target.id)
            self.spawn(target.attach(self._sessions))

    def _on_destroyed(self, params: Json) -> None:
        if target := self.targets.pop(params["targetId"], None):
            target.close()

    def _on_detached(self, params: Json) -> None:
        if target := self._sessions.pop(params["sessionId"], None):
            self._on_destroyed({"targetId": target.id})

    def _on_crashed(self, params: Json) -> None:
        target = self.targets.get(params["targetId"])
        if target and not target.is_worker:
            self.die(f"A process of Chromium ended ({params['status']}) while showing {target.url}.")

    def _on_message(self, params: Json) -> None:
        if target := self._sessions.get(params["sessionId"]):
            target.receive(json.loads(params["message"]))


def value_of(reply: Json) -> Any:
    if details := reply.get("exceptionDetails"):
        thrown = details.get("exception", {})
        raise ScriptFailed(str(thrown.get("description", thrown.get("value", details["text"]))).split("\n    at ")[0])
    return reply["result"].get("value")
