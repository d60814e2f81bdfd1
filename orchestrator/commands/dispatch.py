"""The one way to run a command, and the one place that decides who may."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from engines.errors import EngineError
from orchestrator.commands.registry import Command, CommandContext
from orchestrator.errors import Refusal, as_refusal
from orchestrator.harness.actions.action import action_from
from orchestrator.preview.client import await_preview
from orchestrator.reply import Reply
from orchestrator.workspace.access import Access
from orchestrator.workspace.context import Context


async def dispatch(command: Command, arguments: Mapping[str, Any], context: CommandContext) -> Reply:
    try:
        if context.caller != "user":
            check_allowed(command, arguments, context)
            if command.traits.needs_confirmation:
                context = await _confirmed(command, arguments, context)
        if kind := command.traits.action:
            # Bad arguments are refused here, before a preview starts.
            action_from(kind, arguments).check_files(context.workspace)
        if not command.traits.live:
            reply = await command.run(context, **arguments)
            context.overhear(reply)
            return reply
        if context.live is None:
            return await await_preview(command.name, arguments, context)
        async with context.preview.turn() as notices:
            context.preview.commands_run += 1
            reply = await command.run(context, **arguments)
        return replace(reply, notices=(*notices, *reply.notices))
    except Refusal as refusal:
        return Reply.refusing(refusal)
    except EngineError as error:
        return Reply.refusing(as_refusal(error))


async def already_agreed(_question: str) -> bool:
    return True


async def _confirmed(command: Command, arguments: Mapping[str, Any], context: CommandContext) -> CommandContext:
    """The context for a command that the user has agreed to, and is not asked about again."""
    if context.confirm is None:
        raise Refusal("needs-confirmation", f"{command.name} needs the user's confirmation: ask them to run it.")
    exposed = command.traits.exposes(arguments) if command.traits.exposes else ""
    if not await context.confirm(f"{exposed} Run `{command.written(arguments)}`?".lstrip()):
        raise Refusal("not-confirmed", f"The user did not agree to {command.name}.")
    return replace(context, confirm=already_agreed)


def check_allowed(command: Command, arguments: Mapping[str, Any], context: Context) -> None:
    if command.traits.user_only:
        raise Refusal("not-allowed", f"Only the user may run {command.name}, from their own shell.")
    for parameter in command.parameters:
        value = arguments.get(parameter.name)
        if value and parameter.about.user_only:
            raise Refusal("not-allowed", f"Only the user may give {parameter.flag}, from their own shell.")
    if paths := paths_named(command, arguments):
        # A command may show what a path holds (--page) or write there (--sarif), so each must be fit for both.
        access = Access(context.workspace, context.env)
        for path in paths:
            access.writable(path)


def paths_named(command: Command, arguments: Mapping[str, Any]) -> list[str]:
    return [
        path_in(one)
        for parameter in command.parameters
        if (value := arguments.get(parameter.name)) and (path_in := parameter.about.path_in)
        for one in (value if isinstance(value, list) else [value])
    ]
