"""What `restore`, `rewind` and `resume-branch` each take back, and when they refuse."""

import os
from dataclasses import replace
from pathlib import Path

from orchestrator.errors import Refusal
from orchestrator.history import branches, changes, checkpoints, moves, turns
from orchestrator.history.files import differing, scan
from orchestrator.history.position import Position, present
from orchestrator.history.records import BranchKind, Checkpoint, Moved
from orchestrator.history.store import Store
from orchestrator.workspace.settings import SETTINGS_FILE


def restore(store: Store, checkpoint: int, caller: str) -> Moved:
    checkpoints.find(store, checkpoint)
    now, then = scan(store), checkpoints.files_at(store, checkpoint)
    paths = differing(now, then)
    withheld = () if caller == "user" else tuple(path for path in paths if _decides_settings(store.workspace, path))
    paths = [path for path in paths if path not in withheld]
    if not paths:
        return Moved(checkpoint, None, spared=withheld)
    if caller == "agent":
        changes.require_read(store, now, paths)
    saved = checkpoints.take(store, now, f"Before restoring checkpoint {checkpoint}", "leaving", caller)
    position = present(store).after_writing(paths, now, then) if caller == "agent" else present(store)
    moved = moves.make(store, moves.Move(saved, checkpoint, paths, position))
    return replace(moved, spared=(*withheld, *moved.spared))


def _decides_settings(workspace: Path, path: str) -> bool:
    """The settings can hide errors. If their file is a link, so can each path on the way to its target."""
    if SETTINGS_FILE in path.lower().split("/"):
        return True
    followed, link = set[Path](), workspace / SETTINGS_FILE
    while link not in followed and link.is_symlink():
        followed.add(link)
        link = link.parent / link.readlink()
    real = os.path.realpath(workspace / path)
    return bool(followed) and any(
        real == os.path.realpath(step) for one in (*followed, link) for step in (one, *one.parents)
    )


def rewind(store: Store, checkpoint: int) -> Moved:
    turns.require_none_running(store)
    turn = _turn_to_rewind(store, checkpoints.find(store, checkpoint))
    return _leave(store, f"Before rewinding turn {turn}", checkpoint, turns.position_before(store, turn), "rewound")


def resume(store: Store, branch: int) -> Moved:
    turns.require_none_running(store)
    found, position = branches.find(store, branch)
    return _leave(store, f"Before resuming branch {branch}", branch, position, found.kind, resumed=branch)


def _leave(
    store: Store, message: str, target: int, position: Position, kind: BranchKind, resumed: int | None = None
) -> Moved:
    now = scan(store)
    saved = checkpoints.take(store, now, message, "leaving", "user")
    paths = differing(now, checkpoints.files_at(store, target))
    return moves.make(store, moves.Move(saved, target, paths, position, kind, resumed))


def _turn_to_rewind(store: Store, checkpoint: Checkpoint) -> int:
    turn = checkpoint.turn
    files_alone = f"`orchestrator restore {checkpoint.id}` brings back its files alone."
    if turn is None:
        raise Refusal("not-a-turn", f"Checkpoint {checkpoint.id} belongs to no turn of the agent's. {files_alone}")
    if turn not in turns.line_of(store, present(store)):
        holders = (id for id, position in branches.positions(store).items() if turn in turns.line_of(store, position))
        holder = next(holders, None)
        where = f"`orchestrator resume-branch {holder}` returns to it." if holder else files_alone
        raise Refusal("not-in-conversation", f"Turn {turn} is not part of this conversation. {where}")
    kept = turns.conversation(store).turns
    if not kept or turn < kept[0].number:
        earliest = (
            f"The earliest possible is `orchestrator rewind {kept[0].checkpoint}`, to before turn {kept[0].number}."
            if kept
            else "So was every turn since."
        )
        raise Refusal("turn-compacted", f"Turn {turn} was compacted into a summary. {earliest} {files_alone}")
    if not checkpoint.first_of_turn:
        raise Refusal(
            "not-first-of-turn",
            f"Checkpoint {checkpoint.id} is from the middle of turn {turn}, whose first is "
            f"{(first := turns.first_checkpoint(store, turn))}: run `orchestrator rewind {first}`. {files_alone}",
        )
    return turn
