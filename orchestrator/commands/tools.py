"""The commands as tools for a model: ours, or one that comes through MCP."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from orchestrator.commands.registry import READS_ONLY, Catalog, Command, Traits
from orchestrator.errors import UsageError
from orchestrator.reply import Reply

RUN_COMMAND, DESCRIBE_COMMAND = "run-command", "describe-command"

_NAME = {"type": "string", "description": "The command's name."}
_ARGUMENTS = {"type": "object", "description": "Its arguments, by name.", "additionalProperties": True}
# What the commands that it runs may do.
_RUNS_ANY = Traits(replaces_files=True, needs_confirmation=True)


@dataclass(frozen=True)
class Tool:
    name: str
    help: str
    schema: dict[str, Any]
    traits: Traits


def all_tools(commands: Catalog) -> list[Tool]:
    return [
        Tool(command.name, command.help, _tool_schema(command), command.traits)
        for command in commands.values()
        if not command.traits.user_only
    ]


def core_tools(commands: Catalog) -> list[Tool]:
    """The commands of the usual loop, and two tools that reach all the others."""
    tools = all_tools(commands)
    others = ", ".join(tool.name for tool in tools if not tool.traits.core)
    return [
        *(tool for tool in tools if tool.traits.core),
        Tool(
            RUN_COMMAND,
            f"Run one of the further commands. `{DESCRIBE_COMMAND}` gives its arguments. They are: {others}.",
            {"type": "object", "properties": {"name": _NAME, "arguments": _ARGUMENTS}, "required": ["name"]},
            _RUNS_ANY,
        ),
        Tool(
            DESCRIBE_COMMAND,
            f"Say what one of the commands of `{RUN_COMMAND}` does, and which arguments it takes.",
            {"type": "object", "properties": {"name": _NAME}, "required": ["name"]},
            READS_ONLY,
        ),
    ]


def command_to_run(given: Mapping[str, Any], commands: Catalog) -> tuple[Command, dict[str, Any]]:
    """What a call of `run-command` asks for. Models also put the command's arguments beside its name."""
    arguments = given.get("arguments") or {}
    if not isinstance(arguments, dict):
        raise UsageError("bad-arguments", "arguments: give a JSON object, with a key for each argument.")
    beside = {key: value for key, value in given.items() if key not in ("name", "arguments")}
    return _named(given, commands), {**beside, **arguments}


def described(given: Mapping[str, Any], commands: Catalog) -> Reply:
    """The answer of `describe-command`."""
    command = _named(given, commands)
    if command.traits.user_only:
        return Reply(f"Only the user may run {command.name}, from their own shell.", {"name": command.name})
    schema = _tool_schema(command)
    return Reply(f"{command.help}\nIts arguments: {json.dumps(schema)}", {"name": command.name, "arguments": schema})


def _named(given: Mapping[str, Any], commands: Catalog) -> Command:
    from orchestrator.commands.syntax.grammar import nearest

    name = str(given.get("name") or "").replace("_", "-")
    if name not in commands:
        meant = nearest(name, commands)
        advice = f"Did you mean {meant}?" if meant else f"The description of {RUN_COMMAND} lists them."
        raise UsageError("bad-arguments", f"There is no command {name!r}. {advice}")
    return commands[name]


@cache
def _tool_schema(command: Command) -> dict[str, Any]:
    """JSON Schema for the arguments that a model may give. Dispatch refuses the others."""
    from orchestrator.commands.syntax.schemas import arguments_model

    schema = arguments_model(command).model_json_schema()
    del schema["title"]
    schema["properties"] = {
        parameter.name: _plain(schema["properties"][parameter.name])
        for parameter in command.parameters
        if not parameter.about.user_only
    }
    return schema


def _plain(field: dict[str, Any]) -> dict[str, Any]:
    """Leaving an argument out says what null would, and some providers take no `anyOf`."""
    kept = {key: value for key, value in field.items() if key != "title" and value is not None}
    kinds = [kind for kind in kept.get("anyOf", ()) if kind != {"type": "null"}]
    if len(kinds) == 1:
        del kept["anyOf"]
        return {**kinds[0], **kept}
    return kept


def images_of(reply: Reply, workspace: Path) -> list[bytes]:
    """The PNGs that a reply carries or has just saved, in the order of its engines."""
    saved = [(workspace / one.get("file", "")).resolve() for one in reply.data.get("engines", {}).values()]
    ours = [path for path in saved if path.suffix.lower() == ".png" and path.is_relative_to(workspace)]
    return [reply.image] if reply.image else [path.read_bytes() for path in ours if path.is_file()]
