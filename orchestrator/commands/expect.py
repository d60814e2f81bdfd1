"""Commands that wait for the live extension to show or store something."""

from typing import Annotated

from orchestrator.commands import options
from orchestrator.commands.registry import Context, Param, Reply, command

GROUP = "Expectations"
WAIT_SECONDS = 5.0

Timeout = Annotated[float, Param("How long to wait for it.", metavar="SECONDS")]


@command(GROUP, live=True)
async def expect_text(
    context: Context,
    target: Annotated[
        str | None, Param("A CSS selector or a uid. Default: the body.", positional=True, metavar="[TARGET]")
    ] = None,
    text: Annotated[str | None, Param("What it is to show.", positional=True, metavar="TEXT")] = None,
    host: options.Host = False,
    exact: Annotated[bool, Param("It must be the whole text.")] = False,
    absent: Annotated[bool, Param("Wait until the text is not there.")] = False,
    timeout: Timeout = WAIT_SECONDS,
    engine: options.Engine = None,
) -> Reply:
    """Wait until the page shows a text, as whole words. Exits 1 if it never does."""
    from orchestrator.preview import expecting

    wanted = expecting.Text.of([target, text], exact, absent)
    return await expecting.text(context, context.settings(engine=engine), host, wanted, timeout)


@command(GROUP, live=True)
async def expect_storage(
    context: Context,
    area: Annotated[
        str | None, Param("local, sync or session. Default: any.", positional=True, metavar="[AREA]")
    ] = None,
    key: Annotated[
        str | None, Param("A key, or a path such as `todos.0.done`.", positional=True, metavar="KEY")
    ] = None,
    value: Annotated[str | None, Param("What it is to hold.", positional=True, metavar="JSON|TEXT")] = None,
    timeout: Timeout = WAIT_SECONDS,
    engine: options.Engine = None,
) -> Reply:
    """Wait until the extension has stored a value. Exits 1 if it never does."""
    from orchestrator.preview import expecting

    wanted = expecting.Stored.of([area, key, value])
    return await expecting.storage(context, context.settings(engine=engine), wanted, timeout)
