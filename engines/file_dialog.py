"""Answers the dialog for a file that a button opens. It is the system's own window, which no input reaches."""

import asyncio
import base64
import json
import mimetypes
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from engines.base import script
from engines.errors import EngineError, NotInteractable
from engines.page import Locator, Page


async def choose_through_button(
    page: Page, button: Locator, file: Path, settle: Callable[[], Awaitable[object]]
) -> None:
    content = base64.b64encode(file.read_bytes()).decode()
    chosen = {"name": file.name, "type": mimetypes.guess_type(file)[0] or "", "base64": content}
    await _call(page, "hold")
    try:
        await page.click(button)
        await settle()
    except EngineError:
        with suppress(EngineError):
            await _call(page, "release")
        raise
    if not await _call(page, "release", chosen):
        raise NotInteractable(f"{button.name} is no file input, and a click on it asked for no file.")


@asynccontextmanager
async def held_file_dialogs(pages: Iterable[Page]) -> AsyncIterator[list[Page]]:
    """No dialog opens meanwhile. At the end, the list has the pages that asked for one."""

    async def call(page: Page, function: str) -> str:
        with suppress(EngineError):
            return await _call(page, function)
        return ""

    held, asking = list(pages), list[Page]()
    await asyncio.gather(*(call(page, "hold") for page in held))
    try:
        yield asking
    finally:
        answers = await asyncio.gather(*(call(page, "release") for page in held))
        asking += [page for page, answer in zip(held, answers, strict=True) if answer]


async def _call(page: Page, function: str, argument: object = None) -> str:
    source = script("engines", "file-dialog.js")
    return await page.evaluate(f"(() => {{{source}return fileDialog().{function}({json.dumps(argument)});}})()")
