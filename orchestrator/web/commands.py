"""The command that opens the Code tab."""

from typing import Annotated

from orchestrator.commands.groups import WORKSPACE
from orchestrator.commands.registry import CommandContext, Traits, command
from orchestrator.parameters import Param
from orchestrator.reply import Reply


# It may open a browser that runs in the terminal.
@command(WORKSPACE, Traits(user_only=True, own_process=True))
async def code(
    context: CommandContext,
    browser: Annotated[
        bool, Param("Open the link in your browser. Default: on.", flag="--browser/--no-browser")
    ] = True,
) -> Reply:
    """Open the Code tab: an editor, with both browsers' previews, the agent and the checkpoints beside it."""
    from orchestrator.web.opening import open_code_tab

    return open_code_tab(context, browser)
