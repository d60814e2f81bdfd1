"""The DevTools client, with a session for every target.

Playwright has no page for a toolbar popup, a side panel or an offscreen document, and no session for a worker.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from engines.base import POSITION, Launch
from engines.chromium.pipe import Pipe
from engines.errors import BrowserDied, EngineError, ScriptFailed, SurfaceNotOpen
from engines.log import Log

if TYPE_CHECKING:
    from engines.chromium.installed import Installed

Json = dict[str, Any]

_RUNS_SCRIPTS = {"page", "iframe", "other", "background_page", "service_worker", "worker", "shared_worker"}
_HELD_AT_START = [{"type": "page"}, {"type": "service_worker"}]
_NO_SUCH_SESSION = -32001
# A window that is opened with no address may never get one.
_SECONDS_TO_GET_AN_ADDRESS = 1
# A tab looks the same whatever the desktop's settings.
_MEDIA = {"prefers-reduced-motion": "no-preference", "prefers-contrast": "no-preference", "forced-colors": "none"}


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
        self.is_tab = False
        """A popup or a side panel becomes a page too, but only after it has been attached."""
        self.is_counting = False
        """V8 records which functions run in its process."""
        self.ran_before_counting: list[Json] = []
        self._connection = connection
        self._session_id = ""
        self._replies: set[asyncio.Future[Json]] = set()
        self._attached = asyncio.Event()
        self.may_start = asyncio.Event()
        """The commands that watch it have been sent."""
        self.has_an_address = asyncio.Event()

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

    @property
    def _is_opened_by_a_script_of_an_extension(self) -> bool:
        opener = self._connection.targets.get(self.info.get("openerId", ""))
        return bool(self.info.get("canAccessOpener") and opener and opener.url.startswith("chrome-extension:"))

    async def attach(self, sessions: dict[str, "Target"]) -> None:
        if self._is_opened_by_a_script_of_an_extension:
            # Watching it inside `window.open` would give it a web page's `chrome` object, which it then keeps.
            self.may_start.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(self.has_an_address.wait(), _SECONDS_TO_GET_AN_ADDRESS)
        try:
            reply = await self._connection.send("Target.attachToTarget", targetId=self.id, flatten=True)
        except EngineError:
            self.close()
            return
        self._session_id = reply["sessionId"]
        sessions[self._session_id] = self
        self._attached.set()
        # Enabling late is safe: both domains replay what they have seen.
        domains = ["Runtime", "Log", "Inspector", *([] if self.is_worker else ["Page"])]
        enabling: list[Coroutine[Any, Any, object]] = [self.send(f"{domain}.enable") for domain in domains]
        is_watched_page = not self.is_worker and not self.url.startswith(("devtools:", "chrome://extensions"))
        if is_watched_page:
            enabling.append(self.send("Network.enable", maxTotalBufferSize=0, maxResourceBufferSize=0))
        if not self.is_worker:
            enabling.append(self.send("Emulation.setGeolocationOverride", **POSITION))
        launch = self._connection.launch
        if launch.locale and not self.is_worker:
            enabling.append(self.send("Emulation.setLocaleOverride", locale=launch.locale))
        if self.info["type"] == "page" and not self.url.startswith("devtools:"):
            enabling.append(self.emulate_media(is_dark=launch.color_scheme == "dark"))
            enabling.append(self.send("Emulation.setFocusEmulationEnabled", enabled=True))
            self.is_tab = True
            if self._connection.viewport:
                enabling.append(self.emulate_viewport())
        if self.is_web_worker or is_watched_page:
            # A Web Worker answers no session until its parent has been asked to report it. `WebWorkers` starts it.
            workers = {"autoAttach": True, "waitForDebuggerOnStart": True, "filter": [{"type": "worker"}]}
            enabling.append(self.send("Target.setAutoAttach", **workers))
        # The extension's pages share a process, and a page that closed would end the count for all. `OwnPage` counts.
        if self.info["type"] == "service_worker" or (
            not self.is_worker and self.url.startswith(("about:blank", "http"))
        ):
            enabling.insert(0, self.start_counting())
        enabled = asyncio.gather(*enabling, return_exceptions=True)
        await asyncio.sleep(0)
        self.may_start.set()
        await enabled
        self.is_attached = True

    async def emulate_media(self, *, is_dark: bool) -> None:
        media = {**_MEDIA, "prefers-color-scheme": "dark" if is_dark else "light"}
        await self.send("Emulation.setEmulatedMedia", features=[{"name": n, "value": v} for n, v in media.items()])

    async def emulate_viewport(self) -> None:
        if not self._connection.viewport:
            await self.send("Emulation.clearDeviceMetricsOverride")
            return
        width, height = self._connection.viewport
        size = {"width": width, "height": height, "deviceScaleFactor": 0, "mobile": False}
        await self.send("Emulation.setDeviceMetricsOverride", **size)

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
        answer: Json = {}
        if not self.closed:
            reply = self._connection.pipe.request(method, params, self._session_id)
            self._replies.add(reply)
            reply.add_done_callback(self._replies.discard)
            answer = await reply
        if "result" in answer:
            return dict(answer["result"])
        self._connection.check()
        if "error" in answer and answer["error"]["code"] != _NO_SUCH_SESSION:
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
        self.may_start.set()
        self._abandon_replies()

    def _abandon_replies(self) -> None:
        for reply in self._replies:
            if not reply.done():
                reply.set_result({})


class Connection:
    def __init__(self, pipe: Pipe, log: Log, launch: Launch) -> None:
        self.pipe = pipe
        self.launch = launch
        self.log = log
        self.viewport: tuple[int, int] | None = None
        self.targets: dict[str, Target] = {}
        self.on_event: Callable[[Target, str, Json], None] = lambda *_: None
        self.seen_workers: deque[str] = deque(maxlen=1000)
        self.dedicated_workers_seen = 0
        self.death: str | None = None
        self._fault: Exception | None = None
        self._sessions: dict[str, Target] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        pipe.on_event = self._receive
        pipe.on_close = lambda: self.die("Chromium has exited.")

    async def attach_to_all(self) -> None:
        """Playwright's sessions are ended first, since each would have every event sent a second time."""
        await self.send("Target.setAutoAttach", autoAttach=False, waitForDebuggerOnStart=False, flatten=True)
        await self.send("Target.setDiscoverTargets", discover=True)
        await self.send(
            "Target.setAutoAttach", autoAttach=True, waitForDebuggerOnStart=True, flatten=True, filter=_HELD_AT_START
        )

    async def send(self, method: str, **params: object) -> Json:
        with self.log.call(method, params):
            self.check()
            answer = await self.pipe.request(method, params)
            if "result" in answer:
                return dict(answer["result"])
            self.check()
            if "error" not in answer:
                raise BrowserDied("Chromium has exited.")
            raise ProtocolError(answer["error"]["message"])

    async def use_viewport(self, size: tuple[int, int] | None) -> None:
        if size != self.viewport:
            self.viewport = size
            for tab in [target for target in self.targets.values() if target.is_tab]:
                with suppress(SurfaceNotOpen, ProtocolError):
                    await tab.emulate_viewport()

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
        fault, self._fault = self._fault, None
        if fault:
            raise fault

    def die(self, reason: str) -> None:
        self.death = self.death or reason
        for target in self.targets.values():
            target.close()

    async def close(self) -> None:
        self.die("Chromium was closed.")
        self.pipe.close()
        await asyncio.gather(*self._tasks)

    def _receive(self, event: Json) -> None:
        try:
            self._handle(event)
        except Exception as fault:  # An event that we could not read must not pass in silence.
            self._fault = self._fault or fault

    def _handle(self, event: Json) -> None:
        if "sessionId" in event:
            if target := self._sessions.get(event["sessionId"]):
                target.receive(event)
            return
        params = event.get("params", {})
        match event["method"]:
            case "Target.targetCreated" | "Target.targetInfoChanged":
                self._on_target(params)
            case "Target.attachedToTarget":
                self.spawn(self._let_start(params["targetInfo"]["targetId"], params["sessionId"]))
            case "Target.targetDestroyed":
                self._on_destroyed(params)
            case "Target.detachedFromTarget":
                self._on_detached(params)
            case "Target.targetCrashed":
                self._on_crashed(params)

    def _on_target(self, params: Json) -> None:
        info = params["targetInfo"]
        if known := self.targets.get(info["targetId"]):
            known.info = info
            if known.url:
                known.has_an_address.set()
        elif info["type"] in _RUNS_SCRIPTS:
            target = self.targets[info["targetId"]] = Target(self, info)
            if target.is_worker:
                self.seen_workers.append(target.id)
                self.dedicated_workers_seen += info["type"] == "worker"
            self.spawn(target.attach(self._sessions))

    async def _let_start(self, target_id: str, session: str) -> None:
        """Chromium holds a new tab or service worker for a session of its own making, which has no other use."""
        if target := self.targets.get(target_id):
            await target.may_start.wait()
        if session in self._sessions or (target and target.closed):
            return
        await self.pipe.request("Runtime.runIfWaitingForDebugger", {}, session)
        await self.send("Target.detachFromTarget", sessionId=session)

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


def value_of(reply: Json) -> Any:
    if details := reply.get("exceptionDetails"):
        thrown = details.get("exception", {})
        raise ScriptFailed(str(thrown.get("description", thrown.get("value", details["text"]))).split("\n    at ")[0])
    return reply["result"].get("value")
