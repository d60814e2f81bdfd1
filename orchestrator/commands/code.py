"""The command that opens the Code tab."""

from typing import Annotated

from orchestrator.commands.registry import Context, Param, Reply, command
from orchestrator.commands.workspace import GROUP


@command(GROUP, user_only=True)
async def code(
    context: Context,
    browser: Annotated[
        bool, Param("Open the link in your browser. Default: on.", flag="--browser/--no-browser")
    ] = True,
) -> Reply:
    """Open the Code tab: an editor, with both browsers' previews, the agent and the checkpoints beside it."""
    from orchestrator.web.opening import open_code_tab

    return open_code_tab(context, browser)
