"""What stays on show above the prompt: Gecko's refusal, and the files that the agent wrote."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from orchestrator.errors import Refusal
from orchestrator.history.api import History
from orchestrator.preview.standing_refusal import last_refusal, record_answer
from orchestrator.reply import Reply
from orchestrator.text import one_line

_POLL_SECONDS = 0.4
# In a large workspace a look takes long, and is then taken less often.
_REST_FOR_EACH_SECOND = 10
_MARKS_NAMED = 5


@dataclass(frozen=True)
class Row:
    kind: Literal["refusal", "note", "marks"]
    text: str


class Status:
    """It reads only files, so it starts no browser and keeps no preview alive."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._workspace = history.workspace
        self.rows: list[Row] = []

    def overhear(self, reply: Reply) -> None:
        """A one-shot verdict leaves no record of its own."""
        for extension in reply.data.get("extensions", ()):
            gecko = extension["engines"].get("firefox", {})
            is_ours = (self._workspace / extension["path"]).resolve() == self._workspace
            if is_ours and gecko.get("install") in ("applied", "refused"):
                record_answer(self._workspace, gecko["build"], gecko["refusal"])

    async def refresh(self) -> bool:
        """Whether anything changed."""
        before, self.rows = self.rows, await asyncio.to_thread(lambda: [*self._refusal(), *self._marks()])
        return self.rows != before

    async def follow(self, on_change: Callable[[], None]) -> None:
        took = 0.0
        while True:
            await asyncio.sleep(max(_POLL_SECONDS, took * _REST_FOR_EACH_SECOND))
            began = time.monotonic()
            if await self.refresh():
                on_change()
            took = time.monotonic() - began

    def _refusal(self) -> list[Row]:
        refusal = last_refusal(self._workspace)
        if refusal is None:
            return []
        if not refusal.is_about(self._workspace):
            return [Row("note", "Firefox refused an earlier build. `preview-firefox` tries this one.")]
        return [Row("refusal", "Firefox refuses this build:"), Row("refusal", refusal.sentence)]

    def _marks(self) -> list[Row]:
        # A store that cannot be read says so to each command that needs it.
        with suppress(Refusal, OSError):
            if marks := self._history.marks():
                names = [one_line(mark.path) + " (deleted)" * (mark.status == "deleted") for mark in marks]
                more = f" and {len(names) - _MARKS_NAMED} more" if len(names) > _MARKS_NAMED else ""
                listed = ", ".join(names[:_MARKS_NAMED])
                return [Row("marks", f"Written by the agent: {listed}{more}. `changes --agent` shows what.")]
        return []
