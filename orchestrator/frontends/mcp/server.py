"""Serve the registry's commands on standard input and output, until the client leaves."""

import asyncio
import logging
from dataclasses import replace
from importlib.resources import files
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from orchestrator import __version__
from orchestrator.commands.dispatch import dispatch
from orchestrator.commands.registry import Command, CommandContext
from orchestrator.commands.syntax.schemas import validated
from orchestrator.commands.tools import offered_commands, tool_schema
from orchestrator.errors import Refusal, unexpected
from orchestrator.frontends.catalog import commands
from orchestrator.frontends.mcp.consent import Unanswered, confirmer
from orchestrator.frontends.mcp.results import tool_result
from orchestrator.frontends.stdin import next_line, own_stdin
from orchestrator.preview.client import stop_own_preview
from orchestrator.reply import Reply
from orchestrator.text import printable

Request = ServerRequestContext[Any]


class _Stdin(anyio.AsyncFile[str]):
    """The SDK's own reader cannot be cancelled, so a signal would wait for the client's next line."""

    async def readline(self) -> str:
        return await next_line(self.wrapped)


async def serve(context: CommandContext) -> None:
    calls = _Calls(context)
    server = Server(
        "orchestrator",
        version=__version__,
        instructions=files(__package__).joinpath("instructions.md").read_text("utf-8"),
        on_list_tools=_list_tools,
        on_call_tool=calls.answer,
    )
    try:
        async with stdio_server(_Stdin(own_stdin())) as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())
    except* BrokenPipeError:
        pass  # The client left during an answer.
    finally:
        await calls.close()


async def _list_tools(_request: Request, _params: object) -> types.ListToolsResult:
    return types.ListToolsResult(
        tools=[
            types.Tool(
                name=command.name,
                description=command.help,
                input_schema=tool_schema(command),
                annotations=_annotations(command),
            )
            for command in offered_commands(commands())
        ]
    )


def _annotations(command: Command) -> types.ToolAnnotations:
    """Without them a client must take every tool as destructive."""
    traits = command.traits
    return types.ToolAnnotations(
        read_only_hint=traits.reads_only,
        destructive_hint=traits.replaces_files or traits.writes_anywhere or traits.needs_confirmation,
        open_world_hint=traits.needs_confirmation,
    )


class _Calls:
    """Each runs in a task of its own: the SDK cancels every await in a handler, even those that close a browser."""

    def __init__(self, context: CommandContext) -> None:
        self._context = context
        self._running: set[asyncio.Task[Reply]] = set()

    async def answer(
        self, request: Request, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if params.name not in commands():
            raise MCPError(types.INVALID_PARAMS, f"There is no tool {params.name!r}.")
        loop = asyncio.get_running_loop()
        told: list[str] = []

        def progress(text: str) -> None:
            told.append(text)
            asyncio.run_coroutine_threadsafe(request.session.report_progress(len(told), None, printable(text)), loop)

        context = replace(
            self._context, caller="mcp", progress=progress, stream=progress, confirm=confirmer(request, params)
        )
        task = asyncio.create_task(_run(commands()[params.name], params.arguments or {}, context))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        try:
            reply = await asyncio.shield(task)
        except Unanswered as question:
            return question.result
        finally:
            task.cancel()
        return tool_result(replace(reply, notices=(*told, *reply.notices)), context.workspace)

    async def close(self) -> None:
        try:
            if self._running:
                await asyncio.wait(self._running)
        finally:
            stop_own_preview(self._context.workspace)


async def _run(command: Command, given: dict[str, Any], context: CommandContext) -> Reply:
    try:
        return await dispatch(command, validated(command, given), context)
    except Refusal as refusal:
        return Reply.refusing(refusal)
    except Unanswered:
        raise
    except Exception as error:
        logging.exception("%s failed", command.name)
        return Reply.refusing(unexpected(error))
