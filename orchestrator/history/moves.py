"""A restore, rewind or resume. It is committed before any file is written, so that a killed one can be finished."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from orchestrator.errors import Refusal
from orchestrator.history import branches
from orchestrator.history.checkpoints import files_at, named
from orchestrator.history.files import is_recorded
from orchestrator.history.position import Position, go_to
from orchestrator.history.records import BranchKind, Moved
from orchestrator.history.store import Store, damaged
from orchestrator.history.writing import rewrite
from orchestrator.text import shown


@dataclass(frozen=True)
class Move:
    """`paths` go from the checkpoint `saved` to `target`. With a `branch_kind`, what is left becomes a branch."""

    saved: int
    target: int
    paths: Sequence[str]
    position: Position
    branch_kind: BranchKind | None = None
    resumed: int | None = None


def make(store: Store, move: Move) -> Moved:
    row = move.saved, move.target, json.dumps(move.paths), move.position.to_json(), move.branch_kind, move.resumed
    store.db.execute("INSERT INTO moves VALUES (?, ?, ?, ?, ?, ?)", row)
    _check(store, move)
    store.db.commit()
    return _finish(store, move)


def finish_interrupted(store: Store) -> None:
    if not (row := store.db.execute("SELECT * FROM moves").fetchone()):
        return
    saved, target, paths, position, branch_kind, resumed = row
    move = Move(saved, target, json.loads(paths), Position.from_json(position), branch_kind, resumed)
    _check(store, move)
    try:
        moved = _finish(store, move)
    except Refusal as refusal:
        store.tell(f"An interrupted return to checkpoint {target} could not be finished. {refusal.sentence}")
        return
    store.tell(f"Finished an interrupted return to checkpoint {target}. The files before it are checkpoint {saved}.")
    if moved.spared:
        store.tell(f"Left as they are, since they were edited meanwhile: {named(moved.spared)}.")
    if moved.dropped:
        store.tell(branches.dropped_sentence(moved.dropped))


def _check(store: Store, move: Move) -> None:
    """A file is replaced only when both versions can be read back. A store may also have come with the folder."""
    if strays := [path for path in move.paths if not is_recorded(path)]:
        raise damaged(store.folder, f"it holds {named(strays)}, which no checkpoint may")
    for files in (files_at(store, move.saved), files_at(store, move.target)):
        for digest in {files[path].digest for path in move.paths if path in files}:
            store.content(digest)


def _finish(store: Store, move: Move) -> Moved:
    old, new = files_at(store, move.saved), files_at(store, move.target)
    try:
        spared = rewrite(store, move.paths, old, new)
    except OSError as error:
        outcome = f"Checkpoint {move.saved} holds the files as they were"
        with suppress(OSError):
            rewrite(store, move.paths, new, old)
            outcome = "The files are as they were"
        _close(store)
        raise Refusal(
            "restore-failed",
            f"{shown(error.filename)} stands in the way ({error.strerror}). {outcome}: mend that, and try again.",
        ) from error
    done = sorted(set(move.paths).difference(spared))
    written, removed = (path for path in done if path in new), (path for path in done if path not in new)
    moved = Moved(move.target, move.saved, tuple(written), tuple(removed), tuple(spared))
    if move.branch_kind:
        store.db.execute("DELETE FROM branches WHERE id = ?", [move.resumed])
        moved = replace(moved, branch=branches.add(store, move.saved, move.branch_kind))
        moved = replace(moved, dropped=branches.drop_surplus(store))
    go_to(store, move.position)
    _close(store)
    return moved


def _close(store: Store) -> None:
    store.db.execute("DELETE FROM moves")
    store.db.commit()
