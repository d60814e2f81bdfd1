"""What the extension's realms in Chromium are waiting for, and what its pages are still loading."""

import asyncio
import json
from contextlib import suppress
from dataclasses import replace

from engines.base import Activity, Wait
from engines.chromium.cdp import Connection, Json, ProtocolError, Target
from engines.chromium.clock import Clock
from engines.chromium.coverage import record_script
from engines.chromium.installed import OWN_WORLD
from engines.chromium.observe import Observer
from engines.chromium.web_workers import WebWorkers
from engines.deadline import deadline
from engines.errors import SurfaceNotOpen
from engines.events import GUEST
from engines.loops import Loop

# A page with none of the extension's code in it may yet get some, and sends it events as it loads.
_LOADING = json.dumps(json.dumps({"changes": 0, "waits": [{"what": "page load"}]}))
_OR_LOADING = f' ?? (globalThis.document && document.readyState !== "complete" ? {_LOADING} : null)'
# A realm itself counts its fetches. A frame's document may finish in another target.
_LOADS_COUNTED = ("Script", "Stylesheet", "Image", "Font")


class Activities:
    def __init__(self, connection: Connection, clock: Clock) -> None:
        self._clock = clock
        self._connection = connection
        self._loading: dict[str, dict[str, str]] = {}
        self._workers = WebWorkers(connection, clock)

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
            case "Runtime.executionContextCreated":
                self._clock.announce(target)
            case _:
                self._workers.on_event(target, method, params)

    async def ask(self, observer: Observer, patience: float) -> list[Activity]:
        live = self._connection.targets
        self._loading = {key: loads for key, loads in self._loading.items() if key in live}
        targets = self.targets_of(observer)
        others = asyncio.gather(*(self._in_context(observer, *realm, patience) for realm in _contexts_in(targets)))
        workers = asyncio.gather(*(self._workers.activity_of(one, others) for one in targets if one.is_web_worker))
        answers = [answer for group in await asyncio.gather(workers, others) for answer in group]
        self._workers.forget_closed()
        while self._workers.ran:
            record_script(observer, self._workers.ran.pop())
        observer.journal.add_files_asked(file for answer in answers if answer for file in answer.files_asked)
        for failed in (one for answer in answers if answer for one in answer.failed_requests):
            observer.on_failed_request(failed)
        # Read last: the realms' answers have brought the news of their loads.
        return [*filter(None, answers), *map(self._loads_of, self.targets_of(observer))]

    async def move_clock(self, observer: Observer, milliseconds: int, due_at: float | None) -> None:
        targets = self.targets_of(observer)
        workers = [(target, None) for target in targets if self._workers.has_loaded(target)]
        await self._clock.move_in([*_contexts_in(targets), *workers], milliseconds, due_at)

    def targets_of(self, observer: Observer) -> list[Target]:
        """The extension's own, the web pages, and a new one that has no address yet."""
        return [
            target
            for target in self._connection.targets.values()
            if (observer.shows_extension(target) and target.url != f"{observer.origin}/manifest.json")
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
                if state := await target.evaluate(self._clock.state_expression + _OR_LOADING, context):
                    read = json.loads(state)
                    found = Activity.from_json(f"{target.id}/{context}", read)
                    starting = self._workers.not_yet_told_of(found.context, read.get("newWorkers", []))
                    loops = tuple(_as_written(loop, observer) for loop in found.loops)
                    return replace(found, waits=(*found.waits, *starting), loops=loops)
        return None


def _as_written(loop: Loop, observer: Observer) -> Loop:
    shift = observer.first_line_shifts.get(loop.file or "", 0) if loop.line == 1 else 0
    return replace(loop, column=max(loop.column - shift, 1)) if loop.column else loop


def _contexts_in(targets: list[Target]) -> list[tuple[Target, int]]:
    return [
        (target, context)
        for target in targets
        for context, about in target.contexts.items()
        if not target.is_web_worker and about["name"] != OWN_WORLD
    ]
