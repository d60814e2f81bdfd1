"""A checkpoint for each edit cycle, taken beside the reload and not ahead of it."""

import asyncio
import logging
from pathlib import Path

from orchestrator.errors import Refusal
from orchestrator.history.api import History
from orchestrator.workspace.state import state_folder

_LONGEST_WAIT_SECONDS = 5


class Recorder:
    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._wanted: str | None = None
        self._task: asyncio.Task[None] | None = None
        self._untold: dict[str, None] = {}

    def record(self, note: str = "") -> None:
        """Returns at once. Requests that come while one is being served become one."""
        self._wanted = note
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._serve())

    async def notices(self) -> list[str]:
        """Those not yet told, once the checkpoint is taken: the next command may well be `checkpoints`."""
        if self._task and not self._task.done():
            await asyncio.wait([self._task], timeout=_LONGEST_WAIT_SECONDS)
        untold, self._untold = self._untold, {}
        return list(untold)

    async def _serve(self) -> None:
        while self._wanted is not None:
            note, self._wanted = self._wanted, None
            self._untold |= dict.fromkeys(await asyncio.to_thread(self._take, note))

    def _take(self, note: str) -> list[str]:
        notices: list[str] = []
        try:
            # Deleting the workspace is an edit too, and must not bring its state folder back.
            if state_folder(self._workspace).is_dir():
                History(self._workspace, notices.append).record_edits(note)
        except Exception as error:
            logging.exception("No checkpoint was taken")
            why = f"{error.code}: {error.sentence}" if isinstance(error, Refusal) else repr(error)
            notices.append(f"No checkpoint was taken of the latest edit. {why}")
        return notices
