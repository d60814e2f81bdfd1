"""Everything but the files that a rewind takes back, and that a branch keeps."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from orchestrator.history.files import Entry, Files
from orchestrator.history.store import Store

Marks = Mapping[str, tuple[Entry | None, Entry | None]]
"""By path: what the author last saw, and what the agent left. None is no file."""


@dataclass(frozen=True)
class Position:
    """`turn` is the conversation's last. The agent knows the checkpoint `looked`, and what it has `written` since."""

    turn: int | None = None
    summary: int | None = None
    looked: int = 1
    written: Mapping[str, Entry | None] = field(default_factory=dict)
    marks: Marks = field(default_factory=dict)

    def to_json(self) -> str:
        return json.dumps(vars(self))

    @classmethod
    def from_json(cls, text: str) -> "Position":
        def entry(pair: tuple[str, int] | None) -> Entry | None:
            return Entry(*pair) if pair else None

        try:
            fields = json.loads(text)
            written = {path: entry(pair) for path, pair in fields.pop("written").items()}
            marks = {path: (entry(saw), entry(left)) for path, (saw, left) in fields.pop("marks").items()}
            return cls(**fields, written=written, marks=marks)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise sqlite3.DataError("a record cannot be read") from error

    def marks_on(self, files: Files) -> Marks:
        """An author who has changed a file since has seen it."""
        return {path: (saw, left) for path, (saw, left) in self.marks.items() if files.get(path) == left}

    def after_writing(self, paths: Iterable[str], before: Files, after: Files) -> "Position":
        written, marks = dict(self.written), dict(self.marks_on(before))
        for path in paths:
            saw = marks.pop(path)[0] if path in marks else before.get(path)
            written[path] = after.get(path)
            if saw != written[path]:
                marks[path] = saw, written[path]
        return replace(self, written=written, marks=marks)


def present(store: Store) -> Position:
    row = store.db.execute("SELECT position FROM present").fetchone()
    return Position.from_json(row[0]) if row else Position()


def go_to(store: Store, position: Position) -> None:
    store.db.execute("REPLACE INTO present VALUES (1, ?)", [position.to_json()])
