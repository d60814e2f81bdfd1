"""What the history's commands print. In JSON an id is a string, as the commands take it."""

import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import datetime
from typing import Any, TypeVar

from orchestrator.history.branches import BRANCHES_KEPT, dropped_sentence, no_such_branch
from orchestrator.history.checkpoints import named, no_such_checkpoint
from orchestrator.history.records import Branch, Changes, Checkpoint, Mark, Moved
from orchestrator.reply import Reply
from orchestrator.text import columns, counted, shown
from orchestrator.workspace.context import Caller

Listed = TypeVar("Listed", Checkpoint, Branch)

_ID = re.compile(r"[0-9]{1,18}")
_PROMPT_WIDTH = 60
_MOST_LISTED = 20


def checkpoint_id(typed: str) -> int:
    if not _ID.fullmatch(typed.strip()):
        raise no_such_checkpoint(typed)
    return int(typed)


def branch_id(typed: str) -> int:
    if not _ID.fullmatch(typed.strip()):
        raise no_such_branch(typed)
    return int(typed)


def taken(checkpoint: Checkpoint) -> Reply:
    text = (
        f"Checkpoint {checkpoint.id}: {shown(checkpoint.message)} ({counted(len(checkpoint.changed), 'file')} changed)"
    )
    return Reply(text, _checkpoint_json(checkpoint))


def _shown_to(caller: Caller, found: Sequence[Listed]) -> Sequence[Listed]:
    """A prompt would remind the agent of a turn that was rewound."""
    return [replace(one, prompt=None) for one in found] if caller == "agent" else found


def checkpoints(found: Sequence[Checkpoint], caller: Caller) -> Reply:
    found = _shown_to(caller, found)
    rows = [[str(one.id), _local(one.time), one.author, _about(one)] for one in found]
    notices = () if found else ("No checkpoints yet. `orchestrator checkpoint MESSAGE` takes one.",)
    return Reply(columns(rows), {"checkpoints": [*map(_checkpoint_json, found)]}, notices=notices)


def _about(checkpoint: Checkpoint) -> str:
    if checkpoint.first_of_turn:
        return f"{checkpoint.message}: {_brief(checkpoint.prompt)}" if checkpoint.prompt else checkpoint.message
    return shown(checkpoint.message) + (f" [turn {checkpoint.turn}]" if checkpoint.turn else "")


def restored(moved: Moved) -> Reply:
    if moved.saved is None:
        other = "other " if moved.spared else ""
        return _moved(moved, f"Nothing to restore: the {other}files already match checkpoint {moved.checkpoint}.")
    undo = f"The files from before are checkpoint {moved.saved}: `orchestrator restore {moved.saved}` undoes this."
    return _moved(moved, f"Restored checkpoint {moved.checkpoint}.", undo)


def rewound(moved: Moved) -> Reply:
    return _moved(moved, f"Rewound the files and the conversation to checkpoint {moved.checkpoint}.", _way_back(moved))


def resumed(moved: Moved) -> Reply:
    return _moved(moved, f"Resumed the files and the conversation of branch {moved.checkpoint}.", _way_back(moved))


def started_afresh(left: Branch | None) -> Reply:
    way_back = f" `resume-branch {left.id}` brings back the last one, with its files." if left else ""
    return Reply(f"Started a fresh conversation.{way_back}")


def _way_back(moved: Moved) -> str:
    return f"What you left is branch {moved.saved}: `orchestrator resume-branch {moved.saved}` returns to it."


def _moved(moved: Moved, first: str, *last: str) -> Reply:
    rows = [f"  wrote {shown(path)}" for path in moved.written] + [f"  removed {shown(path)}" for path in moved.removed]
    if len(rows) > _MOST_LISTED:
        rows[_MOST_LISTED:] = [f"  and {len(rows) - _MOST_LISTED} more"]
    if moved.spared:
        rows.append(
            f"Left untouched: {named(moved.spared)}. "
            "Only the user restores the settings, and nobody overwrites what no checkpoint holds."
        )
    data: dict[str, Any] = {
        "checkpoint": str(moved.checkpoint),
        "saved": moved.saved and str(moved.saved),
        "written": list(moved.written),
        "removed": list(moved.removed),
        "spared": list(moved.spared),
    }
    if moved.branch:
        data |= {"branch": _branch_json(moved.branch), "dropped": moved.dropped and _branch_json(moved.dropped)}
    dropped = [dropped_sentence(moved.dropped)] if moved.dropped else []
    return Reply("\n".join([first, *rows, *last, *dropped]), data)


def branches(found: Sequence[Branch], caller: Caller) -> Reply:
    found = _shown_to(caller, found)
    rows = [[str(one.id), _local(one.time), counted(one.turns, "turn"), _brief(one.prompt)] for one in found]
    notices = []
    if not found:
        notices.append("No branches. `orchestrator rewind ID` leaves one, and `/new` an earlier conversation.")
    elif len(found) == BRANCHES_KEPT and found[-1].kind == "rewound":
        notices.append(f"{BRANCHES_KEPT} branches are kept: the next rewind drops branch {found[-1].id}.")
    return Reply(columns(rows), {"branches": [*map(_branch_json, found)]}, notices=tuple(notices))


def changes(found: Changes) -> Reply:
    return Reply(found.text, {"paths": list(found.paths), "text": found.text})


def marks(found: Sequence[Mark]) -> Reply:
    diffs = "\n".join(mark.diff for mark in found)
    text = f"# Written by the agent\n\n{diffs}" if found else "You have seen everything that the agent wrote."
    return Reply(text, {"marks": [*map(asdict, found)]})


def _checkpoint_json(checkpoint: Checkpoint) -> dict[str, Any]:
    return {
        **asdict(checkpoint),
        "id": str(checkpoint.id),
        "time": checkpoint.time.isoformat(),
        "first_of_turn": checkpoint.first_of_turn,
    }


def _branch_json(branch: Branch) -> dict[str, Any]:
    return {**asdict(branch), "id": str(branch.id), "time": branch.time.isoformat()}


def _local(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M:%S}"


def _brief(prompt: str | None) -> str:
    line = " ".join((prompt or "").split())
    return shown(line if len(line) <= _PROMPT_WIDTH else f"{line[: _PROMPT_WIDTH - 3]}...")
