"""Commands that build, judge, serve and stop the live preview."""

from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Literal

from orchestrator.commands import options
from orchestrator.commands.registry import Context, Param, Reply, command
from orchestrator.errors import BuildError, Refusal, UsageError
from orchestrator.preview.network import read_network
from orchestrator.workspace.settings import Surface

GROUP = "The live preview"


@command(GROUP, live=True)
async def build(context: Context, engine: options.Engine = None, adapt: options.Adapt = None) -> Reply:
    """Compile now, and reload the browsers that are running."""
    from orchestrator.reports.builds import built_reply, not_built_reply

    preview = context.preview
    try:
        return built_reply(*await preview.reload_running(context.settings(engine=engine, adapt=adapt), context.env))
    except BuildError as error:
        return not_built_reply(error, [live.running for live in preview.lanes.values() if live.running])


@command(GROUP, live=True)
async def loop_trace(
    context: Context, last: Annotated[int, Param("How many cycles to show.", metavar="N")] = 1
) -> Reply:
    """Show where the last edit's time went: debounce, compile, and the reload in each engine."""
    from orchestrator.reports.cycles import cycles_reply

    if last < 1:
        raise UsageError("bad-arguments", f"--last must be 1 or more, not {last}.")
    with suppress(BuildError):
        await context.preview.reload_running(context.preview.settings, context.env)
    return cycles_reply(list(context.preview.cycles.kept)[-last:])


@command(GROUP, live=True)
async def preview_firefox(
    context: Context,
    engine: options.Engine = None,
    adapt: options.Adapt = None,
    page: options.Page = None,
    route: options.Route = None,
    allow_host: options.AllowHost = None,
    online: options.Online = False,
    headed: options.Headed = False,
) -> Reply:
    """Show what Gecko makes of the build, word for word, beside Chromium. The exit status is Gecko's."""
    from orchestrator.preview.judging import judge_live
    from orchestrator.reports.verdicts import gecko_reply

    context.preview.choose(read_network(context.workspace, page, route, allow_host, online), headed)
    result = await judge_live(context, context.settings(engine=engine, adapt=adapt))
    lanes = context.preview.lanes
    return gecko_reply(result, {name: live.running for name, live in lanes.items() if live.running})


@command(GROUP, live=True)
async def preview_verify(
    context: Context,
    surface: Annotated[
        Literal["content", Surface] | None,
        Param("Open only this. Default: all.", positional=True, metavar="[SURFACE]"),
    ] = None,
    engine: options.Engine = None,
    adapt: options.Adapt = None,
    strict: options.Strict = None,
    settle: options.Settle = None,
    page: options.Page = None,
    route: options.Route = None,
    allow_host: options.AllowHost = None,
    online: options.Online = False,
    headed: options.Headed = False,
) -> Reply:
    """Climb the ladder on the live preview. Errors since the last reload count."""
    from orchestrator.preview.judging import judge_live
    from orchestrator.preview.showing import require_declared
    from orchestrator.reports.verdicts import verdicts_reply

    context.preview.choose(read_network(context.workspace, page, route, allow_host, online), headed)
    settings = context.settings(engine=engine, adapt=adapt, open=surface, strict=strict, settle=settle)
    result = await judge_live(context, settings)
    if surface and surface != "content" and not context.preview.build_error:
        require_declared(surface, *(await context.preview.compile(settings)).values())
    reply, network = verdicts_reply([result]), context.preview.network
    files = [str(file) for file in network.files]
    # The preview keeps them from any earlier command, which may have been the agent's.
    caution = [f"This verdict rests on --page or --route: {', '.join(files)}. `verify` starts afresh."] if files else []
    rests_on = {"answered_from": files, "network": {"online": network.online, "allow_host": [*network.allowed_hosts]}}
    return replace(reply, data={**reply.data, **rests_on}, notices=(*reply.notices, *caution))


@command(GROUP, user_only=True)
async def serve(
    context: Context,
    port: Annotated[int, Param("The loopback port. Default: any free one.", metavar="N")] = 0,
    discovery_file: Annotated[str | None, Param("Also write the port, URL and token here.", metavar="PATH")] = None,
    page: options.Page = None,
    route: options.Route = None,
    allow_host: options.AllowHost = None,
    online: options.Online = False,
    headed: options.Headed = False,
) -> Reply:
    """Run the preview and its DevTools HTTP API in the foreground, in place of any in the background."""
    from orchestrator.preview.daemon import holds_other_data, run_preview, take_over

    network = read_network(context.workspace, page, route, allow_host, online)
    discovery = context.workspace / discovery_file if discovery_file else None
    if discovery and (discovery.is_dir() or not discovery.parent.is_dir()):
        raise UsageError("no-such-path", f"--discovery-file names {discovery_file}, where no file can be written.")
    if discovery and holds_other_data(discovery):
        raise UsageError("cannot-write", f"--discovery-file names {discovery_file}, which holds something else.")
    preview, listener = take_over(context, network, headed, port)
    where = discovery_file or ".orchestrator/devtools.json"
    context.progress(f"Serving on port {listener.getsockname()[1]}. The URL and its token are in {where}.")
    await run_preview(context, preview, listener, None, discovery)
    return Reply("The preview has stopped.")


@command(GROUP, user_only=True)
async def dev(
    context: Context,
    engine: options.Engine = None,
    adapt: options.Adapt = None,
    page: options.Page = None,
    route: options.Route = None,
    allow_host: options.AllowHost = None,
    online: options.Online = False,
    headed: options.Headed = False,
) -> Reply:
    """Run the preview in the foreground, streaming builds, logs and errors. Other commands reach it too."""
    from orchestrator.preview.daemon import run_preview, take_over
    from orchestrator.preview.stream import Stream

    settings = context.settings(engine=engine, adapt=adapt)
    preview, listener = take_over(context, read_network(context.workspace, page, route, allow_host, online), headed)
    context.progress("Starting. Save a file to reload; Ctrl-C stops.")
    await run_preview(context, preview, listener, None, companion=Stream(context, preview, settings).run)
    return Reply("The preview has stopped.")


@command(GROUP)
async def stop(context: Context) -> Reply:
    """End the workspace's preview and its browsers."""
    from orchestrator.preview.client import stop_preview
    from orchestrator.share.store import shelves

    if context.live and context.caller == "agent":
        raise Refusal("not-allowed", "This preview serves the user's Code tab, and this turn: leave it running.")
    if context.live:
        context.live.stopping = True
    stopped = bool(context.live) or stop_preview(context.workspace)
    is_sharing = any(shelf.is_served for shelf in shelves(context.workspace))
    notices = ("Shared links are still served: `share --revoke` ends them.",) if is_sharing else ()
    return Reply("Stopped the preview." if stopped else "No preview is running.", {"stopped": stopped}, notices=notices)
