"""The command line's grammar, which Typer derives from the registry."""

import inspect
from collections.abc import Callable, Sequence
from functools import cache
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from orchestrator import __version__
from orchestrator.commands.registry import Command, Invocation, Parameter, commands
from orchestrator.errors import Exit, UsageError
from orchestrator.frontends import help as manual
from orchestrator.frontends.folding import folded

Json = Annotated[bool, typer.Option("--json")]
Debug = Annotated[bool, typer.Option("--debug")]


class _Program(TyperGroup):
    """Typer's own help gives each switch a value, `<bool>`, and leaves the meanings a third of the window."""

    def get_help(self, ctx: object) -> str:
        return folded(manual.program_help(self.help or ""))


class _Subcommand(TyperCommand):
    def get_help(self, ctx: object) -> str:
        return folded(f"orchestrator {manual.explained(commands()[str(self.name)]).text}")


def parse(words: Sequence[str]) -> Invocation | int:
    """An exit status instead, when Typer has itself answered with help or the version."""
    declared = commands()
    # Reading every command's signature takes Typer longer than most commands take to run.
    named = tuple(name for name in declared if name in words and "--help" not in words)
    try:
        parsed: Invocation | int = _grammar(named or tuple(declared)).main(
            list(words), "orchestrator", standalone_mode=False
        )
    except typer.TyperException as error:
        if not words:
            print(error.format_message())
            return Exit.USAGE
        cause = " ".join(error.format_message().split())
        stop = "" if cause.endswith((".", "?")) else "."
        raise UsageError("usage", f"{cause}{stop} See `orchestrator --help`.") from None
    return parsed


@cache
def _grammar(names: tuple[str, ...]) -> Any:
    app = typer.Typer(cls=_Program, add_completion=False, no_args_is_help=True)
    app.callback()(_global_options)
    for command in map(commands().__getitem__, names):
        app.command(command.name, cls=_Subcommand)(_callback(command))
    return typer.main.get_command(app)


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
            command.live,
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
