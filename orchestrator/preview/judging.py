"""The ladder, climbed on the live preview."""

from engines.base import EngineName
from orchestrator.commands.registry import Context
from orchestrator.errors import BuildError, Refusal
from orchestrator.preview.live_lane import LiveLane, Shown
from orchestrator.verify.ladder import Extras, Ladder, build_failed
from orchestrator.verify.result import EngineResult, ExtensionResult
from orchestrator.workspace.settings import Settings


async def judge_live(context: Context, settings: Settings) -> ExtensionResult:
    preview = context.preview
    try:
        builds = await preview.compile(settings)
    except BuildError as error:
        return ExtensionResult(".", tuple(build_failed(name, error) for name in settings.engines))

    async def climb(live: LiveLane) -> EngineResult:
        assert live.offered is not None
        ladder = Ladder(live.lane, preview.builder, live.offered, settings, Extras(live.host_url, already_running=True))
        if live.install.refusal:
            return await ladder.climb(live.install)
        reopen = live.surface.name if live.surface else None
        await live.close_surface()
        result = await ladder.climb(live.install)
        if ladder.hung:
            await live.recover(None)
        loaded = None if ladder.hung else ladder.host
        if loaded:
            live.host = Shown(loaded[0], url=loaded[1])
        if live.lane.engine.alive:
            await live.show_again(reopen, spares_host=bool(loaded))
        return result

    def stopped(name: EngineName, refusal: Refusal) -> EngineResult:
        return EngineResult(name, builds[name].source.digest, climbed=("build",), stopped_by=refusal)

    outcomes = await preview.each(settings, context.env, climb)
    return ExtensionResult(
        ".", tuple(stopped(name, one) if isinstance(one, Refusal) else one for name, one in outcomes.items())
    )
