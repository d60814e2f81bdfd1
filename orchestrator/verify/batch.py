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
from orchestrator.verify.baseline import Baseline
from orchestrator.verify.differences import may_differ, with_differences
from orchestrator.verify.judge import Judge
from orchestrator.verify.result import ExtensionResult, Run
from orchestrator.verify.rungs.step import Plan
from orchestrator.verify.scenario import Scenario
from orchestrator.verify.source_lines import with_source_lines
from orchestrator.workspace.settings import Settings


def check_network(settings: Settings, network: Network) -> None:
    if settings.explore and network.online:
        raise UsageError(
            "bad-arguments",
            "Exploring presses every button, so it is refused with --online. Use --route, or give --no-explore.",
        )


async def verify_all(
    paths: Sequence[tuple[str, Path]],
    settings: Settings,
    surroundings: Surroundings,
    progress: Callable[[str], None],
    *,
    scenario: Scenario | None = None,
    screenshots: bool = False,
    baseline: Baseline | None = None,
    older: Mapping[Family, Path] | None = None,
    kept_judges: Mapping[Browser, Judge] | None = None,
    on_result: Callable[[ExtensionResult], None] = lambda _: None,
    on_stage: Callable[[str], None] = lambda _: None,
) -> list[ExtensionResult]:
    """`paths` pairs each path as the user wrote it with where it is. `on_result` gets each as it is judged.

    `older` has the versions from which the update is judged too. `kept_judges` stay open, for the next verdict.
    """
    check_network(settings, surroundings.network)
    surroundings = replace(surroundings, starts_native_hosts=not settings.explore)
    judges = kept_judges or {browser: Judge(browser, surroundings) for browser in settings.browsers}
    plans = [
        Plan(
            settings,
            Builder(path, surroundings.env, progress, settings.disable_rules, lambda: settings.built),
            scenario,
            screenshots,
            on_stage=on_stage,
            baseline=baseline,
        )
        for _, path in paths
    ]
    runs: list[dict[Browser, Run]] = [{} for _ in paths]
    results: dict[int, ExtensionResult] = {}
    to_confirm: list[int] = []

    async def finish(index: int) -> None:
        result = baseline.applied_to(results[index]) if baseline else results[index]
        results[index] = await asyncio.to_thread(with_source_lines, result, paths[index][1])
        on_result(results[index])

    async def work_through(judge: Judge) -> None:
        for index, plan in enumerate(plans):
            runs[index][judge.browser] = await judge.verify(plan)
            if len(runs[index]) == len(judges):
                results[index] = ExtensionResult(paths[index][0], tuple(runs[index][one] for one in judges))
                plan.builder.close()
                if settings.explore or older or may_differ(results[index].runs):
                    to_confirm.append(index)
                else:
                    await finish(index)

    try:
        async with asyncio.TaskGroup() as group:
            # Firefox first: it is the slower to start.
            for judge in reversed(list(judges.values())):
                group.create_task(work_through(judge))
        # These wait for the end, where all browsers are free to run them at the same moment.
        for index in to_confirm:
            results[index] = await with_differences(results[index], plans[index], judges)
            if settings.explore:
                from orchestrator.verify.explore.run import explored

                results[index] = await explored(results[index], plans[index], judges)
            if older:
                from orchestrator.verify.update.run import with_update

                builder_for = partial(
                    Builder, env=surroundings.env, progress=progress, disabled_rules=settings.disable_rules
                )
                results[index] = await with_update(results[index], plans[index], older, judges, builder_for)
            plans[index].builder.close()
            await finish(index)
    finally:
        for plan in plans:
            plan.builder.close()
        await asyncio.gather(*(judge.close() for judge in judges.values() if not kept_judges))
    return [results[index] for index in range(len(paths))]
