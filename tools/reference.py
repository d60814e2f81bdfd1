"""Writes docs/commands.md from the registry."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from orchestrator.commands.registry import Command
from orchestrator.commands.syntax.help import meaning, synopsis, written
from orchestrator.frontends.catalog import commands, routes
from orchestrator.parameters import Parameter

REFERENCE = Path(__file__).parent.parent / "docs" / "commands.md"

_HEAD = """# Commands

<!-- Written by tools/reference.py from the registry. -->

    orchestrator [-C DIR] COMMAND ... [--json] [--debug]

`-C` names the workspace, from which paths start. `--json` prints one JSON document, and `--debug` shows tracebacks.
What is marked *user only* is refused for the agent, over MCP and HTTP, and in a scenario.

The exit status is 0 for done or PASS, 1 for FAIL or a refusal, 2 for wrong usage, and 3 when it could not judge.
A refusal is `code: sentence` on standard error, and `{"error": {"code", "message"}}` in JSON. Each page lists its own
codes. These can come from any command:

| Code | Cause | Exit |
| --- | --- | --- |
| `usage`, `bad-arguments`, `no-such-path` | The words cannot be read, a value is wrong, or a path does not exist | 2 |
| `bad-setting` | A [setting](settings.md) or a variable is wrong | 2 |
| `not-allowed` | It is *user only*, or names a path that [this caller may not use](agent.md#what-it-can-do) | 1 |
| `browser-missing` | A program has not been [set up](setup.md) | 3 |
| `disk-full`, `system-error`, `internal-error` | The system refused, or orchestrator has a fault | 3 |
"""
_CONFIRMED = " *Any other caller needs the user's confirmation.*"
_LEAST_USES_TO_SHARE = 3


def reference() -> str:
    shared = _shared_rows(commands().values())
    parts = [_HEAD, "## Shared options\n", _table(shared)]
    for group, members in groupby(commands().values(), key=lambda command: command.group):
        parts += [f"## {group}\n", *(_command(command, shared) for command in members)]
    shared = _shared_rows(routes())
    parts += ["## HTTP routes\n", "The routes share these arguments.\n", _table(shared)]
    return "\n".join([*parts, *(_command(route, shared) for route in routes())])


def _shared_rows(declared: Iterable[Command]) -> list[str]:
    uses = Counter(_row(command, p) for command in declared for p in command.parameters if not p.about.positional)
    return [row for row, count in uses.items() if count >= _LEAST_USES_TO_SHARE]


def _command(command: Command, shared: list[str]) -> str:
    title = " ".join(command.traits.route) if command.traits.route else synopsis(command)
    limits = " *User only.*" * command.traits.user_only + _CONFIRMED * command.traits.needs_confirmation
    rows = {p.name if command.traits.route else p.flag.partition("/")[0]: _row(command, p) for p in command.parameters}
    own = [row for row in rows.values() if row not in shared]
    names = ", ".join(f"`{name}`" for name, row in rows.items() if row in shared)
    parts = [f"### `{title}`\n", f"{command.help}{limits}\n", own and _table(own), names and f"Shared: {names}.\n"]
    return "\n".join(part for part in parts if part)


def _table(rows: list[str]) -> str:
    return "| Argument | Meaning |\n| --- | --- |\n" + "".join(rows)


def _row(command: Command, parameter: Parameter) -> str:
    name = (parameter.name if command.traits.route else written(parameter)).replace("|", "\\|")
    return f"| `{name}` | {meaning(parameter)}{' *User only.*' * parameter.about.user_only} |\n"


if __name__ == "__main__":
    REFERENCE.write_text(reference(), "utf-8")
