"""Commands that read what the live extension has done."""

from typing import Annotated, Literal

from orchestrator.commands import options
from orchestrator.commands.registry import Context, Param, Reply, command

GROUP = "State"
ROWS_BY_DEFAULT = 40

Realm = Annotated[
    str | None, Param("Only this realm: background, guest, surface, or a surface's name.", metavar="REALM")
]
Tail = Annotated[int, Param("How many of the latest rows to print.", metavar="N")]


@command(GROUP, live=True)
async def preview_errors(context: Context, engine: options.Engine = None) -> Reply:
    """Show the errors of every realm since the last reload. Exits 1 if there are any."""
    from orchestrator.preview import state

    # Asking what went wrong must not replace the build that the last command loaded.
    return await state.errors(context, context.settings(engine=engine, adapt=context.preview.settings.adapt))


@command(GROUP, live=True)
async def preview_logs(
    context: Context, realm: Realm = None, tail: Tail = ROWS_BY_DEFAULT, engine: options.Engine = None
) -> Reply:
    """Show the background's state, and the console of every realm."""
    from orchestrator.preview import state

    return await state.logs(context, context.settings(engine=engine), state.Selection.of(realm, tail))


@command(GROUP, live=True)
async def preview_network(context: Context, engine: options.Engine = None) -> Reply:
    """Count the chrome.* calls by name."""
    from orchestrator.preview import state

    return await state.call_counts(context, context.settings(engine=engine))


@command(GROUP, live=True)
async def preview_trace(
    context: Context,
    realm: Realm = None,
    tail: Tail = ROWS_BY_DEFAULT,
    lane: Annotated[
        Literal["real", "emulated"] | None, Param("Only calls that the browser, or a stand-in, answered.")
    ] = None,
    engine: options.Engine = None,
) -> Reply:
    """Show each chrome.* call with its realm, outcome and duration."""
    from orchestrator.preview import state

    return await state.trace(context, context.settings(engine=engine), state.Selection.of(realm, tail), lane)


@command(GROUP, live=True)
async def preview_storage(
    context: Context,
    area: Annotated[
        str | None, Param("local, sync or session. Default: all.", positional=True, metavar="[AREA]")
    ] = None,
    key: Annotated[str | None, Param("Only this key.", positional=True, metavar="[KEY]")] = None,
    engine: options.Engine = None,
) -> Reply:
    """Show what the extension has stored, without waking its background."""
    from orchestrator.preview import state

    return await state.storage(context, context.settings(engine=engine), area, key)
