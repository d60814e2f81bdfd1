"""Commands for tests in JavaScript and TypeScript."""

from typing import Annotated

from orchestrator.commands import options
from orchestrator.commands.groups import WORKSPACE
from orchestrator.commands.registry import USER_ONLY, CommandContext, Traits, command
from orchestrator.parameters import Param
from orchestrator.reply import Reply

_STARTED_BY_THE_CLIENT = "The package that `js-client` writes starts `orchestrator js-server` for itself."


@command(WORKSPACE, USER_ONLY)
async def js_client(
    context: CommandContext,
    out: Annotated[str, Param("A new folder, or one that this command wrote.", metavar="DIR", path_in=str)],
) -> Reply:
    """Write an npm package for tests in TypeScript, with a `test` for Vitest."""
    from orchestrator.testing.js_client.writing import write_package

    return write_package(context.commands, context.workspace / out, out)


@command(WORKSPACE, Traits(user_only=True, not_at_prompt=_STARTED_BY_THE_CLIENT))
async def js_server(
    context: CommandContext,
    path: options.Extension = ".",
    engine: options.Engine = None,
    build: options.OwnBuild = False,
    headed: options.Headed = False,
    update_screenshots: Annotated[bool, Param("Write each `expect-screenshot`'s reference anew.")] = False,
    coverage: Annotated[str | None, Param("Write which functions ran, as LCOV.", metavar="FILE", path_in=str)] = None,
) -> Reply:
    """Run browsers for the package of `js-client`, which starts this, until standard input ends."""
    from orchestrator.testing.js_client.server import Server

    await Server(
        context, path, engine, build=build, headed=headed, update_screenshots=update_screenshots, coverage=coverage
    ).serve()
    return Reply("")
