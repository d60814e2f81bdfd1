"""Taking checkpoints, and reading them. None is ever changed or removed."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from orchestrator.errors import Refusal
from orchestrator.history.files import Entry, Files, differing
from orchestrator.history.position import go_to, present
from orchestrator.history.records import Checkpoint, Kind
from orchestrator.history.store import Store, storable
from orchestrator.text import shown

_MOST_NAMED = 3


def named(paths: Sequence[str]) -> str:
    more = f" and {len(paths) - _MOST_NAMED} more" if len(paths) > _MOST_NAMED else ""
    return ", ".join(map(shown, paths[:_MOST_NAMED])) + more


def newest(store: Store) -> int:
    """0 when there is none."""
    return int(store.db.execute("SELECT coalesce(max(id), 0) FROM checkpoints").fetchone()[0])


def files_at(store: Store, checkpoint: int) -> Files:
    # SQLite takes the other columns from the row that has the maximum.
    rows = store.db.execute(
        "SELECT path, digest, mode, max(checkpoint) FROM versions WHERE checkpoint <= ? GROUP BY path", [checkpoint]
    )
    return {os.fsdecode(path): Entry(digest, mode) for path, digest, mode, _ in rows if digest}


def take(store: Store, files: Files, message: str, kind: Kind, author: str) -> int:
    return _add(store, files, differing(files_at(store, newest(store)), files), message, kind, author)


def take_if_edited(store: Store, files: Files, note: str = "") -> int | None:
    last = newest(store)
    edited = differing(files_at(store, last), files)
    if last and not edited:
        return None
    if (target := _gone_back_to(store, last)) and not differing(files_at(store, target), files):
        return _add(store, files, edited, f"Back at the files of checkpoint {target}", "edit", "user")
    message = f"Edited {named(edited)}" if last else "The files as first seen"
    return _add(store, files, edited, f"{message} ({note})" if note else message, "edit", "user")


def _gone_back_to(store: Store, checkpoint: int) -> int | None:
    """If this is what a restore, rewind or resume left, where that went. Only its message says."""
    row = store.db.execute("SELECT message FROM checkpoints WHERE id = ? AND kind = 'leaving'", [checkpoint]).fetchone()
    left = row and re.fullmatch(r"Before \w+ (checkpoint|branch|turn) (\d+)", row[0])
    if left and left[1] == "turn":
        return int(store.db.execute("SELECT checkpoint FROM turns WHERE number = ?", [int(left[2])]).fetchone()[0])
    return int(left[2]) if left else None


def _add(store: Store, files: Files, changed: Sequence[str], message: str, kind: Kind, author: str) -> int:
    checkpoint = newest(store) + 1
    store.db.execute(
        "INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?, (SELECT number FROM turns WHERE state = 'running'))",
        [checkpoint, datetime.now(UTC).isoformat(timespec="seconds"), storable(message), kind, author],
    )
    store.db.executemany(
        "INSERT INTO versions VALUES (?, ?, ?, ?)",
        [(os.fsencode(path), checkpoint, *files.get(path, (None, None))) for path in changed],
    )
    position = present(store)
    go_to(store, replace(position, marks=position.marks_on(files)))
    return checkpoint


def between(store: Store, first: int, last: int) -> list[Checkpoint]:
    """Newest first."""
    changed = defaultdict(list)
    for checkpoint, path in store.db.execute(
        "SELECT checkpoint, path FROM versions WHERE checkpoint BETWEEN ? AND ? ORDER BY path", [first, last]
    ):
        changed[checkpoint].append(os.fsdecode(path))
    rows = store.db.execute(
        "SELECT id, time, message, kind, author, turn, prompt FROM checkpoints LEFT JOIN turns ON number = turn "
        "WHERE id BETWEEN ? AND ? ORDER BY id DESC",
        [first, last],
    )
    return [
        Checkpoint(number, datetime.fromisoformat(time), message, kind, author, turn, prompt, tuple(changed[number]))
        for number, time, message, kind, author, turn, prompt in rows
    ]


def find(store: Store, checkpoint: int) -> Checkpoint:
    if not 0 < checkpoint <= newest(store):
        raise no_such_checkpoint(checkpoint)
    return between(store, checkpoint, checkpoint)[0]


def no_such_checkpoint(asked: object) -> Refusal:
    return Refusal(
        "no-such-checkpoint", f"There is no checkpoint {shown(asked)}: `orchestrator checkpoints` lists them."
    )
