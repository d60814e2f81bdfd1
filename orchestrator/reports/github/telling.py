"""Gives a job its annotations and its summary."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from orchestrator.reply import Reply
from orchestrator.reports.github.runner import WorkflowCommand, append_to, on_github
from orchestrator.reports.places import Repository
from orchestrator.workspace.context import Context


def tell_github(
    context: Context,
    reply: Reply,
    annotations: Callable[[Repository], Iterable[WorkflowCommand]],
    summary: Callable[[], str],
) -> Reply:
    """Outside a job it does nothing."""
    if context.caller != "user" or not on_github(context.env):
        return reply
    for line in annotations(Repository(context.workspace, context.env)):
        context.stream(line)
    try:
        append_to(context.env, "GITHUB_STEP_SUMMARY", summary())
    except OSError as error:
        return replace(reply, notices=(*reply.notices, f"The job summary was not written: {error}."))
    return reply
