"""The command line, derived from the registry. It imports nothing heavy before it has to."""

import inspect
import json
import os
import re
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer

from orchestrator import __version__
from orchestrator.commands.dispatch import dispatch, unexpected
from orchestrator.commands.registry import Command, Context, Parameter, Reply, commands
from orchestrator.errors import Refusal, UsageError
from orchestrator.reports.text import printable

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Debug = Annotated[bool, typer.Option("--debug", help="Show the traceback of an error.")]

_COLOURS = {"PASS": "green", "FAIL": "red", "UNJUDGED": "yellow"}
_VERDICT = re.compile(rf"\b({'|'.join(_COLOURS)})\b")


def main() -> None:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_global_options)
    declared = commands()
    # Typer's reading of every signature would cost a running preview's command a tenth of its time.
    named = [name for name in declared if name in sys.argv[1:]]
    for name in named if named and "--help" not in sys.argv else declared:
        app.command(name, help=declared[name].help, rich_help_panel=declared[name].group)(_callback(declared[name]))
    try:
        sys.exit(app(prog_name="orchestrator", standalone_mode=False))
    except typer.Abort:
        sys.exit(128 + signal.SIGINT)
    except typer.TyperException as error:
        if len(sys.argv) == 1:
            sys.exit(error.exit_code)
        sentence = f"{' '.join(error.format_message().split())} See `orchestrator --help`."
        sys.exit(_show(Reply.refusing(UsageError("usage", sentence)), "--json" in sys.argv))


def _show_version(asked: bool) -> None:
    if asked:
        print(f"orchestrator {__version__}")
        raise typer.Exit


def _global_options(
    directory: Annotated[Path, typer.Option("-C", metavar="DIR", help="The workspace. Paths start from it.")] = Path(),
    as_json: Json = False,
    debug: Debug = False,
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Say whether a browser extension really runs in Chromium and in Firefox, and why not."""


def _callback(command: Command) -> Callable[..., int]:
    def run(typer_context: typer.Context, as_json: bool, debug: bool, **arguments: Any) -> int:
        shared = typer_context.find_root().params
        debug, as_json = debug or shared["debug"], as_json or shared["as_json"]
        try:
            reply = _run(command, arguments, Path(shared["directory"]), debug, as_json)
        except Refusal as refusal:
            reply = Reply.refusing(refusal)
        except Exception as error:
            if debug:
                raise
            reply = Reply.refusing(unexpected(error))
        return _show(reply, as_json)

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


def _run(command: Command, arguments: dict[str, Any], directory: Path, debug: bool, as_json: bool) -> Reply:
    if not directory.is_dir():
        raise UsageError("no-such-path", f"-C names {directory}, which is not a folder.")
    progress = partial(_print, sys.stderr)
    context = Context(
        directory.resolve(), os.environ, "user", progress, progress if as_json else partial(_print, sys.stdout)
    )
    if command.live:
        from orchestrator.preview.client import run_in_preview

        return run_in_preview(command.name, arguments, context, debug)
    import logging

    from orchestrator.frontends.loop import run_until_signalled

    # Libraries log the connections that closing a browser cuts, which is no news to a user.
    return run_until_signalled(dispatch(command, arguments, context), logging.WARNING if debug else logging.CRITICAL)


def _show(reply: Reply, as_json: bool) -> int:
    for notice in reply.notices:
        _print(sys.stderr, notice)
    if as_json:
        _print(sys.stdout, json.dumps(reply.document, indent=2), colour=False)
    elif reply.text:
        _print(sys.stdout, reply.text)
    return reply.exit_code


def _print(stream: TextIO, text: str, colour: bool = True) -> None:
    text = printable(text)
    if colour and stream.isatty() and not os.environ.get("NO_COLOR"):
        text = _VERDICT.sub(lambda word: typer.style(word[0], _COLOURS[word[0]], bold=True), text)
    with suppress(BrokenPipeError):
        stream.buffer.write(f"{text}\n".encode(stream.encoding, "backslashreplace"))
        stream.flush()
