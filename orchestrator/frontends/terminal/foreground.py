"""Commands that expect the terminal to themselves."""

import asyncio
import shlex
import sys
from contextlib import suppress

from orchestrator.commands.registry import Context, Invocation, Reply, commands
from orchestrator.errors import UsageError

# They run until Ctrl-C, replace the signal handlers, ask for sudo's password, or may open a text-mode browser.
IN_A_PROCESS_OF_THEIR_OWN = ("dev", "serve", "code", "setup")

_POINTLESS_HERE = {
    "terminal": "This is the terminal already.",
    "mcp": "An MCP client starts `orchestrator mcp` for itself: give it that command, with -C and this folder.",
}


def refuse_if_pointless(name: str) -> None:
    if name in _POINTLESS_HERE:
        raise UsageError("usage", _POINTLESS_HERE[name])


async def run_apart(invocation: Invocation, context: Context, *, with_keyboard: bool) -> Reply:
    """It prints for itself, and gets Ctrl-C from the terminal as it would from a shell."""
    words = shlex.split(commands()[invocation.name].written(invocation.arguments))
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
