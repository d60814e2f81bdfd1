"""The command line's grammar, which Typer derives from the registry."""

import inspect
from collections.abc import Callable, Container, Mapping, Sequence
from functools import cache
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from orchestrator import __version__
from orchestrator.commands.registry import FIRST_WORDS, Catalog, Command, Invocation
from orchestrator.commands.syntax import help as manual
from orchestrator.commands.syntax.folding import folded
from orchestrator.commands.syntax.grammar import flags_of, repeats, takes_value
from orchestrator.errors import Exit, UsageError
from orchestrator.parameters import Param, Parameter

Json = Annotated[bool, typer.Option("--json")]
Debug = Annotated[bool, typer.Option("--debug")]
_DIRECTORY = Parameter("directory", str, ".", Param("The workspace.", flag="-C"))


def parse(words: Sequence[str], commands: Catalog) -> Invocation | int:
    """An exit status instead, when Typer has itself answered with help or the version."""
    at = _place_of_command(words)
    if (first := "".join(words[at : at + 1])) in FIRST_WORDS:
        if (name := "-".join(words[at : at + 2])) in commands:
            words = [*words[:at], name, *words[at + 2 :]]
        elif "--help" in words:
            print(folded(manual.starting_with(first, commands)))
            return Exit.OK
        else:
            raise UsageError("usage", f"`{first}` needs one of these words.", manual.starting_with(first, commands))
    # Reading every command's signature takes Typer longer than most commands take to run.
    named = tuple(command for name, command in commands.items() if name in words and "--help" not in words)
    try:
        grammar = _grammar(named or tuple(commands.values()))
        parsed: Invocation | int = grammar.main(list(words), "orchestrator", standalone_mode=False)
    except typer.TyperException as error:
        if not words:
            print(error.format_message())
            return Exit.USAGE
        cause = " ".join(error.format_message().split())
        stop = "" if cause.endswith((".", "?")) else "."
        raise UsageError("usage", f"{cause}{stop} See `orchestrator --help`.") from None
    return parsed


def _place_of_command(words: Sequence[str]) -> int:
    at = 0
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] == "-C" else 1
    return at


@cache
def _grammar(offered: tuple[Command, ...]) -> Any:
    commands = {command.name: command for command in offered}

    # Typer's own help gives each switch a value, `<bool>`, and leaves the meanings a third of the window.
    class Program(TyperGroup):
        def get_help(self, ctx: object) -> str:
            return folded(manual.program_help(self.help or "", commands))

        def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
            _refuse_repeats(args, {"-C": _DIRECTORY}, until=commands)
            return super().parse_args(ctx, args)

    class Subcommand(TyperCommand):
        def get_help(self, ctx: object) -> str:
            return folded(f"orchestrator {manual.explained(commands[str(self.name)]).text}")

        def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
            _refuse_repeats(args, flags_of(commands[str(self.name)]), until=["--"])
            return super().parse_args(ctx, args)

    app = typer.Typer(cls=Program, add_completion=False, no_args_is_help=True)
    app.callback()(_global_options)
    for command in offered:
        app.command(command.name, cls=Subcommand)(_callback(command))
    return typer.main.get_command(app)


def _refuse_repeats(words: Sequence[str], flags: Mapping[str, Parameter], until: Container[str]) -> None:
    """Typer would keep the last value, and drop the others in silence."""
    given: dict[str, str] = {}
    left = iter(words)
    for word in left:
        if word in until:
            return
        flag, has_value, value = word.partition("=") if word.startswith("--") else (word[:2], word[2:], word[2:])
        if parameter := flags.get(flag):
            written = f"{flag} {value if has_value else next(left, '')}" if takes_value(parameter) else flag
            if given.setdefault(parameter.name, written) != written and not repeats(parameter):
                raise UsageError("usage", f"`{given[parameter.name]}` and `{written}` cannot be combined: give one.")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"orchestrator {__version__}")
        raise typer.Exit


def _global_options(
    directory: Annotated[str, typer.Option("-C", metavar="DIR")] = ".",
    as_json: Json = False,
    debug: Debug = False,
    version: Annotated[bool, typer.Option("--version", callback=_show_version)] = False,
) -> None:
    """Say whether a browser extension really runs in Chromium and in Firefox, and why not."""


def _callback(command: Command) -> Callable[..., Invocation]:
    def run(typer_context: typer.Context, as_json: bool, debug: bool, **arguments: Any) -> Invocation:
        shared = typer_context.find_root().params
        return Invocation(
            command.name,
            arguments,
            command.traits.live,
            shared["directory"],
            as_json or shared["as_json"],
            debug or shared["debug"],
        )

    keyword = inspect.Parameter.KEYWORD_ONLY
    run.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter("typer_context", keyword, annotation=typer.Context),
            *(
                inspect.Parameter(p.name, keyword, default=p.default, annotation=_for_typer(p))
                for p in command.parameters
            ),
            inspect.Parameter("as_json", keyword, default=False, annotation=Json),
            inspect.Parameter("debug", keyword, default=False, annotation=Debug),
        ]
    )
    run.__annotations__ = {}
    return run


def _for_typer(parameter: Parameter) -> Any:
    about = parameter.about
    if about.positional:
        return Annotated[parameter.type, typer.Argument(metavar=about.metavar)]
    return Annotated[parameter.type, typer.Option(parameter.flag, metavar=about.metavar)]
