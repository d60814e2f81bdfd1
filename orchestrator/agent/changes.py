"""CHANGES.md: the author's unread edits, which the file tools show as a file that is not on disk."""

import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from orchestrator.errors import Refusal
from orchestrator.history.api import History

NAME = "CHANGES.md"


class ChangesFile:
    """`last_read` lets the agent read again, within a turn, what already counts as read."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._root = history.workspace.resolve()
        self.last_read: str | None = None

    @property
    def name(self) -> str:
        """It gives way to a file of the author's own."""
        taken = {entry.name.casefold() for entry in self._root.iterdir()}
        names = itertools.chain([NAME], (f"CHANGES.{number}.md" for number in itertools.count(2)))
        return next(name for name in names if name.casefold() not in taken)

    def is_at(self, written: str) -> bool:
        path = Path(os.path.realpath(self._root / written)) if "\0" not in written else self._root
        return path.parent == self._root and path.name.casefold() == self.name.casefold()

    def unread_paths(self) -> tuple[str, ...]:
        return self._history.changes().paths

    def text(self, *, mark_read: bool = False) -> str:
        found = self._history.changes(mark_read=mark_read)
        if not found.paths:
            return self.last_read or found.text
        if mark_read:
            self.last_read = found.text
        return found.text

    @contextmanager
    def writing(self, *written: str) -> Iterator[None]:
        """Around each of the agent's writes. Refused for this file, and for a path that it lists."""
        for path in written:
            if any(self.is_at(str(part)) for part in (path, *Path(path).parents)):
                raise Refusal("not-allowed", f"{self.name} lists the author's edits, and cannot be written.")
        try:
            with self._history.agent_writes(*written):
                yield
        except Refusal as refusal:
            if refusal.code != "unread-changes":
                raise
            raise Refusal(refusal.code, refusal.message.replace(f"read {NAME}", f"read {self.name}")) from None
