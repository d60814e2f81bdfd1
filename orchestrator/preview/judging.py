"""A verdict on the live preview, which afterwards shows what it showed before."""

from collections.abc import Mapping

from orchestrator.browsers import Browser
from orchestrator.errors import BuildError, Refusal
from orchestrator.harness.harness import Harness
from orchestrator.preview.live import Preview
from orchestrator.verify.baseline.entries import options_of
from orchestrator.verify.baseline.known import Baseline
from orchestrator.verify.plan import Plan
from orchestrator.verify.result import ExtensionResult, Run
from orchestrator.verify.usual_run import judge_as_it_runs
from orchestrator.workspace.settings import Settings


async def judge_live(preview: Preview, settings: Settings, env: Mapping[str, str]) -> ExtensionResult:
    try:
        builds = await preview.compile(settings)
    except BuildError as error:
        return ExtensionResult(".", tuple(Run.not_built(browser, error) for browser in settings.browsers))
    plan = Plan(settings, preview.builder)
    baseline = Baseline.of_suite(preview.workspace, options_of(settings, preview.network, updates=False))

    async def judge(harness: Harness) -> Run:
        if harness.install.refusal:
            return await judge_as_it_runs(harness, plan)
        surface, host = harness.surface.name if harness.surface else None, harness.host
        await harness.close_surface()
        run = await judge_as_it_runs(harness, plan)
        if run.hung:
            await harness.recover(None)
        if harness.engine.alive:
            has_loaded_host = not run.hung and harness.host is not None and harness.host is not host
            await preview.browsers[harness.browser].show_again(surface, keep_host=has_loaded_host)
        return run

    def stopped(browser: Browser, refusal: Refusal) -> Run:
        return Run(browser, builds[browser].source.digest, finished=("build",), stopped_by=refusal)

    outcomes = await preview.each(settings, env, judge)
    runs = (stopped(browser, one) if isinstance(one, Refusal) else one for browser, one in outcomes.items())
    result = ExtensionResult(".", tuple(runs))
    return baseline.applied_to(result) if baseline else result
