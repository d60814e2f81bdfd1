"""Commands that build, judge and stop the live preview."""

from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Literal

from orchestrator.commands import options
from orchestrator.commands.groups import PREVIEW
from orchestrator.commands.registry import LIVE, CommandContext, Traits, command
from orchestrator.errors import BuildError, Refusal, UsageError
from orchestrator.harness.network.rules import NO_NETWORK_OPTIONS, NetworkOptions
from orchestrator.parameters import Param
from orchestrator.preview.client import stop_preview
from orchestrator.reply import Reply
from orchestrator.workspace.settings import Surface


@command(PREVIEW, Traits(live=True, core=True))
async def build(context: CommandContext, engine: options.Engine = None, adapt: options.Adapt = None) -> Reply:
    """Compile now, and reload the browsers that are running."""
    from orchestrator.reports.builds import built_reply, not_built_reply

    preview = context.preview
    try:
        return built_reply(*await preview.reload_running(context.settings(engine=engine, adapt=adapt), context.env))
    except BuildError as error:
        return not_built_reply(error, list(preview.running.values()))


@command(PREVIEW, LIVE)
async def loop_trace(
    context: CommandContext, last: Annotated[int, Param("How many cycles to show.", metavar="N")] = 1
) -> Reply:
    """Show where the last edit's time went: debounce, compile, and the reload in each engine."""
    from orchestrator.preview.cycle_replies import cycles_reply

    if last < 1:
        raise UsageError("bad-arguments", f"--last must be 1 or more, not {last}.")
    with suppress(BuildError):
        await context.preview.reload_running(context.preview.settings, context.env)
    return cycles_reply(list(context.preview.cycles.kept)[-last:])


@command(PREVIEW, Traits(live=True, verdict="partial", core=True))
async def preview_firefox(
    context: CommandContext,
    engine: options.Engine = None,
    adapt: options.Adapt = None,
    network: NetworkOptions = NO_NETWORK_OPTIONS,
    headed: options.Headed = False,
) -> Reply:
    """Show what Firefox makes of the build, word for word, beside Chromium. The exit status is Firefox's."""
    from orchestrator.preview.judging import judge_live
    from orchestrator.reports.verdicts import gecko_reply

    preview = context.preview
    preview.choose(network.read(context.workspace), headed)
    result = await judge_live(preview, context.settings(engine=engine, adapt=adapt), context.env)
    return gecko_reply(result, preview.running)


@command(PREVIEW, Traits(live=True, verdict="whole", core=True))
async def preview_verify(
    context: CommandContext,
    surface: Annotated[
        Literal["content", Surface] | None,
        Param("Open only this. Default: all.", positional=True, metavar="[SURFACE]", narrows_verdict=True),
    ] = None,
    engine: options.Engine = None,
    adapt: options.Adapt = None,
    strict: options.Strict = None,
    settle: options.Settle = None,
    network: NetworkOptions = NO_NETWORK_OPTIONS,
    headed: options.Headed = False,
) -> Reply:
    """Give a verdict on the live preview. Errors since the last reload count."""
    from orchestrator.harness.surfaces import require_declared
    from orchestrator.preview.judging import judge_live
    from orchestrator.reports.verdicts import verdicts_reply

    preview = context.preview
    preview.choose(network.read(context.workspace), headed)
    settings = context.settings(engine=engine, adapt=adapt, open=surface, strict=strict, settle=settle)
    result = await judge_live(preview, settings, context.env)
    if surface and surface != "content" and not preview.build_error:
        require_declared(surface, *(await preview.compile(settings)).values())
    reply, used = verdicts_reply([result]), preview.network
    files = [str(file) for file in used.files]
    # The preview keeps them from any earlier command, which may have been the agent's.
    caution = [f"This verdict rests on --page or --route: {', '.join(files)}. `verify` starts afresh."] if files else []
    rests_on = {"answered_from": files, "network": {"online": used.online, "allow_host": [*used.allowed_hosts]}}
    size = used.viewport and "{}x{}".format(*used.viewport)
    chosen = {"--locale": used.locale, "--color-scheme": used.color_scheme, "--viewport": size}
    caution += [f"The preview keeps {flag} {value}." for flag, value in chosen.items() if value]
    return replace(reply, data={**reply.data, **rests_on}, notices=(*reply.notices, *caution))


@command(PREVIEW)
async def stop(context: CommandContext) -> Reply:
    """End the workspace's preview and its browsers."""
    from orchestrator.preview.client import is_someone_elses
    from orchestrator.share.store import share_folders

    if context.live and context.caller == "agent":
        raise Refusal("not-allowed", "This preview serves the user's Code tab, and this turn: leave it running.")
    if context.caller == "mcp" and is_someone_elses(context.workspace):
        raise Refusal("not-allowed", "The user started this preview, and may be using it: leave it running.")
    if context.live:
        context.live.stopping = True
    stopped = bool(context.live) or stop_preview(context.workspace)
    is_sharing = any(shares.is_served for shares in share_folders(context.workspace))
    notices = ("Shared links are still served: `share --revoke` ends them.",) if is_sharing else ()
    return Reply("Stopped the preview." if stopped else "No preview is running.", {"stopped": stopped}, notices=notices)
