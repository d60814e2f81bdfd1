"""Writes docs/commands.md from the registry."""

from itertools import groupby
from pathlib import Path

from orchestrator.commands.registry import Command, Parameter, commands, routes
from orchestrator.frontends.grammar import choices_of

REFERENCE = Path(__file__).parent.parent / "docs" / "commands.md"

_HEAD = """# Commands

<!-- Written by tools/reference.py from the registry. -->

    orchestrator [-C DIR] COMMAND ... [--json] [--debug]

`-C` names the workspace, from which paths start. `--json` prints one JSON document, and `--debug` shows tracebacks.
What is marked *user only* is refused for the agent, over MCP and HTTP, and in a scenario.
"""
_CONFIRMED = " *Any other caller needs the user's confirmation.*"


def reference() -> str:
    parts = [_HEAD]
    for group, members in groupby(commands().values(), key=lambda command: command.group):
        parts += [f"## {group}\n", *map(_command, members)]
    return "\n".join([*parts, "## HTTP routes\n", *map(_command, routes())])


def _command(command: Command) -> str:
    positionals = [p.about.metavar or p.name.upper() for p in command.parameters if p.about.positional]
    title = " ".join(command.route or [command.name, *positionals])
    limits = " *User only.*" * command.user_only + _CONFIRMED * command.needs_confirmation
    text = f"### `{title}`\n\n{command.help}{limits}\n"
    rows = [_row(parameter, over_http=bool(command.route)) for parameter in command.parameters]
    return text + ("\n| Argument | Meaning |\n| --- | --- |\n" + "".join(rows) if rows else "")


def _row(parameter: Parameter, over_http: bool) -> str:
    about = parameter.about
    choices = "|".join(choices_of(parameter))
    if over_http:
        name = parameter.name
    elif about.positional:
        name = choices or about.metavar or parameter.name.upper()
    else:
        name = f"{parameter.flag} {choices or about.metavar or ''}".strip()
    has_default = not parameter.required and parameter.default not in (None, False, "") and "Default" not in about.help
    meaning = about.help + f" Default: `{parameter.default}`." * has_default + " *User only.*" * about.user_only
    escaped = name.replace("|", "\\|")
    return f"| `{escaped}` | {meaning} |\n"


if __name__ == "__main__":
    REFERENCE.write_text(reference(), "utf-8")
