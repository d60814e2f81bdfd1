"""What the extension's realms in Chromium are waiting for, and what its pages are still loading."""

import asyncio
import json
from contextlib import suppress

from engines.base import Activity, Wait, activity_script
from engines.chromium.cdp import Connection, Json, ProtocolError, Target
from engines.chromium.observe import Observer
from engines.deadline import deadline
from engines.errors import EngineError, SurfaceNotOpen
from engines.events import GUEST

_STATE = 'globalThis[Symbol.for("orchestrator.activity")]?.stateAfterQueuedWork()'
# A page with none of the extension's code in it may yet get some, and sends it events as it loads.
_LOADING = json.dumps(json.dumps({"changes": 0, "waits": [{"what": "page load"}]}))
_STATE_OR_LOADING = f'{_STATE} ?? (globalThis.document && document.readyState !== "complete" ? {_LOADING} : null)'
# A realm itself counts its fetches. A frame's document may finish in another target.
_LOADS_COUNTED = ("Script", "Stylesheet", "Image", "Font")
_WORKER_ANSWER_SECONDS = 0.05


class Activities:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._loading: dict[str, dict[str, str]] = {}
        self._asked_workers: dict[str, asyncio.Task[str | None]] = {}

    def on_event(self, target: Target, method: str, params: Json) -> None:
        match method:
            case "Network.requestWillBeSent" if params.get("type") in _LOADS_COUNTED:
                self._loading.setdefault(target.id, {})[params["requestId"]] = f"a {params['type'].lower()}'s load"
            case "Network.loadingFinished" | "Network.loadingFailed":
                self._loading.get(target.id, {}).pop(params["requestId"], None)
            case "Page.frameStartedLoading" if params["frameId"] == target.id:
                self._loading[target.id] = {target.id: "page load"}
            case "Page.frameStoppedLoading":
                self._loading.get(target.id, {}).pop(params["frameId"], None)
            case "Runtime.executionContextCreated" if target.is_web_worker:
                self._connection.spawn(target.evaluate(_watching("0")))

    async def ask(self, observer: Observer, patience: float) -> list[Activity]:
        live = self._connection.targets
        self._loading = {key: loads for key, loads in self._loading.items() if key in live}
        self._asked_workers = {key: task for key, task in self._asked_workers.items() if key in live}
        targets = self.targets_of(observer)
        answers = await asyncio.gather(
            *(self._in_worker(target) for target in targets if target.is_web_worker),
            *(
                self._in_context(observer, target, context, patience)
                for target in targets
                for context, about in target.contexts.items()
                if not target.is_web_worker and about["name"] != "orchestrator" and "playwright" not in about["name"]
            ),
        )
        # Read last: the realms' answers have brought the news of their loads.
        return [*filter(None, answers), *map(self._loads_of, self.targets_of(observer))]

    def targets_of(self, observer: Observer) -> list[Target]:
        """The extension's own, the web pages, and a new one that has no address yet."""
        return [
            target
            for target in self._connection.targets.values()
            if observer.shows_extension(target)
            or not target.url
            or (target.url.startswith("http") and not target.is_worker)
        ]

    def _loads_of(self, target: Target) -> Activity:
        # A worker's script is asked for under the id that its target then gets.
        loads = self._loading.get(target.id, {})
        waits = [Wait(what, hash(key)) for key, what in loads.items() if key == target.id or not self._is_target(key)]
        is_opening = not (target.is_attached or target.is_worker)
        return Activity(target.id, waits=(*waits, *[Wait("a page's opening")] * is_opening))

    def _is_target(self, key: str) -> bool:
        return key in self._connection.seen_workers

    async def _in_context(self, observer: Observer, target: Target, context: int, patience: float) -> Activity | None:
        source = observer.source_of(target, context)
        async with deadline(patience, "The host page" if source in (None, GUEST) else f"The {source}"):
            with suppress(SurfaceNotOpen, ProtocolError):
                if state := await target.evaluate(_STATE_OR_LOADING, context):
                    return Activity.from_json(f"{target.id}/{context}", json.loads(state))
        return None

    async def _in_worker(self, target: Target) -> Activity:
        """A Web Worker may compute for as long as it likes. Until it answers, it is busy."""

        async def ask() -> str | None:
            with suppress(EngineError):
                return str(await target.evaluate(_watching(_STATE)))
            return None

        context = f"{target.id}/worker"
        was_asked = target.id in self._asked_workers
        asked = self._asked_workers[target.id] = self._asked_workers.get(target.id) or asyncio.create_task(ask())
        await asyncio.wait([asked], timeout=_WORKER_ANSWER_SECONDS)
        if not asked.done():
            return Activity(context, waits=(Wait("a Web Worker's work"),))
        del self._asked_workers[target.id]
        state = asked.result()
        found = Activity.from_json(context, json.loads(state)) if state else Activity(context)
        # An answer to an earlier question may be out of date.
        return Activity(context, -1, found.waits) if was_asked else found


def _watching(expression: str) -> str:
    return f"(() => {{{activity_script()}watchActivity();}})(), {expression}"
