"""What the page can ask for. Each method's annotations check the request's body."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import asdict
from typing import Any

from pydantic import ValidationError, validate_call

from orchestrator.commands.syntax.schemas import bad_arguments
from orchestrator.errors import Refusal
from orchestrator.harness.actions.showing import Open
from orchestrator.history.api import History
from orchestrator.web import arranging, saving
from orchestrator.web.documents import read_document
from orchestrator.web.pictures import HOST_PAGE
from orchestrator.web.tab import CodeTab

Answer = Mapping[str, Any]

_OF_FILES = ("read", "save", "create", "move", "delete", "opened", "review", "seen")
_OF_PREVIEWS = ("surface", "check", "explore", "stop_recording", "unrecord")
_OF_THE_LINE = ("line", "stop", "answer")
_OF_USING = ("click", "choose", "upload", "scroll", "press", "insert", "expect")
_OF_PLAYING = ("record", "reset", "replay", "step")


class Actions:
    def __init__(self, tab: CodeTab) -> None:
        self._tab = tab
        self._workspace = tab.context.workspace
        self._saving = asyncio.Lock()

    async def run(self, name: str, body: Mapping[str, Any]) -> Answer:
        owners = {
            **dict.fromkeys((*_OF_FILES, *_OF_PREVIEWS, *_OF_THE_LINE), self),
            **dict.fromkeys(_OF_USING, self._tab.using),
            **dict.fromkeys(_OF_PLAYING, self._tab.playing),
        }
        if name not in owners:
            raise Refusal("not-found", f"The Code tab has no action {name!r}.")
        action: Callable[..., Awaitable[Any]] = validate_call(getattr(owners[name], name))
        try:
            answer = await action(**body) or {}
            return answer if isinstance(answer, Mapping) else asdict(answer)
        except ValidationError as error:
            raise bad_arguments(error) from None

    async def read(self, path: str) -> Answer:
        return asdict(await asyncio.to_thread(read_document, self._workspace, path))

    async def save(self, files: list[saving.Edit]) -> Answer:
        async with self._saving:
            saved = await asyncio.to_thread(saving.save, self._workspace, files)
        self._tab.previews.check()
        return asdict(saved)

    async def create(self, path: str, text: str = "", replaces: bool = False) -> Answer:
        write = arranging.overwrite if replaces else arranging.create
        async with self._saving:
            return {"path": await asyncio.to_thread(write, self._workspace, path, text)}

    async def move(self, path: str, to: str) -> Answer:
        async with self._saving:
            return {"path": await asyncio.to_thread(arranging.move, self._workspace, path, to)}

    async def delete(self, path: str, for_good: bool = False) -> None:
        async with self._saving:
            await asyncio.to_thread(arranging.delete, self._workspace, path, for_good=for_good)

    async def seen(self, versions: dict[str, str]) -> None:
        await asyncio.to_thread(History(self._workspace).clear_marks, *versions, seen=versions)

    async def opened(self, paths: list[str]) -> None:
        await asyncio.to_thread(History(self._workspace).clear_marks, *paths)

    async def review(self) -> Answer:
        return {"files": [asdict(mark) for mark in await asyncio.to_thread(History(self._workspace).marks)]}

    async def surface(self, surface: str) -> None:
        self._tab.previews.pick(surface)
        if surface != HOST_PAGE:
            self._tab.recording.add(Open(surface).line)

    async def explore(self) -> None:
        self._tab.previews.check(explore=True)

    async def stop_recording(self, saved: list[str] | None = None) -> None:
        """`saved` are the lines that have just been written to a file."""
        if saved:
            self._tab.recording.note_saved(saved)
        else:
            self._tab.recording.stop()

    async def unrecord(self, index: int) -> None:
        self._tab.recording.remove(index)

    async def check(self) -> None:
        self._tab.previews.check(afresh=True)

    async def line(self, line: str) -> Answer:
        return {"kept": self._tab.console.start(line)}

    async def stop(self) -> None:
        self._tab.console.stop()

    async def answer(self, id: int, agreed: bool) -> None:
        self._tab.console.answer(id, agreed)
