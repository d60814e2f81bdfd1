"""Serve the registry's commands on standard input and output, until the client leaves."""

import asyncio
import logging
from dataclasses import replace
from functools import partial
from importlib.resources import files
from typing import Any, Literal

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from orchestrator import __version__
from orchestrator.commands.dispatch import dispatch
from orchestrator.commands.registry import CommandContext, Traits
from orchestrator.commands.syntax.schemas import validated
from orchestrator.commands.tools import DESCRIBE_COMMAND, RUN_COMMAND, all_tools, command_to_run, core_tools, described
from orchestrator.errors import Refusal, unexpected
from orchestrator.frontends.catalog import commands
from orchestrator.frontends.mcp.consent import Unanswered, confirmer
from orchestrator.frontends.mcp.results import tool_result
from orchestrator.frontends.stdin import next_line, own_stdin
from orchestrator.preview.client import stop_own_preview
from orchestrator.reply import Reply
from orchestrator.text import printable

Request = ServerRequestContext[Any]
ToolSet = Literal["core", "all"]

# How the names of clients start that take only so many tools from all their servers, and drop the rest.
_CLIENTS_WITH_A_LIMIT = ("cursor", "windsurf")


class _Stdin(anyio.AsyncFile[str]):
    """The SDK's own reader cannot be cancelled, so a signal would wait for the client's next line."""

    async def readline(self) -> str:
        return await next_line(self.wrapped)


async def serve(context: CommandContext, tools: ToolSet | None) -> None:
    calls = _Calls(context)
    server = Server(
        "orchestrator",
        version=__version__,
        instructions=files(__package__).joinpath("instructions.md").read_text("utf-8"),
        on_list_tools=partial(_list_tools, tools),
        on_call_tool=calls.answer,
    )
    try:
        async with stdio_server(_Stdin(own_stdin())) as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())
    except* BrokenPipeError:
        pass  # The client left during an answer.
    finally:
        await calls.close()


async def _list_tools(chosen: ToolSet | None, request: Request, _params: object) -> types.ListToolsResult:
    client = request.session.client_params
    has_limit = client is not None and client.client_info.name.lower().startswith(_CLIENTS_WITH_A_LIMIT)
    only_core = chosen == "core" if chosen else has_limit
    return types.ListToolsResult(
        tools=[
            types.Tool(
                name=tool.name, description=tool.help, input_schema=tool.schema, annotations=_annotations(tool.traits)
            )
            for tool in (core_tools if only_core else all_tools)(commands())
        ]
    )


def _annotations(traits: Traits) -> types.ToolAnnotations:
    """Without them a client must take every tool as destructive."""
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
        if params.name not in (*commands(), RUN_COMMAND, DESCRIBE_COMMAND):
            raise MCPError(types.INVALID_PARAMS, f"There is no tool {params.name!r}.")
        loop = asyncio.get_running_loop()
        told: list[str] = []

        def progress(text: str) -> None:
            told.append(text)
            asyncio.run_coroutine_threadsafe(request.session.report_progress(len(told), None, printable(text)), loop)

        context = replace(
            self._context, caller="mcp", progress=progress, stream=progress, confirm=confirmer(request, params)
        )
        task = asyncio.create_task(_run(params.name, params.arguments or {}, context))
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


async def _run(name: str, given: dict[str, Any], context: CommandContext) -> Reply:
    try:
        if name == DESCRIBE_COMMAND:
            return described(given, commands())
        command, given = command_to_run(given, commands()) if name == RUN_COMMAND else (commands()[name], given)
        return await dispatch(command, validated(command, given), context)
    except Refusal as refusal:
        return Reply.refusing(refusal)
    except Unanswered:
        raise
    except Exception as error:
        logging.exception("%s failed", name)
        return Reply.refusing(unexpected(error))
