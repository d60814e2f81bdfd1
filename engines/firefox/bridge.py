"""Calls into `js/parent.js`, whose every answer brings the events since the last."""

import json
from collections.abc import Callable
from typing import Any

from engines import errors
from engines.firefox.marionette import WINDOW_CLOSED, Marionette
from engines.log import Log


class Bridge:
    def __init__(self, marionette: Marionette, log: Log, on_event: Callable[[dict[str, Any]], None]) -> None:
        self._log = log
        self._marionette = marionette
        self._on_event = on_event

    async def call(self, action: str, *args: object, seconds: float, subject: str) -> Any:
        with self._log.call(action, args):
            return await self._call(action, args, seconds, subject)

    async def _call(self, action: str, args: tuple[object, ...], seconds: float, subject: str) -> Any:
        # JSON text, because WebDriver's own encoding rejects lone surrogates and mistakes some objects for elements.
        request = json.dumps({"action": action, "args": args, "milliseconds": seconds * 1000})
        text = await self._marionette.run("entry.js", request, seconds=seconds)
        if not isinstance(text, str):
            # Marionette runs our script in a window, and answers with nothing when that window closes.
            raise self._marionette.die(WINDOW_CLOSED)
        answer = json.loads(text)
        for event in answer["events"]:
            self._on_event(event)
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
