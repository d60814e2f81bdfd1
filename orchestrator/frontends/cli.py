"""The command line: read the words, run the command here or in the preview, print the reply."""

import gc
import json
import os
import signal
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TextIO

from engines.errors import UnsupportedSystem
from engines.posix import require_posix
from orchestrator.commands.registry import CommandContext, Invocation
from orchestrator.errors import Refusal, UsageError, as_refusal, unexpected
from orchestrator.frontends.colour import takes_colour, with_verdicts_painted, write
from orchestrator.frontends.question import agrees
from orchestrator.preview.client import parse_in_preview, run_in_preview
from orchestrator.reply import Reply
from orchestrator.reports.github.runner import for_log, on_github


def main() -> None:
    # Most of a command's objects are its imports, which the collector would search again and again.
    gc.set_threshold(50_000)
    words = sys.argv[1:]
    as_json, debug = "--json" in words, "--debug" in words
    try:
        require_posix()
        if log_file := os.environ.get("ORCHESTRATOR_LOG"):
            # The preview's process has another working folder.
            os.environ["ORCHESTRATOR_LOG"] = str(Path(log_file).expanduser().absolute())
        invocation = _parse(words)
        if isinstance(invocation, int):
            sys.exit(invocation)
        as_json, debug = invocation.as_json, invocation.debug
        reply = _run(invocation)
    except Refusal as refusal:
        reply = Reply.refusing(refusal)
    except UnsupportedSystem as error:
        reply = Reply.refusing(as_refusal(error))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except Exception as error:
        if debug:
            raise
        reply = Reply.refusing(unexpected(error))
    # Python would otherwise search all of those once more as it exits.
    gc.freeze()
    sys.exit(_show(reply, as_json))


def _parse(words: list[str]) -> Invocation | int:
    """Importing Typer takes longer than a live command does, so a running preview, which has it, parses for us."""
    directory = words[1] if words[:1] == ["-C"] and len(words) > 1 else "."
    if not {"--help", "--version"}.intersection(words) and (
        parsed := parse_in_preview(words, Path(directory).resolve())
    ):
        return Invocation(**parsed)
    from orchestrator.commands.syntax.parser import parse
    from orchestrator.frontends.catalog import commands

    return parse(words, commands())


def _run(invocation: Invocation) -> Reply:
    directory = Path(invocation.directory)
    if not directory.is_dir():
        raise UsageError("no-such-path", f"-C names {directory}, which is not a folder.")
    progress = partial(_print, sys.stderr)
    stream = progress if invocation.as_json else partial(_print, sys.stdout)
    confirm = agrees if sys.stdin and sys.stdin.isatty() else None
    context = CommandContext(
        directory.resolve(), os.environ, "user", progress, stream, confirm=confirm, owns_screen=True
    )
    if invocation.live:
        return run_in_preview(invocation.name, invocation.arguments, context, invocation.debug)
    import logging

    from orchestrator.commands.dispatch import dispatch
    from orchestrator.frontends.catalog import commands
    from orchestrator.frontends.loop import run_until_signalled

    context = replace(context, commands=commands())
    # Libraries log the connections that closing a browser cuts, which is no news to a user.
    level = logging.WARNING if invocation.debug else logging.CRITICAL
    return run_until_signalled(dispatch(commands()[invocation.name], invocation.arguments, context), level)


def _show(reply: Reply, as_json: bool) -> int:
    for notice in reply.notices:
        _print(sys.stderr, notice)
    if as_json:
        _print(sys.stdout, json.dumps(reply.document, indent=2), colour=False)
    elif reply.text and reply.is_verbatim and not _is_read_as_text(sys.stdout):
        sys.stdout.buffer.write(f"{reply.text}\n".encode())
    elif reply.text:
        _print(sys.stdout, reply.text)
    return reply.exit_code


def _is_read_as_text(stream: TextIO) -> bool:
    """A terminal, or a pipe that may be the log of GitHub's runner, which takes commands from it."""
    return stream.isatty() or (on_github(os.environ) and not stream.seekable())


def _print(stream: TextIO, text: str, colour: bool = True) -> None:
    text = for_log(text, os.environ)
    write(stream, (with_verdicts_painted(text) if colour and takes_colour(stream) else text) + "\n")
