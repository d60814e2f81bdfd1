"""One-shot verdicts: each browser is started once, and works through the paths at its own pace."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from manifest_adapters.records import Family
from orchestrator.browsers import Browser
from orchestrator.build.builder import Builder
from orchestrator.errors import UsageError
from orchestrator.harness.network.rules import Network
from orchestrator.harness.process import Surroundings
from orchestrator.verify.baseline.known import Baseline
from orchestrator.verify.baseline.retrying import ReadSteps, gone_when_retried
from orchestrator.verify.checks.all import silent_checks
from orchestrator.verify.judge import Judge, cut_short, may_differ, with_differences
from orchestrator.verify.plan import Plan
from orchestrator.verify.result import ExtensionResult, Run
from orchestrator.verify.scenario import Part, Scenario, parts_of
from orchestrator.verify.scenario_runs import combined
from orchestrator.verify.source_lines import with_function_sources, with_source_lines
from orchestrator.workspace.settings import Settings


def check_network(settings: Settings, network: Network) -> None:
    if settings.explore and network.online:
        raise UsageError(
            "bad-arguments",
            "Exploring presses every button, so it is refused with --online. Use --route, or give --no-explore.",
        )


def _plan_for(part: Part, plan: Plan) -> Plan:
    """Exploring goes on from a scenario that a flag gives. With a suite it starts once, from a new installation."""
    plan = replace(plan, scenario=part)
    return replace(plan, settings=replace(plan.settings, explore=False)) if plan.plays_the_suite else plan


async def verify_all(
    paths: Sequence[tuple[str, Path]],
    settings: Settings,
    surroundings: Surroundings,
    progress: Callable[[str], None],
    *,
    scenarios: Sequence[Scenario] = (),
    shard_parts: Mapping[Path, Sequence[Part]] | None = None,
    screenshots: bool = False,
    baseline: Baseline | None = None,
    read_steps: ReadSteps | None = None,
    older: Mapping[Family, Path] | None = None,
    kept_judges: Mapping[Browser, Judge] | None = None,
    on_result: Callable[[ExtensionResult], None] = lambda _: None,
    on_stage: Callable[[str], None] = lambda _: None,
) -> list[ExtensionResult]:
    """`paths` pairs each path as the user wrote it with where it is. `on_result` gets each as it is judged.

    `older` has the versions from which the update is judged too. `kept_judges` stay open, for the next verdict.
    With `read_steps`, the entries of the baseline that did not come are replayed.
    With `shard_parts`, each path gets only those parts of its verdict.
    """
    check_network(settings, surroundings.network)
    silent_checks(settings)  # It refuses an unknown name, before a browser starts.
    surroundings = replace(surroundings, starts_native_hosts=not settings.explore)
    judges = kept_judges or {browser: Judge(browser, surroundings) for browser in settings.browsers}
    builder_for = partial(Builder, env=surroundings.env, progress=progress, disabled_rules=settings.disable_rules)
    plans = [
        Plan(settings, builder_for(path, outputs=lambda: settings.built), None, screenshots, on_stage, baseline)
        for _, path in paths
    ]
    # Each scenario is judged as if it were the only one.
    played = [shard_parts[path] if shard_parts else parts_of(scenarios) for _, path in paths]
    parts = [[_plan_for(part, plan) for part in own] for plan, own in zip(plans, played, strict=True)]
    runs: list[dict[Browser, list[Run]]] = [{} for _ in paths]
    found: dict[int, list[ExtensionResult]] = {}
    results: dict[int, ExtensionResult] = {}
    needs_browsers: list[int] = []

    async def finish(index: int) -> None:
        hidden = map(baseline.applied_to, found[index]) if baseline else found[index]
        placed = [await asyncio.to_thread(with_source_lines, one, paths[index][1]) for one in hidden]
        result = combined(placed, played[index])
        if baseline:
            replayed = await gone_when_retried(baseline, result, plans[index], judges, read_steps) if read_steps else ()
            result = baseline.with_gone(result, replayed)
        if screenshots:
            result = await asyncio.to_thread(with_function_sources, result, paths[index][1])
        plans[index].builder.close()
        results[index] = result
        on_result(result)

    async def work_through(judge: Judge) -> None:
        for index, own in enumerate(parts):
            runs[index][judge.browser] = [await judge.verify(plan) for plan in own]
            if len(runs[index]) == len(judges):
                by_part = zip(*(runs[index][browser] for browser in judges), strict=True)
                found[index] = [ExtensionResult(paths[index][0], one) for one in by_part]
                if settings.explore or older or read_steps or any(may_differ(one.runs) for one in found[index]):
                    plans[index].builder.close()
                    needs_browsers.append(index)
                else:
                    await finish(index)

    async def examined(result: ExtensionResult, plan: Plan) -> ExtensionResult:
        try:
            result = await with_differences(result, plan, judges)
            if plan.settings.explore:
                from orchestrator.verify.explore.run import explored

                result = await explored(result, plan, judges)
            if older and not plan.plays_the_suite:
                from orchestrator.verify.update.run import with_update

                result = await with_update(result, plan, older, judges, builder_for)
        except Exception as error:
            return cut_short(result, judges, "Judging it", error)
        return result

    try:
        async with asyncio.TaskGroup() as group:
            # Firefox first: it is the slower to start.
            for judge in reversed(list(judges.values())):
                group.create_task(work_through(judge))
        # These wait for the end, where all browsers are free to run them at the same moment.
        for index in needs_browsers:
            found[index] = [await examined(*pair) for pair in zip(found[index], parts[index], strict=True)]
            await finish(index)
    finally:
        for plan in plans:
            plan.builder.close()
        await asyncio.gather(*(judge.close() for judge in judges.values() if not kept_judges))
    return [results[index] for index in range(len(paths))]
