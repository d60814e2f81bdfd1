"""The commands as tools for a model: ours, or one that comes through MCP."""

from functools import cache
from pathlib import Path
from typing import Any

from orchestrator.commands.registry import Catalog, Command
from orchestrator.reply import Reply


def offered_commands(commands: Catalog) -> list[Command]:
    return [command for command in commands.values() if not command.traits.user_only]


@cache
def tool_schema(command: Command) -> dict[str, Any]:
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
