"""Commands about the programs on this computer."""

import signal
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from orchestrator.commands import options
from orchestrator.commands.registry import Context, Param, Reply, command
from orchestrator.errors import Exit
from orchestrator.reports.text import columns
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from engines.discover import Program

GROUP = "This computer"


@command(GROUP)
async def doctor(context: Context, engine: options.Engine = None) -> Reply:
    """Show the programs that were found, their versions, and the command for each that is missing."""
    import asyncio

    from engines.discover import survey

    needed = _needed(context.settings(engine=engine))
    tools = await asyncio.to_thread(survey, context.env)
    lacking = [tool for tool in tools if tool.problem and tool.name in needed]
    lines = [columns([[tool.name, tool.version or "missing", str(tool.path or "")] for tool in tools]), ""]
    for tool in lacking:
        lines += [tool.problem or "", f"  To mend it: {tool.remedy}"]
    if not lacking:
        lines.append("Everything that `verify` needs is here.")
    data = {tool.name: {**asdict(tool), "path": tool.path and str(tool.path)} for tool in tools}
    return Reply("\n".join(lines), {"ok": not lacking, "tools": data}, Exit.UNJUDGED if lacking else Exit.OK)


@command(GROUP, user_only=True)
async def setup(
    context: Context,
    engine: options.Engine = None,
    system: Annotated[bool, Param("Also install system packages, with sudo if need be.")] = False,
    node: Annotated[bool, Param("Also get Node.js, which plain JavaScript does not need.")] = False,
    current_firefox: Annotated[bool, Param("Also fetch the current Firefox release, beside any other.")] = False,
) -> Reply:
    """Get the programs that are missing."""
    from engines.install import install, install_current_firefox

    # Installing blocks the event loop, so a signal has to interrupt it directly.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    wanted = [*_needed(context.settings(engine=engine)), *(["node"] if node else [])]
    install(wanted, context.env, system=system, progress=context.progress)
    if current_firefox:
        context.progress(f"The current Firefox is {install_current_firefox(context.progress)}")
    return await doctor(context, engine)


def _needed(settings: Settings) -> list["Program"]:
    return [*settings.engines, "geckodriver"] if "firefox" in settings.engines else [*settings.engines]
