"""Commands that serve all the others: over HTTP, to a person at a prompt, and to other agents."""

from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Annotated, Literal

from orchestrator.commands import options
from orchestrator.commands.groups import PREVIEW, TERMINAL
from orchestrator.commands.registry import CommandContext, Traits, command
from orchestrator.errors import UsageError
from orchestrator.harness.network.rules import NO_NETWORK_OPTIONS, NetworkOptions
from orchestrator.parameters import Param
from orchestrator.reply import Reply
from orchestrator.workspace.overwriting import DISCOVERY, check_replaceable

_MCP_AT_A_PROMPT = "An MCP client starts `orchestrator mcp` for itself: give it that command, with -C and this folder."


@command(PREVIEW, Traits(user_only=True, own_process=True))
async def serve(
    context: CommandContext,
    port: Annotated[int, Param("The loopback port. Default: any free one.", metavar="N")] = 0,
    discovery_file: Annotated[str | None, Param("Also write the port, URL and token here.", metavar="PATH")] = None,
    network: NetworkOptions = NO_NETWORK_OPTIONS,
    headed: options.Headed = False,
) -> Reply:
    """Run the preview and its DevTools HTTP API in the foreground, in place of any in the background."""
    from orchestrator.frontends.serving import run_preview, take_over

    chosen = network.read(context.workspace)
    discovery = context.workspace / discovery_file if discovery_file else None
    if discovery and (discovery.is_dir() or not discovery.parent.is_dir()):
        raise UsageError("no-such-path", f"--discovery-file names {discovery_file}, where no file can be written.")
    if discovery:
        check_replaceable(discovery, DISCOVERY, str(discovery_file))
    preview, listener = take_over(context, chosen, headed, port)
    where = discovery_file or ".orchestrator/devtools.json"
    context.progress(f"Serving on port {listener.getsockname()[1]}. The URL and its token are in {where}.")
    await run_preview(context, preview, listener, None, discovery)
    return Reply("The preview has stopped.")


@command(PREVIEW, Traits(user_only=True, own_process=True))
async def dev(
    context: CommandContext,
    path: Annotated[str, Param("A project's folder. Default: the workspace.", positional=True, metavar="[PATH]")] = ".",
    engine: options.Engine = None,
    adapt: options.Adapt = None,
    build: options.OwnBuild = False,
    network: NetworkOptions = NO_NETWORK_OPTIONS,
    headed: options.Headed = False,
) -> Reply:
    """Run the preview in the foreground, streaming builds, logs and errors. Other commands reach it too."""
    from orchestrator.build.project.following import FollowedBuild
    from orchestrator.build.source import root_of
    from orchestrator.frontends.serving import run_preview, take_over
    from orchestrator.preview.stream import Stream

    settings = context.settings(engine=engine, adapt=adapt)
    chosen, folder = network.read(context.workspace), root_of(options.locate(context, path)).resolve()
    if not folder.is_dir():
        raise UsageError(
            "bad-arguments", f"`dev` follows a folder's edits, and {path} is none. `verify` takes an archive."
        )
    if folder != context.workspace:
        context.progress(f"Other commands reach this preview with -C {path}.")
    context = replace(context, workspace=folder)
    with ExitStack() as stack:
        followed = FollowedBuild(folder, settings.families, context.env, context.progress) if build else None
        if followed and stack.enter_context(closing(followed)).has_watcher:
            # Where a bundler's development server listens.
            chosen = replace(chosen, allowed_hosts=(*chosen.allowed_hosts, "localhost", "127.0.0.1"))
        preview, listener = take_over(context, chosen, headed, is_built_later=build)
        if followed:
            preview.builder.outputs = followed.outputs
        context.progress("Starting. Save a file to reload; Ctrl-C stops.")
        await run_preview(context, preview, listener, None, companion=Stream(context, preview, settings).run)
    return Reply("The preview has stopped.")


@command(TERMINAL, Traits(user_only=True, not_at_prompt="This is the terminal already."))
async def terminal(context: CommandContext) -> Reply:
    """Open a prompt for commands, and for requests to the coding agent."""
    from orchestrator.frontends.terminal.session import run_terminal

    return await run_terminal(context)


@command(TERMINAL, Traits(user_only=True, not_at_prompt=_MCP_AT_A_PROMPT))
async def mcp(
    context: CommandContext,
    tools: Annotated[
        Literal["core", "all"] | None,
        Param("List a small set of tools, or one for each command. Default: all, unless the client has a limit."),
    ] = None,
) -> Reply:
    """Serve the commands to another agent, as an MCP server on standard input and output."""
    from orchestrator.frontends.mcp.server import serve as serve_mcp

    await serve_mcp(context, tools)
    return Reply("")
