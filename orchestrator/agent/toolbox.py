"""Runs a model's tool call. Whatever is wrong with one comes back as its result."""

import asyncio
import difflib
import json
import shlex
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic_ai.messages import INVALID_JSON_KEY, ToolCallPart
from pydantic_ai.tools import ToolDefinition

from engines.masking import Keys
from orchestrator.agent.changes import ChangesFile
from orchestrator.agent.file_tools import FILE_TOOLS, ToolContext
from orchestrator.agent.files import Files
from orchestrator.agent.messages import clipped, tokens_of
from orchestrator.agent.verdict import Judged, overruled, verdict_of
from orchestrator.browsers import BROWSERS
from orchestrator.commands.dispatch import check_allowed, dispatch, paths_named
from orchestrator.commands.registry import Catalog, Command, CommandContext
from orchestrator.commands.syntax.schemas import checked, validated
from orchestrator.commands.tools import (
    DESCRIBE_COMMAND,
    RUN_COMMAND,
    Tool,
    all_tools,
    command_to_run,
    core_tools,
    described,
    images_of,
)
from orchestrator.errors import Refusal, UsageError, unexpected
from orchestrator.history.api import History
from orchestrator.reply import Reply
from orchestrator.text import shown
from orchestrator.workspace.access import Access

_LONGEST_SHOWN = 200
# A part of a file ends with a line that says which part it is.
_FOOTER_TOKENS = 50
_TOOLS_SHARE_OF_CONTEXT = 1 / 3
# OpenAI refuses a request that has more.
_MOST_TOOLS = 128


@dataclass(frozen=True)
class Result:
    text: str
    ok: bool
    images: tuple[bytes, ...] = ()


class Toolbox:
    def __init__(self, context: CommandContext, history: History, keys: Keys, context_tokens: int) -> None:
        self._context = context
        self._history = history
        self._keys = keys
        self.changes = ChangesFile(history)
        self.judged: Judged | None = None
        self.definitions = [
            *(
                ToolDefinition(name=name, description=tool.__doc__, parameters_json_schema=tool.model_json_schema())
                for name, tool in FILE_TOOLS.items()
            ),
            *(
                ToolDefinition(name=tool.name, description=tool.help, parameters_json_schema=tool.schema)
                for tool in _tools_that_fit(context.commands, context_tokens)
            ),
        ]
        # Strict mode would have a model give every optional argument.
        self.definitions = [replace(definition, strict=False) for definition in self.definitions]

    def direct(self, call: ToolCallPart) -> ToolCallPart:
        """A call of `run-command`, as a call of the command that it names."""
        if call.tool_name.replace("_", "-") == RUN_COMMAND:
            with suppress(Refusal):
                command, arguments = command_to_run(_given(call), self._context.commands)
                return ToolCallPart(command.name, arguments, call.tool_call_id)
        return call

    def written(self, call: ToolCallPart) -> str:
        given = _given(call)
        text = shlex.join(
            [call.tool_name, *(str(given[name]) for name in ("text", "path", "to", "name") if name in given)]
        )
        if command := self._command_named(call.tool_name):
            with suppress(Refusal):
                text = command.written(validated(command, given))
        return shown(text[:_LONGEST_SHOWN]) + ("..." if len(text) > _LONGEST_SHOWN else "")

    async def run(self, call: ToolCallPart, room: int) -> Result:
        """`room` is how many tokens the result may take."""
        try:
            result = await self._run(call.tool_name, _given(call), room)
        except Exception as error:
            result = _result_of(Reply.refusing(error if isinstance(error, Refusal) else unexpected(error)))
        return replace(result, text=clipped(self._keys.hide(result.text), room))

    async def _run(self, name: str, given: Mapping[str, Any], room: int) -> Result:
        if INVALID_JSON_KEY in given:
            raise UsageError("bad-arguments", f"The arguments of {name} are not a JSON object. Nothing was done.")
        if name in FILE_TOOLS:
            tool = checked(FILE_TOOLS[name], given)
            files = Files(Access(self._context.workspace, self._context.env))
            context = ToolContext(files, self.changes, self._keys, room - _FOOTER_TOKENS)
            # What changes anything runs here, where Ctrl-C cannot part it from its record.
            return Result(await asyncio.to_thread(tool.run, context) if tool.is_slow else tool.run(context), ok=True)
        if command := self._command_named(name):
            return await self._command(command, validated(command, given))
        if name.replace("_", "-") == DESCRIBE_COMMAND:
            return _result_of(described(given, self._context.commands))
        if name.replace("_", "-") == RUN_COMMAND:
            command, arguments = command_to_run(given, self._context.commands)
            return await self._command(command, validated(command, arguments))
        names = [definition.name for definition in self.definitions]
        close = difflib.get_close_matches(name, names, n=1)
        advice = f"Did you mean {close[0]}?" if close else "There is no shell and no web."
        raise UsageError("no-such-tool", f"There is no tool {name}. {advice}")

    def _command_named(self, name: str) -> Command | None:
        """The user's own too, so that dispatch says why they are refused."""
        return self._context.commands.get(name.replace("_", "-"))

    async def _command(self, command: Command, arguments: Mapping[str, Any]) -> Result:
        check_allowed(command, arguments, self._context)
        files = self._history.files()
        with self._recording(command, arguments):
            reply = await dispatch(command, arguments, self._context)
        verdict = verdict_of(command, arguments, reply, self._context)
        has_passed = self.judged and (self.judged.verdict, self.judged.files) == ("PASS", files)
        if (
            verdict == "PASS"
            and not has_passed
            and (fresh := await overruled(command, arguments, reply, self._context))
        ):
            command, arguments, reply = fresh
            verdict = verdict_of(command, arguments, reply, self._context)
        if verdict:
            self.judged = Judged(verdict, command.written(arguments), files)
        if command.traits.shows_edits and reply.data.get("paths"):
            self.changes.last_read = reply.text
        return replace(_result_of(reply), images=tuple(images_of(reply, self._context.workspace)))

    def _recording(self, command: Command, arguments: Mapping[str, Any]) -> AbstractContextManager[None]:
        """What a command writes is the agent's work, and waits for CHANGES.md like any other write."""
        if command.traits.writes_anywhere:
            return self.changes.writing()
        paths = [path for path in paths_named(command, arguments) if not (self._context.workspace / path).is_dir()]
        shots = [Path(path) for path in paths if path.lower().endswith(".png")]
        paths += [str(shot.with_stem(f"{shot.stem}-{browser.id}")) for shot in shots for browser in BROWSERS]
        return self.changes.writing(*paths) if paths else nullcontext()


def _tools_that_fit(commands: Catalog, context_tokens: int) -> list[Tool]:
    tools = all_tools(commands)
    size = tokens_of(json.dumps([[tool.name, tool.help, tool.schema] for tool in tools]))
    all_fit = size <= context_tokens * _TOOLS_SHARE_OF_CONTEXT and len(FILE_TOOLS) + len(tools) <= _MOST_TOOLS
    return tools if all_fit else core_tools(commands)


def _given(call: ToolCallPart) -> dict[str, Any]:
    """Models write null for an argument that they mean to leave out."""
    return {name: value for name, value in call.args_as_dict().items() if value is not None}


def _result_of(reply: Reply) -> Result:
    text = "\n".join(filter(None, [*reply.notices, reply.text]))
    return Result(text if text.strip() else "[No output.]", ok=not reply.exit_code)
