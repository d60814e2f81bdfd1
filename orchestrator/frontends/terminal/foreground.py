"""Commands that expect the terminal to themselves."""

import asyncio
import shlex
import sys
from contextlib import suppress

from orchestrator.commands.registry import CommandContext, Invocation
from orchestrator.reply import Reply


async def run_apart(invocation: Invocation, context: CommandContext, *, with_keyboard: bool) -> Reply:
    """It prints for itself, and gets Ctrl-C from the terminal as it would from a shell."""
    words = shlex.split(context.commands[invocation.name].written(invocation.arguments))
    shared = ["--json"] * invocation.as_json + ["--debug"] * invocation.debug
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "orchestrator", "-C", str(context.workspace), *shared, *words),
        env=context.env,
        stdin=None if with_keyboard else asyncio.subprocess.DEVNULL,
    )
    try:
        return Reply("", exit_code=await child.wait())
    except asyncio.CancelledError:
        with suppress(ProcessLookupError):
            child.terminate()
        await child.wait()
        raise
