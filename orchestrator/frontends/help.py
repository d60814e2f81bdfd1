"""`help` at a prompt, from the registry."""

from itertools import groupby

from orchestrator.commands.registry import Command, Parameter, Reply, commands
from orchestrator.frontends.grammar import choices_of, positionals, takes_value
from orchestrator.reports.text import indent

_OPENING = "Type a command, and it runs at once. Anything else goes to the agent."
_CLOSING = '`help COMMAND` lists its arguments. `/COMMAND` is always a command, and `ask "..."` always a prompt.'


def overview() -> Reply:
    parts = [_OPENING]
    for group, members in groupby(commands().values(), key=lambda command: command.group):
        parts.append(f"{group}\n{_table([(command.name, summary(command)) for command in members], 18)}")
    return Reply("\n\n".join([*parts, _CLOSING]), {"commands": list(commands())})


def explained(command: Command) -> Reply:
    usage = " ".join([command.name, *map(_placeholder, positionals(command))])
    rows = [(_written(parameter), parameter.about.help) for parameter in command.parameters]
    return Reply("\n\n".join(filter(None, [usage, command.help, _table(rows, 22)])), {"command": command.name})


def summary(command: Command) -> str:
    return command.help.partition("\n")[0].partition(". ")[0].removesuffix(".")


def _placeholder(parameter: Parameter) -> str:
    return parameter.about.metavar or parameter.name.upper()


def _written(parameter: Parameter) -> str:
    value = "|".join(choices_of(parameter)) or _placeholder(parameter)
    if parameter.about.positional:
        return value
    return f"{parameter.flag} {value}" if takes_value(parameter) else parameter.flag


def _table(rows: list[tuple[str, str]], width: int) -> str:
    """A name too long for its column has a line to itself."""
    lines = [
        f"{name:{width}}  {text}" if len(name) <= width else f"{name}\n{'':{width}}  {text}" for name, text in rows
    ]
    return indent("\n".join(lines))
