"""The command line's grammar, which Typer derives from the registry."""

import inspect
from collections.abc import Callable, Sequence
from functools import cache
from typing import Annotated, Any

import typer

from orchestrator import __version__
from orchestrator.commands.registry import Command, Invocation, Parameter, commands
from orchestrator.errors import Exit, UsageError

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Debug = Annotated[bool, typer.Option("--debug", help="Show the traceback of an error.")]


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
            return Exit.USAGE
        raise UsageError("usage", f"{' '.join(error.format_message().split())} See `orchestrator --help`.") from None
    return parsed


@cache
def _grammar(names: tuple[str, ...]) -> Any:
    app = typer.Typer(add_completion=False, no_args_is_help=True)
    app.callback()(_global_options)
    for command in map(commands().__getitem__, names):
        app.command(command.name, help=command.help, rich_help_panel=command.group)(_callback(command))
    return typer.main.get_command(app)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"orchestrator {__version__}")
        raise typer.Exit


def _global_options(
    directory: Annotated[str, typer.Option("-C", metavar="DIR", help="The workspace. Paths start from it.")] = ".",
    as_json: Json = False,
    debug: Debug = False,
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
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
        return Annotated[parameter.type, typer.Argument(help=about.help, metavar=about.metavar, show_default=False)]
    return Annotated[parameter.type, typer.Option(parameter.flag, help=about.help, metavar=about.metavar)]
