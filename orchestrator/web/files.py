"""Tells the page what the workspace holds, whoever changes it."""

import asyncio
import logging
from collections.abc import Callable
from pathlib import Path

from watchfiles import Change, awatch

from orchestrator.errors import Refusal
from orchestrator.lint.findings import Finding
from orchestrator.starters.catalog import starters
from orchestrator.starters.scaffold import check_empty
from orchestrator.web.board import Board
from orchestrator.web.paths import is_listed, list_files
from orchestrator.workspace.context import Context

_STEP_MILLISECONDS = 10
_LINT_AFTER_SECONDS = 0.3
_RETRY_SECONDS = 1


class Files:
    """It watches for itself, since the preview's watcher passes over .env and orchestrator.toml."""

    def __init__(self, board: Board, context: Callable[[], Context], on_change: Callable[[], None]) -> None:
        self.watched = False
        self._board = board
        self._context = context
        self._on_change = on_change
        self._changes = 0
        self._unlisted = asyncio.Event()
        self._unlinted = asyncio.Event()

    def changed(self) -> None:
        self._changes += 1
        self._board.publish("changes", self._changes)
        self._on_change()
        self._unlisted.set()
        self._unlinted.set()

    async def watch(self, stop: asyncio.Event) -> None:
        polling = None
        while not stop.is_set():
            try:
                await self._watch(stop, polling)
            except (OSError, RuntimeError) as error:
                # The system's limit on watches, or a name that is not UTF-8.
                logging.exception("The Code tab's watch on the workspace starts again")
                polling = polling or isinstance(error, OSError) or None
                await asyncio.sleep(_RETRY_SECONDS)

    async def _watch(self, stop: asyncio.Event, polling: bool | None) -> None:
        workspace = self._context().workspace

        def matters(_change: Change, path: str) -> bool:
            return all(map(is_listed, Path(path).relative_to(workspace).parts))

        begun = False
        # The first time-out says that the watch stands. An edit made before then has to be looked for.
        async for changes in awatch(
            workspace,
            watch_filter=matters,
            step=_STEP_MILLISECONDS,
            debounce=10 * _STEP_MILLISECONDS,
            rust_timeout=50 * _STEP_MILLISECONDS,
            yield_on_timeout=True,
            stop_event=stop,
            force_polling=polling,
            ignore_permission_denied=True,
        ):
            if self.watched and (changes or not begun):
                self.changed()
            begun = True

    async def keep_listed(self) -> None:
        while await self._unlisted.wait():
            self._unlisted.clear()
            workspace = self._context().workspace
            self._board.publish("starters", await asyncio.to_thread(_starters_for, workspace))
            self._board.publish("files", await asyncio.to_thread(list_files, workspace))

    async def keep_linted(self) -> None:
        while await self._unlinted.wait():
            await asyncio.sleep(_LINT_AFTER_SECONDS)
            self._unlinted.clear()
            try:
                self._board.publish("findings", await asyncio.to_thread(_findings, self._context()))
            except Exception:
                logging.exception("The workspace could not be linted")
                self._board.publish("findings", [])


def _starters_for(workspace: Path) -> list[dict[str, str]]:
    """None unless it is empty."""
    try:
        check_empty(workspace)
    except (Refusal, OSError):
        return []
    return [{"slug": one.slug, "name": one.name, "summary": one.summary, "shows": one.shows} for one in starters()]


def _findings(context: Context) -> list[Finding]:
    from orchestrator.lint.run import lint_extension

    try:
        return lint_extension(context.workspace, context.settings().families)
    except Refusal:
        # What keeps the files from being read is on show beside the verdict.
        return []
