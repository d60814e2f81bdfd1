"""Commands that record the workspace's files, and go back to them."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from orchestrator.commands.groups import CHECKPOINTS
from orchestrator.commands.registry import READS_ONLY, Traits, command
from orchestrator.errors import Refusal, UsageError
from orchestrator.parameters import Offers, Param
from orchestrator.reply import Reply
from orchestrator.workspace.context import Context

if TYPE_CHECKING:
    from orchestrator.history.api import History
    from orchestrator.history.records import BranchKind


_CHECKPOINTS_OFFERED = 200
_AS_USER_IN_TAB = Traits(runs_as_user_in_tab=True)
_USERS_OWN = Traits(user_only=True, runs_as_user_in_tab=True)


def _checkpoint_ids(workspace: Path, *, turns_only: bool = False) -> Offers:
    from orchestrator.history.api import History

    taken = History(workspace).checkpoints(_CHECKPOINTS_OFFERED)
    return {str(one.id): one.message for one in taken if one.first_of_turn or not turns_only}


def _branch_ids(workspace: Path) -> Offers:
    from orchestrator.history.api import History

    history = History(workspace)
    return {str(one.id): one.prompt or "" for one in (*history.branches(), *history.branches("conversation"))}


_CHECKPOINT = Param("A checkpoint, as `checkpoints` lists it.", positional=True, metavar="ID", offers=_checkpoint_ids)
CheckpointId = Annotated[str, _CHECKPOINT]
TurnId = Annotated[str, replace(_CHECKPOINT, offers=lambda workspace: _checkpoint_ids(workspace, turns_only=True))]
BranchId = Annotated[str, Param("A branch, as `branches` lists it.", positional=True, metavar="ID", offers=_branch_ids)]


async def _from_history(context: Context, answer: Callable[["History"], Reply]) -> Reply:
    """In a thread, so that a signal lets a restore finish, and a terminal stays responsive."""
    import asyncio

    from orchestrator.history.api import History
    from orchestrator.history.store import unused_history

    notices: list[str] = []
    try:
        reply = await asyncio.to_thread(answer, History(context.workspace, notices.append))
        notices += filter(None, [await asyncio.to_thread(unused_history, context.workspace)])
    except Refusal as refusal:
        reply = Reply.refusing(refusal)
    return replace(reply, notices=(*dict.fromkeys(notices), *reply.notices))


@command(CHECKPOINTS, _AS_USER_IN_TAB)
async def checkpoint(
    context: Context,
    message: Annotated[
        list[str], Param("What to call it. Quotes are optional.", positional=True, metavar="MESSAGE", free_text=True)
    ],
) -> Reply:
    """Record the workspace's files as they are now."""
    from engines.masking import Keys
    from orchestrator.history import replies

    if not (text := Keys(context.env).hide(" ".join(message).strip())):
        raise UsageError("usage", "A checkpoint needs a message, such as `orchestrator checkpoint popup works`.")
    return await _from_history(context, lambda history: replies.taken(history.checkpoint(text, context.caller)))


@command(CHECKPOINTS, READS_ONLY)
async def checkpoints(
    context: Context, last: Annotated[int | None, Param("Only the newest N.", metavar="N")] = None
) -> Reply:
    """List the checkpoints, newest first: one a line, its id first."""
    from orchestrator.history import replies

    if last is not None and last < 1:
        raise UsageError("usage", f"--last must be 1 or more, not {last}.")
    return await _from_history(context, lambda history: replies.checkpoints(history.checkpoints(last), context.caller))


@command(CHECKPOINTS, Traits(runs_as_user_in_tab=True, replaces_files=True))
async def restore(context: Context, id: CheckpointId) -> Reply:
    """Put the files back as a checkpoint has them. Those of now get a checkpoint first."""
    from orchestrator.history import replies

    wanted = replies.checkpoint_id(id)
    return await _from_history(context, lambda history: replies.restored(history.restore(wanted, context.caller)))


@command(CHECKPOINTS, _USERS_OWN)
async def rewind(context: Context, id: TurnId) -> Reply:
    """Take files and conversation back to before a turn, given its first checkpoint. What is left becomes a branch."""
    from orchestrator.history import replies

    wanted = replies.checkpoint_id(id)
    return await _from_history(context, lambda history: replies.rewound(history.rewind(wanted)))


@command(CHECKPOINTS, READS_ONLY)
async def branches(
    context: Context,
    conversations: Annotated[bool, Param("List the conversations that `/new` left instead.")] = False,
) -> Reply:
    """List the lines of work that a rewind left, newest first. Three are kept."""
    from orchestrator.history import replies

    kind: BranchKind = "conversation" if conversations else "rewound"
    return await _from_history(context, lambda history: replies.branches(history.branches(kind), context.caller))


@command(CHECKPOINTS, _USERS_OWN)
async def resume_branch(context: Context, id: BranchId) -> Reply:
    """Go back to a branch's files and conversation. The present ones become a branch in its place."""
    from orchestrator.history import replies

    wanted = replies.branch_id(id)
    return await _from_history(context, lambda history: replies.resumed(history.resume_branch(wanted)))


@command(CHECKPOINTS, Traits(runs_as_user_in_tab=True, shows_edits=True))
async def changes(
    context: Context,
    agent: Annotated[
        bool, Param("Show what the agent wrote that you have not opened instead, and clear its marks.", user_only=True)
    ] = False,
) -> Reply:
    """Print what the author changed since the agent last looked, as a unified diff.

    It then counts as read, unless it was asked for over MCP or HTTP.
    """
    from orchestrator.history import replies

    def marks(history: "History") -> Reply:
        found = history.marks()
        history.clear_marks(*(mark.path for mark in found))
        return replies.marks(found)

    def edits(history: "History") -> Reply:
        return replies.changes(history.changes(mark_read=context.caller not in ("mcp", "http")))

    return await _from_history(context, marks if agent else edits)
