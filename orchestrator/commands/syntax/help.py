"""`--help`, and `help` at a prompt, from the registry."""

from collections.abc import Mapping
from itertools import groupby

from orchestrator.commands.registry import Catalog, Command
from orchestrator.commands.syntax.grammar import SHARED_FLAGS, choices_of, positionals, takes_value
from orchestrator.parameters import Parameter
from orchestrator.reply import Reply
from orchestrator.text import indent

PROMPT_WORDS = {"/new": "Start a fresh conversation", "help": "List the commands", "clear": "Clear the screen"}
_OPENING = "Type a command, and it runs at once. Anything else goes to the agent."
_CLOSING = '`help COMMAND` lists its arguments. `/COMMAND` is always a command, and `ask "..."` always a prompt.'


def overview(commands: Catalog, own_words: Mapping[str, str] = PROMPT_WORDS) -> Reply:
    own = f"At this prompt\n{_table(list(own_words.items()), 20)}"
    return Reply("\n\n".join([_OPENING, *_groups(commands), own, _CLOSING]), {"commands": list(commands)})


def program_help(purpose: str, commands: Catalog) -> str:
    usage = "orchestrator [-C DIR] COMMAND ... [--json] [--debug]"
    flags = {"-C DIR": "The workspace. Paths start from it.", **SHARED_FLAGS, "--version": "Show the version."}
    closing = "`orchestrator COMMAND --help` lists its arguments."
    return "\n\n".join([usage, purpose, _table(list(flags.items()), 18), *_groups(commands), closing])


def _groups(commands: Catalog) -> list[str]:
    return [
        f"{group}\n{_table([(command.typed, summary(command)) for command in members], 20)}"
        for group, members in groupby(commands.values(), key=lambda command: command.group)
    ]


def starting_with(word: str, commands: Catalog) -> str:
    rows = [(synopsis(one), summary(one)) for one in commands.values() if one.typed.startswith(f"{word} ")]
    return _table(rows, 22)


def explained(command: Command) -> Reply:
    rows = [(written(parameter), meaning(parameter)) for parameter in command.parameters]
    parts = [synopsis(command), command.help, _table(rows, 22)]
    return Reply("\n\n".join(filter(None, parts)), {"command": command.name})


def synopsis(command: Command) -> str:
    return " ".join([command.typed, *map(_placeholder, positionals(command))])


def meaning(parameter: Parameter) -> str:
    text = parameter.about.help
    is_untold = not parameter.required and parameter.default not in (None, False, "") and "Default" not in text
    return f"{text} Default: {parameter.default}." if is_untold else text


def summary(command: Command) -> str:
    return command.help.partition("\n")[0].partition(". ")[0].removesuffix(".")


def _placeholder(parameter: Parameter) -> str:
    return parameter.about.metavar or parameter.name.upper()


def written(parameter: Parameter) -> str:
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
