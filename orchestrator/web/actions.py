"""What the page can ask for. Each method's annotations check the request's body."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import asdict
from typing import Any

from pydantic import ValidationError, validate_call

from orchestrator.commands.syntax.schemas import bad_arguments
from orchestrator.errors import Refusal
from orchestrator.history.api import History
from orchestrator.web import saving
from orchestrator.web.documents import read_document
from orchestrator.web.tab import CodeTab

Answer = Mapping[str, Any]

_OFFERED = ("read", "save", "opened", "review", "surface", "check", "line", "stop", "answer")


class Actions:
    def __init__(self, tab: CodeTab) -> None:
        self._tab = tab
        self._workspace = tab.context.workspace
        self._saving = asyncio.Lock()

    async def run(self, name: str, body: Mapping[str, Any]) -> Answer:
        if name not in _OFFERED:
            raise Refusal("not-found", f"The Code tab has no action {name!r}.")
        action: Callable[..., Awaitable[Answer | None]] = validate_call(getattr(self, name))
        try:
            return await action(**body) or {}
        except ValidationError as error:
            raise bad_arguments(error) from None

    async def read(self, path: str) -> Answer:
        return asdict(await asyncio.to_thread(read_document, self._workspace, path))

    async def save(self, files: list[saving.Edit]) -> Answer:
        async with self._saving:
            saved = await asyncio.to_thread(saving.save, self._workspace, files)
        self._tab.previews.check()
        return asdict(saved)

    async def opened(self, paths: list[str]) -> None:
        await asyncio.to_thread(History(self._workspace).clear_marks, *paths)

    async def review(self) -> Answer:
        return {"files": [asdict(mark) for mark in await asyncio.to_thread(History(self._workspace).marks)]}

    async def surface(self, surface: str) -> None:
        self._tab.previews.pick(surface)

    async def check(self) -> None:
        self._tab.previews.check(afresh=True)

    async def line(self, line: str) -> None:
        self._tab.console.start(line)

    async def stop(self) -> None:
        self._tab.console.stop()

    async def answer(self, id: int, agreed: bool) -> None:
        self._tab.console.answer(id, agreed)
