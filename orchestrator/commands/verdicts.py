"""Commands that judge or read an extension once, and leave nothing running."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from orchestrator.commands import options
from orchestrator.commands.firefox_versions import browsers_with, versions_asked, with_firefox_version
from orchestrator.commands.groups import VERDICTS
from orchestrator.commands.machine import mention_unused_versions
from orchestrator.commands.options import WHAT_A_PATH_IS, locate
from orchestrator.commands.own_build import after_own_builds
from orchestrator.commands.registry import CommandContext, Traits, command
from orchestrator.errors import UsageError
from orchestrator.harness.network.rules import NO_NETWORK_OPTIONS, NetworkOptions
from orchestrator.parameters import Param, flattened
from orchestrator.reply import Reply
from orchestrator.workspace.build_table import has_other_settings
from orchestrator.workspace.settings import SETTINGS_FILE


@command(VERDICTS, Traits(verdict="whole", core=True))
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
    step: Annotated[
        list[str] | None, Param("A line of a scenario, given here in place of a file. Repeatable.", metavar="LINE")
    ] = None,
    no_scenarios: Annotated[
        bool, Param("Leave out the scenarios that the settings name.", narrows_verdict=True)
    ] = False,
    build: options.OwnBuild = False,
    older: Annotated[
        list[str] | None,
        Param(
            "Also judge the update from this folder or archive. Give one for each browser, or a folder of them.",
            flag="--from",
            metavar="OLD",
            path_in=str,
        ),
    ] = None,
    baseline: Annotated[
        str | None, Param("The findings in this file do not fail.", metavar="FILE", user_only=True)
    ] = None,
    update_baseline: Annotated[
        bool, Param("Add what this run finds to that file, and drop what has gone.", user_only=True)
    ] = False,
    update_screenshots: Annotated[
        bool, Param("Store what each expect-screenshot sees as its reference.", user_only=True)
    ] = False,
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
        str | None,
        Param("Judge only part I of N of the paths and scenarios, such as 2/4.", metavar="I/N", narrows_verdict=True),
    ] = None,
) -> Reply:
    """Say whether each extension runs in Chromium and in Firefox, and why not."""
    from orchestrator.build.source import root_of
    from orchestrator.commands.again import with_commands
    from orchestrator.commands.scenario_file import given_scenarios, read_scenarios, stored_steps
    from orchestrator.harness.process import Surroundings
    from orchestrator.reports.outputs import Outputs
    from orchestrator.reports.progress import verdict_progress
    from orchestrator.reports.verdicts import shard_reply, verdicts_reply
    from orchestrator.text import counted
    from orchestrator.verify.baseline.entries import options_of
    from orchestrator.verify.baseline.known import Baseline
    from orchestrator.verify.batch import check_network, verify_all
    from orchestrator.verify.scenario import parts_of
    from orchestrator.verify.shards import Dealt, Shard
    from orchestrator.verify.update.old_versions import old_versions
    from orchestrator.workspace.suite import read_suite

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
    if no_scenarios and scenario:
        raise UsageError("bad-arguments", "--scenario already replaces the settings' scenarios: drop --no-scenarios.")
    if older and len(paths or ()) > 1:
        raise UsageError("bad-arguments", "--from is the old version of one extension: give one path.")
    old = old_versions([(one, locate(context, one)) for one in older], settings.families) if older else None
    renewed: dict[Path, bool] | None = {} if update_screenshots else None
    rules = network.read(context.workspace)
    found_with = options_of(settings, rules, updates=bool(older))
    if baseline is None:
        known = Baseline.of_suite(context.workspace, found_with, updating=update_baseline)
    else:
        known = Baseline.read(context.workspace / baseline, baseline, found_with, updating=update_baseline)
    if update_baseline and not known:
        raise UsageError(
            "bad-arguments", f"--update-baseline needs the file: add --baseline FILE, or baseline in {SETTINGS_FILE}."
        )
    in_files = read_scenarios(context, scenario) if scenario or not (step or no_scenarios) else ()
    scenarios = (*in_files, *given_scenarios(context, step))
    given = [(path, locate(context, path)) for path in paths or ["."]]
    picked = part.pick([path for _, path in given], parts_of(scenarios), context.workspace) if part else None
    located = [(written, path) for written, path in given if picked is None or path in picked]
    for written, path in located:
        if has_other_settings(path) and path != context.workspace:
            context.progress(f"{written}/{SETTINGS_FILE} is not read: settings are the workspace's. Use -C {written}.")
    check_network(settings, rules)
    inputs = [*(root_of(path) for _, path in given), *rules.files, *rules.suite.files]
    outputs = Outputs(context, junit, html, inputs, coverage, findings)
    async with after_own_builds(context, build, [path for _, path in located], settings.families) as context:
        versions = versions_asked(firefox_version, [path for _, path in located or given], context.progress)
        context = with_firefox_version(context, next(iter(versions), None))
        browsers = browsers_with(versions[1:], firefox_version or ())
        if "firefox" in settings.families:
            mention_unused_versions(context)
        with verdict_progress(context, len(located)) as progress:
            results = await verify_all(
                located,
                replace(settings, known_browsers=browsers, built=context.built, renewed_references=renewed),
                Surroundings(context.workspace, context.env, rules, headed),
                progress.say,
                scenarios=scenarios,
                shard_parts=picked,
                screenshots=html is not None,
                baseline=known,
                read_steps=partial(stored_steps, context) if update_baseline else None,
                older=old,
                on_result=progress.on_result,
                on_stage=progress.on_stage,
            )
    choices = {"engine": engine, "adapt": adapt, "open": open, "strict": strict, "settle": settle, "suspend": suspend}
    uses = {"explore": explore, "budget": budget, "scenario": scenario, "step": step, "older": older}
    judged = {"build": build, "no_scenarios": no_scenarios, "firefox_version": firefox_version}
    given_again = {**choices, **uses, **judged, **flattened(network)}
    results = [with_commands(result, verify, given_again, context) for result in results]
    if renewed is not None:
        written_now = [os.path.relpath(path, context.workspace) for path in sorted(renewed) if renewed[path]]
        context.progress(
            f"Wrote {len(written_now)} of {counted(len(renewed), 'reference')}: {', '.join(written_now) or 'none'}."
        )
    if known and update_baseline:
        name = baseline or read_suite(context.workspace).baseline
        context.progress(f"Wrote {counted(known.write(results), 'known finding')} to {name}.")
    if part is None:
        return outputs.deliver(results, verdicts_reply(results), None)
    played = sum(len(result.runs[0].scenarios) for result in results)
    dealt = Dealt(part, len(results), len(given), played, len(scenarios) * len(given))
    return outputs.deliver(results, shard_reply(results, dealt), dealt.sentence)


firefox = verify.variant(
    "firefox", "The same as `verify --engine firefox`.", Traits(verdict="partial"), engine="firefox"
)
