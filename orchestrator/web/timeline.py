"""Tells the page of the checkpoints, the branches and the agent's marks, whichever process changes them."""

import asyncio
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from orchestrator.errors import Refusal
from orchestrator.history.api import History
from orchestrator.web.board import Board
from orchestrator.workspace.kept.copies import HISTORY
from orchestrator.workspace.kept.folder import kept_folder

CHECKPOINTS_SHOWN = 200
_CONVERSATIONS_SHOWN = 10
POLL_SECONDS = 0.2


class Timeline:
    def __init__(self, workspace: Path, board: Board) -> None:
        self.watched = False
        self._history = History(workspace)
        self._board = board
        self._read_at: object = None

    def files_changed(self) -> None:
        self._read_at = None

    async def follow(self) -> None:
        while True:
            if (
                self.watched
                and (stamp := await asyncio.to_thread(history_stamp, self._history.workspace)) != self._read_at
            ):
                self._read_at = stamp
                try:
                    marked, timeline = await asyncio.to_thread(self._read)
                except Refusal as refusal:
                    marked, timeline = [], {"problem": f"{refusal.code}: {refusal.sentence}"}
                self._board.publish("marked", marked)
                self._board.publish("timeline", timeline)
            await asyncio.sleep(POLL_SECONDS)

    def _read(self) -> tuple[list[str], dict[str, object]]:
        history = self._history
        checkpoints = [
            {**asdict(one), "time": one.time.isoformat(), "changed": len(one.changed)}
            for one in history.checkpoints(CHECKPOINTS_SHOWN)
        ]
        left = [*history.branches(), *history.branches("conversation")[:_CONVERSATIONS_SHOWN]]
        return [mark.path for mark in history.marks()], {
            "checkpoints": checkpoints,
            "rewinds": {turn.number: turn.checkpoint for turn in history.conversation().turns},
            "branches": [{**asdict(one), "time": one.time.isoformat()} for one in left],
        }


def history_stamp(workspace: Path) -> tuple[int, int]:
    with suppress(OSError, Refusal):
        info = (kept_folder(workspace) / HISTORY).stat()
        return info.st_mtime_ns, info.st_size
    return 0, 0
