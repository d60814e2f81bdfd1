"""Commands that serve all the others: to a person at a prompt, and to other agents."""

from orchestrator.commands.registry import Context, Reply, command

GROUP = "The terminal and MCP"


@command(GROUP, user_only=True)
async def terminal(context: Context) -> Reply:
    """Open a prompt for commands, and for requests to the coding agent."""
    from orchestrator.frontends.terminal.session import run_terminal

    return await run_terminal(context)


@command(GROUP, user_only=True)
async def mcp(context: Context) -> Reply:
    """Serve the commands to another agent, as an MCP server on standard input and output."""
    from orchestrator.frontends.mcp.server import serve

    await serve(context)
    return Reply("")
