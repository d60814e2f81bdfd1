"""Calls into `js/parent.js`, whose every answer brings the events since the last."""

import asyncio
import json
from collections import deque
from collections.abc import Callable
from typing import Any

from engines import errors
from engines.channel import Channel, listening
from engines.firefox.marionette import GRACE_SECONDS, Marionette
from engines.log import Log

_EXITED = "Firefox has exited."


class Bridge:
    def __init__(self, marionette: Marionette, log: Log, on_event: Callable[[dict[str, Any]], None]) -> None:
        self._log = log
        self._marionette = marionette
        self._on_event = on_event
        self._channel: Channel | None = None
        self._turn = asyncio.Lock()
        self._awaited: deque[asyncio.Future[dict[str, Any] | None]] = deque()

    async def call(self, action: str, *args: object, seconds: float, subject: str) -> Any:
        with self._log.call(action, args):
            return await self._call(action, args, seconds, subject)

    async def _open(self, seconds: float) -> Channel:
        channel = Channel(self._receive, self._on_close, end=b"\n")
        with listening(self._marionette.scratch) as server:
            await self._marionette.run("entry.js", server.getsockname(), seconds=seconds)
            await channel.open((await asyncio.get_running_loop().sock_accept(server))[0])
        self._marionette.on_death = channel.close
        return channel

    def _receive(self, line: bytes) -> None:
        """The events are taken even if the call has been cancelled, since they will not come again."""
        awaited = self._awaited.popleft()
        try:
            answer = json.loads(line)
            for event in answer["events"]:
                self._on_event(event)
        except Exception as fault:
            if not awaited.done():
                awaited.set_exception(fault)
        if not awaited.done():
            awaited.set_result(answer)

    def _on_close(self) -> None:
        self._marionette.die(_EXITED)
        while self._awaited:
            if not (awaited := self._awaited.popleft()).done():
                awaited.set_result(None)

    async def _answer_to(self, request: bytes, seconds: float) -> dict[str, Any]:
        async with self._turn:
            self._marionette.check()
            try:
                async with asyncio.timeout(seconds + GRACE_SECONDS):
                    self._channel = self._channel or await self._open(seconds)
                    self._awaited.append(awaited := asyncio.get_running_loop().create_future())
                    self._channel.write(request)
                    answer: dict[str, Any] | None = await awaited
            except TimeoutError:
                raise self._marionette.stalled() from None
        if answer is None:
            raise self._marionette.die(_EXITED)
        self._marionette.check()
        return answer

    async def _call(self, action: str, args: tuple[object, ...], seconds: float, subject: str) -> Any:
        request = json.dumps({"action": action, "args": args, "milliseconds": seconds * 1000})
        answer = await self._answer_to(request.encode(), seconds)
        match answer.get("code"):
            case None:
                return answer.get("value")
            case errors.NotResponding.code:
                raise errors.NotResponding(f"{answer.get('message') or subject} gave no answer in {seconds:g} s.")
            case errors.SurfaceNotOpen.code:
                raise errors.SurfaceNotOpen(answer.get("message") or f"{subject} has closed.")
            case errors.BrowserDied.code:
                raise self._marionette.die(answer["message"])
            case code:
                raise errors.error_for(code, answer["message"])
