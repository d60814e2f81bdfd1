"""One-shot verdicts: each engine works through the paths at its own pace, in one browser."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from engines.base import EngineName
from orchestrator.build.builder import Builder
from orchestrator.verify.differences import may_differ, with_differences
from orchestrator.verify.ladder import Extras
from orchestrator.verify.lane import Surroundings
from orchestrator.verify.result import EngineResult, ExtensionResult
from orchestrator.verify.worker import Worker
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from orchestrator.scenarios.script import Scenario


async def verify_all(
    paths: Sequence[tuple[str, Path]],
    settings: Settings,
    surroundings: Surroundings,
    progress: Callable[[str], None],
    *,
    scenario: "Scenario | None" = None,
    screenshots: bool = False,
    on_result: Callable[[ExtensionResult], None] = lambda _: None,
) -> list[ExtensionResult]:
    """`paths` pairs each path as the user wrote it with where it is. `on_result` hears of each as it is judged."""
    extras = Extras(scenario=scenario, screenshots=screenshots)
    workers = [Worker(name, settings, surroundings, extras) for name in settings.engines]
    builders = [Builder(path, surroundings.env, progress, settings.disable_rules) for _, path in paths]
    lanes: list[dict[EngineName, EngineResult]] = [{} for _ in paths]
    results: dict[int, ExtensionResult] = {}
    to_confirm: list[int] = []

    async def work_through(worker: Worker) -> None:
        for index, builder in enumerate(builders):
            lanes[index][worker.lane.name] = await worker.verify(builder)
            if len(lanes[index]) == len(workers):
                results[index] = ExtensionResult(
                    paths[index][0], tuple(map(lanes[index].__getitem__, settings.engines))
                )
                builder.close()
                if may_differ(results[index].engines):
                    to_confirm.append(index)
                else:
                    on_result(results[index])

    try:
        async with asyncio.TaskGroup() as group:
            # Firefox first: it is the slower to start.
            for worker in reversed(workers):
                group.create_task(work_through(worker))
        # These wait for the end, where both engines are free to run them at the same moment.
        for index in to_confirm:
            results[index] = await with_differences(results[index], builders[index], workers, settings.strict)
            builders[index].close()
            on_result(results[index])
    finally:
        for builder in builders:
            builder.close()
        await asyncio.gather(*(worker.lane.close() for worker in workers))
    return [results[index] for index in range(len(paths))]
