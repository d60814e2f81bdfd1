"""The command that rehearses the stores' review."""

from typing import Annotated

from orchestrator.commands import options
from orchestrator.commands.groups import VERDICTS
from orchestrator.commands.options import locate
from orchestrator.commands.own_build import after_own_builds
from orchestrator.commands.registry import CommandContext, command
from orchestrator.harness.network.rules import NO_NETWORK_OPTIONS, NetworkOptions
from orchestrator.parameters import Param
from orchestrator.reply import Reply


@command(VERDICTS)
async def review(
    context: CommandContext,
    path: options.Extension = ".",
    build: Annotated[
        bool, Param("First run the project's own build, and then build its source zip too.", user_only=True)
    ] = False,
    engine: options.Engine = None,
    adapt: options.Adapt = None,
    strict: Annotated[bool | None, Param("Exit 1 on warnings too.", flag="--strict/--no-strict")] = None,
    settle: options.Settle = None,
    budget: Annotated[float | None, Param("How long to explore. Default: 30.", metavar="SECONDS")] = None,
    scenario: options.Scenario = None,
    network: NetworkOptions = NO_NETWORK_OPTIONS,
    headed: options.Headed = False,
    sarif: Annotated[str | None, Param("Also write the findings as SARIF 2.1.0.", metavar="FILE", path_in=str)] = None,
    junit: Annotated[str | None, Param("Also write them as JUnit XML.", metavar="FILE", path_in=str)] = None,
    html: Annotated[str | None, Param("Also write the review as a page.", metavar="FILE", path_in=str)] = None,
) -> Reply:
    """Rehearse the stores' review: permissions, data that leaves, remote code, headers and sources."""
    from orchestrator.build.source import root_of
    from orchestrator.commands.scenario_file import read_scenarios
    from orchestrator.notes import EXIT_OF
    from orchestrator.reports.files import ReportFiles
    from orchestrator.reports.places import Repository
    from orchestrator.reports.progress import verdict_progress
    from orchestrator.review.report.data import review_json, review_junit, review_sarif
    from orchestrator.review.report.page import review_page
    from orchestrator.review.report.text import review_text
    from orchestrator.review.run import ReviewOrder, review_of

    settings = context.settings(engine=engine, adapt=adapt, strict=strict, settle=settle, budget=budget)
    located, rules = locate(context, path), network.read(context.workspace)
    order = ReviewOrder(
        (path, located), settings, rules, read_scenarios(context, scenario), rebuilds=build, headed=headed
    )
    named = {"--sarif": sarif, "--junit": junit, "--html": html}
    files = ReportFiles(context.workspace, named, [root_of(located), *rules.files])
    async with after_own_builds(context, build, [located], settings.families) as built:
        with verdict_progress(built, 1) as progress:
            result = await review_of(built, order, progress.on_stage)

    def content_for(flag: str) -> bytes:
        if flag == "--sarif":
            return review_sarif(result, root_of(located), Repository(context.workspace, context.env).root)
        return review_junit(result) if flag == "--junit" else review_page(result)

    return files.deliver(Reply(review_text(result), review_json(result), EXIT_OF[result.verdict]), content_for)
