"""Commands that build, judge, serve and stop the live preview."""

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
    from dataclasses import replace

    from orchestrator.preview.live_lane import LiveLane
    from orchestrator.reports.builds import built_reply, not_built_reply

    preview, settings = context.preview, context.settings(engine=engine, adapt=adapt)
    try:
        builds = await preview.compile(settings)
    except BuildError as error:
        return not_built_reply(error, [live.running for live in preview.lanes.values() if live.running])

    async def loaded(live: LiveLane) -> None:
        if live.install.refusal:
            raise Refusal("install-refused", live.refused)

    running = [name for name in settings.engines if name in preview.lanes and preview.lanes[name].lane.engine.alive]
    chosen = replace(settings, engine=running[0]) if len(running) == 1 else settings
    return built_reply(builds, await preview.each(chosen, context.env, loaded) if running else {})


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
    return verdicts_reply([result])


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
    from orchestrator.build.source import read_source
    from orchestrator.preview.client import stop_preview
    from orchestrator.preview.daemon import listen, run_preview
    from orchestrator.preview.live import Preview

    network = read_network(context.workspace, page, route, allow_host, online)
    context.settings()
    read_source(context.workspace)
    discovery = context.workspace / discovery_file if discovery_file else None
    if discovery and (discovery.is_dir() or not discovery.parent.is_dir()):
        raise UsageError("no-such-path", f"--discovery-file names {discovery_file}, where no file can be written.")
    stop_preview(context.workspace)
    try:
        listener = listen(port)
    except (OSError, OverflowError) as error:
        raise Refusal("port-unavailable", f"Port {port} cannot be used ({error}): choose another.") from error
    preview = Preview(context.workspace)
    preview.choose(network, headed)
    where = discovery_file or ".orchestrator/devtools.json"
    context.progress(f"Serving on port {listener.getsockname()[1]}. The URL and its token are in {where}.")
    await run_preview(context, preview, listener, None, discovery)
    return Reply("The preview has stopped.")


@command(GROUP)
async def stop(context: Context) -> Reply:
    """End the workspace's preview and its browsers."""
    from orchestrator.preview.client import stop_preview

    if context.live:
        context.live.stopping = True
    stopped = bool(context.live) or stop_preview(context.workspace)
    return Reply("Stopped the preview." if stopped else "No preview is running.", {"stopped": stopped})
