"""The Code tab inside the preview: who may open it, and the work that runs only while it is open."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from orchestrator.agent.settings import MODEL
from orchestrator.commands.registry import CommandContext
from orchestrator.web.board import Board
from orchestrator.web.console import Console
from orchestrator.web.files import Files
from orchestrator.web.performing import Performer
from orchestrator.web.playing import Playing
from orchestrator.web.port import remember_port
from orchestrator.web.previews import Previews
from orchestrator.web.recording import Recording
from orchestrator.web.timeline import Timeline
from orchestrator.web.using import Using

PAGE_PREFIX = "code"
_OF_THE_MODEL = (MODEL, "ANTHROPIC_", "OPENAI_", "ORCHESTRATOR_DAILY_", "ORCHESTRATOR_MONTHLY_")


@dataclass(frozen=True)
class Links:
    """`once` leads to `url` one time. A browser is started with it, since anyone can read a command line."""

    url: str
    once: str
    kept_model: str | None = None
    """The model that an earlier `code` gave, if this one gave none."""


class CodeTab:
    """Its token is not the API's, which scripts and agents hold. Only `code` hands it out."""

    def __init__(self, context: CommandContext) -> None:
        self.context = context
        self.token = secrets.token_hex(24)
        self.tickets: set[str] = set()
        self.board = Board()
        self.recording = Recording(self.board)
        performer = Performer(lambda: self.context)
        self.playing = Playing(performer, self.recording)
        self.using = Using(performer, self.playing, self.recording)
        self.previews = Previews(context.preview, self.board, lambda: self.context, self.playing.catch_up)
        self.timeline = Timeline(context.workspace, self.board)
        self.files = Files(self.board, lambda: self.context, self._files_changed)
        self.console = Console(self.board, lambda: self.context, self.previews.hold, self.recording.add)
        self._pages = 0
        self._has_admitted = False
        self._last_used = time.monotonic()
        self._closed = asyncio.Event()
        self._work: list[asyncio.Task[None]] = []
        self.board.publish("workspace", {"name": context.workspace.name, "path": str(context.workspace)})

    def idle_for(self, seconds: float | None) -> bool:
        return not (self._pages or self.console.busy) and time.monotonic() - self._last_used > (seconds or 0)

    def admit(self, env: Mapping[str, str], port: int) -> Links:
        kept = {} if env.get(MODEL, "").strip() or not self._has_admitted else _model_variables(self.context.env)
        self.context, self._has_admitted = replace(self.context, env={**env, **kept}), True
        self._last_used = time.monotonic()
        remember_port(self.context.workspace, port)
        self.tickets.add(ticket := secrets.token_hex(24))
        root = f"http://127.0.0.1:{port}/{PAGE_PREFIX}"
        return Links(f"{root}/{self.token}/", f"{root}/{ticket}/", kept.get(MODEL))

    @asynccontextmanager
    async def page_open(self) -> AsyncIterator[None]:
        if not self._work:
            watches = (self.files.watch(self._closed), self.files.keep_listed(), self.files.keep_linted())
            others = (self.timeline.follow(), self.previews.follow(), self.console.follow_conversation())
            self._work = list(map(asyncio.create_task, (*watches, *others)))
        self._set_pages(self._pages + 1)
        try:
            yield
        finally:
            self._set_pages(self._pages - 1)

    async def close(self) -> None:
        self.board.close()
        self._closed.set()
        # The watcher's thread ends by itself, and must not be left behind.
        for task in self._work[1:]:
            task.cancel()
        await asyncio.gather(self.console.close(), *self._work, return_exceptions=True)

    def _set_pages(self, count: int) -> None:
        """With no page to show it to, nothing is judged, linted or listed."""
        first, self._pages = count and not self._pages, count
        self._last_used = time.monotonic()
        self.previews.watched = self.timeline.watched = self.files.watched = self.console.watched = count > 0
        if first:
            self.files.changed()

    def _files_changed(self) -> None:
        self.previews.files_changed()
        self.timeline.files_changed()


def _model_variables(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if env.get(MODEL) and name.startswith(_OF_THE_MODEL)}
