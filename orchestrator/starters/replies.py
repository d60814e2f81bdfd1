"""What `template` does and says."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.errors import Refusal
from orchestrator.history.api import History
from orchestrator.reply import Reply
from orchestrator.starters.catalog import Starter, starters
from orchestrator.starters.scaffold import check_empty, copy_starter
from orchestrator.starters.search import search
from orchestrator.text import columns, counted, indent
from orchestrator.workspace.context import Context

_SUGGESTED = 3


def list_starters() -> Reply:
    offered = starters()
    return Reply(_table(offered), {"templates": [_as_json(starter) for starter in offered]})


def start_recorded_project(context: Context, asked: str) -> Reply:
    """The starter as it came is a checkpoint, from which the author's first edits count."""
    history = History(context.workspace, context.progress)
    reply = start_project(context.workspace, asked)
    try:
        # The agent records what it writes by itself.
        if not reply.exit_code and context.caller != "agent":
            history.checkpoint(f"Started from {reply.data['template']['slug']}", context.caller)
    except Refusal as refusal:
        return replace(reply, notices=(f"No checkpoint was taken. {refusal.code}: {refusal.sentence}",))
    return reply


def start_project(workspace: Path, asked: str) -> Reply:
    check_empty(workspace)
    found = search(asked, starters())
    if not found.fit:
        return _suggest(asked, found.ranked[:_SUGGESTED])
    files = copy_starter(found.fit, workspace)
    lines = [
        f"Started {found.fit.name} from {found.fit.slug}, with {counted(len(files), 'file')}:",
        indent("\n".join(files)),
        found.fit.summary,
        "Next: `orchestrator verify` runs it in both browsers.",
    ]
    return Reply("\n".join(lines), {"template": _as_json(found.fit), "files": files})


def _suggest(asked: str, nearest: Sequence[Starter]) -> Reply:
    slugs = ", ".join(starter.slug for starter in nearest)
    sentence = f"No one starter fits {asked!r} well: choose from {slugs}, or see `orchestrator template list`."
    reply = Reply.refusing(Refusal("no-template", sentence))
    return replace(reply, text=_table(nearest), data={**reply.data, "suggestions": [*map(_as_json, nearest)]})


def _table(offered: Sequence[Starter]) -> str:
    return columns([[starter.slug, starter.summary] for starter in offered])


def _as_json(starter: Starter) -> dict[str, str]:
    return {"slug": starter.slug, "name": starter.name, "summary": starter.summary, "shows": starter.shows}
