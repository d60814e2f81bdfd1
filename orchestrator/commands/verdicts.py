"""Commands that judge or read an extension once, and leave nothing running."""

import json
from contextlib import closing
from typing import Annotated

from orchestrator.commands import options
from orchestrator.commands.groups import VERDICTS
from orchestrator.commands.machine import mention_unused_versions, with_firefox_version
from orchestrator.commands.options import WHAT_A_PATH_IS, locate
from orchestrator.commands.registry import READS_ONLY, CommandContext, Traits, command
from orchestrator.errors import UsageError
from orchestrator.harness.network.rules import NO_NETWORK_OPTIONS, NetworkOptions
from orchestrator.parameters import Param
from orchestrator.reply import Reply
from orchestrator.workspace.overwriting import SARIF, check_replaceable
from orchestrator.workspace.settings import SETTINGS_FILE


@command(VERDICTS, Traits(verdict="whole"))
async def verify(
    context: CommandContext,
    paths: Annotated[list[str] | None, Param(WHAT_A_PATH_IS, positional=True, metavar="[PATH]...", path_in=str)] = None,
    engine: options.Engine = None,
    adapt: options.Adapt = None,
    open: options.Open = None,
    strict: options.Strict = None,
    settle: options.Settle = None,
    suspend: options.Suspend = None,
    explore: Annotated[
        bool | None,
        Param("Also use every control and event, and give the steps of what breaks.", flag="--explore/--no-explore"),
    ] = None,
    budget: Annotated[
        float | None, Param("How long to explore each extension. Default: 30.", metavar="SECONDS")
    ] = None,
    scenario: options.Scenario = None,
    network: NetworkOptions = NO_NETWORK_OPTIONS,
    headed: options.Headed = False,
    firefox_version: options.FirefoxVersion = None,
    junit: Annotated[str | None, Param("Also write the verdicts as JUnit XML.", metavar="FILE", path_in=str)] = None,
    html: Annotated[str | None, Param("Also write a page with screenshots.", metavar="FILE", path_in=str)] = None,
    coverage: Annotated[
        str | None, Param("Also write which functions ran, as LCOV.", metavar="FILE", path_in=str)
    ] = None,
    findings: Annotated[
        str | None, Param("Also write the steps of each finding, as a scenario.", metavar="DIR", path_in=str)
    ] = None,
    shard: Annotated[
        str | None, Param("Judge only part I of N of the paths, such as 2/4.", metavar="I/N", narrows_verdict=True)
    ] = None,
) -> Reply:
    """Say whether each extension runs in Chromium and in Firefox, and why not."""
    from orchestrator.build.source import root_of
    from orchestrator.commands.scenario_file import read_scenario
    from orchestrator.harness.process import Surroundings
    from orchestrator.reports.outputs import Outputs
    from orchestrator.reports.progress import verdict_progress
    from orchestrator.reports.verdicts import shard_reply, verdicts_reply
    from orchestrator.verify.batch import check_network, verify_all
    from orchestrator.verify.shards import Shard

    context = with_firefox_version(context, firefox_version)
    part = None if shard is None else Shard.parse(shard)
    settings = context.settings(
        engine=engine,
        adapt=adapt,
        open=open,
        strict=strict,
        settle=settle,
        suspend=suspend,
        explore=explore,
        budget=budget,
    )
    if not settings.explore and (budget is not None or findings is not None):
        raise UsageError("bad-arguments", "--budget and --findings are for exploring: add --explore.")
    surroundings = Surroundings(context.workspace, context.env, network.read(context.workspace), headed)
    steps = None if scenario is None else read_scenario(context, scenario)
    given = [(path, locate(context, path)) for path in paths or ["."]]
    located = part.pick(given, context.workspace) if part else given
    for written, path in located:
        if path != context.workspace and (path / SETTINGS_FILE).is_file():
            context.progress(f"{written}/{SETTINGS_FILE} is not read: settings are the workspace's. Use -C {written}.")
    check_network(settings, surroundings.network)
    inputs = [*(root_of(path) for _, path in given), *surroundings.network.files]
    outputs = Outputs(context, junit, html, inputs, coverage, findings)
    if "firefox" in settings.families:
        mention_unused_versions(context)
    with verdict_progress(context, len(located)) as progress:
        results = await verify_all(
            located,
            settings,
            surroundings,
            progress.say,
            scenario=steps,
            screenshots=html is not None,
            on_result=progress.on_result,
            on_stage=progress.on_stage,
        )
    if part is None:
        return outputs.deliver(results, verdicts_reply(results), None)
    return outputs.deliver(results, shard_reply(results, part, len(given)), part.sentence(len(results), len(given)))


firefox = verify.variant(
    "firefox", "The same as `verify --engine firefox`.", Traits(verdict="partial"), engine="firefox"
)


@command(VERDICTS, READS_ONLY)
async def adapt(context: CommandContext, path: options.Extension = ".") -> Reply:
    """Show the manifest that Firefox gets, and each change with its reason. Starts no browser."""
    from orchestrator.build.builder import Builder
    from orchestrator.reports.builds import adapted_reply

    with closing(
        Builder(locate(context, path), context.env, context.progress, context.settings().disable_rules)
    ) as builder:
        return adapted_reply(builder.build("firefox", True))


@command(VERDICTS)
async def lint(
    context: CommandContext,
    path: options.Extension = ".",
    sarif: Annotated[str | None, Param("Also write the findings as SARIF 2.1.0.", metavar="FILE", path_in=str)] = None,
    engine: options.Engine = None,
    strict: Annotated[bool | None, Param("Exit 1 on warnings too.", flag="--strict/--no-strict")] = None,
) -> Reply:
    """Find manifest faults, missing files and permissions, APIs that a browser lacks, and what the stores reject."""
    from orchestrator.build.source import root_of
    from orchestrator.lint.report import lint_reply
    from orchestrator.lint.run import lint_extension
    from orchestrator.lint.sarif import sarif_log

    settings = context.settings(engine=engine, strict=strict)
    located = locate(context, path)
    findings = lint_extension(located, settings.families, settings.disable_rules)
    if sarif is not None:
        log = json.dumps(sarif_log(findings, root_of(located), context.workspace), indent=2)
        file = context.workspace / sarif
        try:
            check_replaceable(file, SARIF, sarif)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{log}\n", encoding="utf-8")
        except OSError as error:
            raise UsageError("cannot-write", f"--sarif names {sarif}: {error.strerror}. Name another file.") from None
    return lint_reply(findings, path, settings.strict)
