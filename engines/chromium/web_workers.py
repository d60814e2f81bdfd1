"""Counts the pending work of Web Workers, from before their first line."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from engines.base import Activity, Wait, activity_script
from engines.chromium.cdp import Connection, Json, Target
from engines.chromium.clock import ACTIVITY, Clock
from engines.errors import EngineError

_ANSWER_SECONDS = 0.05
_START = "a Web Worker's start"
_RELEASE = json.dumps({"id": 1, "method": "Runtime.runIfWaitingForDebugger"})


class WebWorkers:
    """Nothing is evaluated in a worker until its script has loaded, because that would crash its process."""

    def __init__(self, connection: Connection, clock: Clock) -> None:
        self._connection = connection
        self._clock = clock
        self.ran: list[Json] = []
        """Their scripts' coverage. It is read with their state, since a worker may be busy or gone later."""
        self._loaded: set[str] = set()
        self._asked: dict[str, asyncio.Task[str | None]] = {}
        self._accounted_for = 0
        self._told_of: set[tuple[str, int]] = set()

    def on_event(self, target: Target, method: str, params: Json) -> None:
        match method:
            case "Target.attachedToTarget" if params["waitingForDebugger"]:
                self._connection.spawn(self._start_with_breakpoint(target, params))
            case "Debugger.paused" if target.is_web_worker:
                self._connection.spawn(self._watch_and_resume(target))
            case "Inspector.workerScriptLoaded":
                self._loaded.add(target.id)

    def has_loaded(self, target: Target) -> bool:
        return target.is_web_worker and target.id in self._loaded

    def not_yet_told_of(self, context: str, made: list[int]) -> Iterator[Wait]:
        """`made` are the ids of a realm's new workers. Each stands for the next one that the browser tells of."""
        for number in (one for one in made if (context, one) not in self._told_of):
            if self._accounted_for < self._connection.dedicated_workers_seen:
                self._accounted_for += 1
                self._told_of.add((context, number))
            else:
                yield Wait(_START, number)

    def forget_closed(self) -> None:
        live = self._connection.targets
        self._loaded &= live.keys()
        self._asked = {key: task for key, task in self._asked.items() if key in live}
        if not any(target.is_web_worker for target in live.values()):
            self._accounted_for = self._connection.dedicated_workers_seen

    async def _start_with_breakpoint(self, parent: Target, attached: Json) -> None:
        try:
            if worker := self._connection.targets.get(attached["targetInfo"]["targetId"]):
                await worker.send("Debugger.enable")
                await worker.send("Debugger.setInstrumentationBreakpoint", instrumentation="beforeScriptExecution")
        finally:
            await parent.send("Target.sendMessageToTarget", sessionId=attached["sessionId"], message=_RELEASE)

    async def _watch_and_resume(self, worker: Target) -> None:
        self._loaded.add(worker.id)
        try:
            await worker.send("Runtime.evaluate", expression=_watching(f"{ACTIVITY}.catchUp({self._clock.offset})"))
            await worker.start_counting()
        finally:
            await worker.send("Debugger.disable")

    async def activity_of(self, worker: Target, others: asyncio.Future[Any]) -> Activity:
        """A worker may compute for as long as it likes. It is busy if it answers well after the `others` have."""
        context = f"{worker.id}/worker"
        if worker.id not in self._loaded:
            # A shared worker never says that it has loaded.
            return Activity(context, waits=(Wait(_START),) * (worker.info["type"] == "worker"))
        was_asked = worker.id in self._asked
        asked = self._asked[worker.id] = self._asked.get(worker.id) or asyncio.create_task(self._ask(worker))
        await asyncio.wait([asked, others], return_when=asyncio.FIRST_COMPLETED)
        await asyncio.wait([asked], timeout=_ANSWER_SECONDS)
        if not asked.done():
            return Activity(context, waits=(Wait("a Web Worker's work"),))
        self._asked.pop(worker.id, None)
        state = asked.result()
        found = Activity.from_json(context, json.loads(state)) if state else Activity(context)
        # An answer to an earlier question may be out of date.
        return Activity(context, -1, found.waits) if was_asked else found

    async def _ask(self, worker: Target) -> str | None:
        with suppress(EngineError):
            expression = self._clock.state_expression
            state, _ = await asyncio.gather(worker.evaluate(expression), self._read_coverage(worker))
            return str(state or await worker.evaluate(_watching(expression)))
        return None

    async def _read_coverage(self, worker: Target) -> None:
        if worker.is_counting:
            taken = await worker.send("Profiler.takePreciseCoverage")
            self.ran += (one for one in taken["result"] if one["url"])


def _watching(expression: str) -> str:
    return f"(() => {{{activity_script()}watchActivity();}})(), {expression}"
