"""The agent's turns. Each names the one before it, so a conversation is the line that leads to its last."""

from dataclasses import replace

from filelock import BaseFileLock, FileLock, Timeout

from orchestrator.errors import Refusal
from orchestrator.history import checkpoints
from orchestrator.history.files import scan
from orchestrator.history.position import Position, go_to, present
from orchestrator.history.records import Conversation, Turn
from orchestrator.history.store import Store, storable
from orchestrator.workspace.kept.copies import TURN_LOCK


def lock(store: Store) -> BaseFileLock:
    """Held for as long as a turn runs. The system frees it however its process ends."""
    return FileLock(store.folder / TURN_LOCK, timeout=0, mode=0o600, thread_local=False)


def running(store: Store) -> int | None:
    row = store.db.execute("SELECT number FROM turns WHERE state = 'running'").fetchone()
    return int(row[0]) if row else None


def close_abandoned(store: Store) -> None:
    if number := running(store):
        try:
            with lock(store):
                store.db.execute("UPDATE turns SET state = 'interrupted' WHERE number = ?", [number])
        except Timeout:
            return
        store.db.commit()


def require_none_running(store: Store) -> None:
    if number := running(store):
        raise Refusal(
            "turn-running", f"The agent is in the middle of turn {number}: wait for it, or end it with Ctrl-C."
        )


def begin(store: Store, prompt: str) -> tuple[int, int]:
    """The turn's number, and its first checkpoint."""
    files, position = scan(store), present(store)
    (number,) = store.db.execute("SELECT coalesce(max(number), 0) + 1 FROM turns").fetchone()
    checkpoint = checkpoints.newest(store) + 1
    if number == 1:
        # With no last turn, nothing has changed since.
        position = replace(position, looked=checkpoint, written={})
    position = replace(position, marks=position.marks_on(files))
    store.db.execute(
        "INSERT INTO turns (number, parent, checkpoint, state, prompt, position_before) "
        "VALUES (?, ?, ?, 'running', ?, ?)",
        [number, position.turn, checkpoint, storable(prompt), position.to_json()],
    )
    go_to(store, replace(position, turn=number))
    return number, checkpoints.take(store, files, f"Before turn {number}", "turn", "agent")


def line_of(store: Store, position: Position) -> list[int]:
    """The numbers of a conversation's turns, compacted ones too, oldest first."""
    parents = dict(store.db.execute("SELECT number, parent FROM turns"))
    line, number = [], position.turn
    while number and number in parents:
        line.append(number)
        number = parents.pop(number)
    return line[::-1]


def conversation(store: Store) -> Conversation:
    position = present(store)
    compacted = store.db.execute("SELECT through, text FROM summaries WHERE id = ?", [position.summary]).fetchone()
    through, summary = compacted or (0, None)
    query = "SELECT number, checkpoint, prompt, messages, answer, state FROM turns WHERE number = ?"
    line = line_of(store, position)
    kept = tuple(Turn(*store.db.execute(query, [number]).fetchone()) for number in line if number > through)
    return Conversation(summary, kept, tuple(number for number in line if number <= through))


def compact(store: Store, through: int, summary: str) -> None:
    if not any(turn.number == through and turn.state != "running" for turn in conversation(store).turns):
        raise Refusal("no-such-turn", f"Turn {through} is not a finished turn of this conversation.")
    added = store.db.execute("INSERT INTO summaries (through, text) VALUES (?, ?)", [through, storable(summary)])
    go_to(store, replace(present(store), summary=added.lastrowid))


def position_before(store: Store, number: int) -> Position:
    (text,) = store.db.execute("SELECT position_before FROM turns WHERE number = ?", [number]).fetchone()
    return Position.from_json(text)


def first_checkpoint(store: Store, number: int) -> int:
    return int(store.db.execute("SELECT checkpoint FROM turns WHERE number = ?", [number]).fetchone()[0])
