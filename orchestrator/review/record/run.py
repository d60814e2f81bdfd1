"""Plays each scenario, and then explores once. Nothing is replayed, since a request or a call is its own proof."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from engines.errors import EngineError
from manifest_adapters.surfaces import permissions
from orchestrator.browsers import Browser
from orchestrator.build.package import Build
from orchestrator.errors import Refusal
from orchestrator.harness.harness import Harness
from orchestrator.harness.process import Surroundings
from orchestrator.review.record.actions import AskForPrompts, ShowMarkedPages, TryHeaders
from orchestrator.review.record.recorder import MarkingRecorder, StepWithTraffic
from orchestrator.verify.explore.walk import OUT_OF_TIME, Setup, Walk
from orchestrator.verify.installer import Installer
from orchestrator.verify.plan import Plan
from orchestrator.verify.record.trace import Conditions, Look, Task
from orchestrator.verify.record.usual_steps import QUICK_START, TraceEnded, must_go_on, scenario_tasks
from orchestrator.verify.scenario import Scenario

_CHANGES_HEADERS = {"declarativeNetRequest", "declarativeNetRequestWithHostAccess", "webRequestBlocking", "debugger"}


@dataclass(frozen=True)
class Recording:
    """One browser's traces, one for each installation."""

    browser: Browser
    traces: tuple[tuple[StepWithTraffic, ...], ...] = ()
    moves_made: int = 0
    moves_left: int = 0
    refusal: str | None = None
    """The browser's words, if it would not install the package."""
    gaps: tuple[str, ...] = ()
    """A sentence for each part of the run that could not be made."""


async def record(
    browser: Browser, build: Build, plan: Plan, surroundings: Surroundings, scenarios: Sequence[Scenario]
) -> Recording:
    recorders: list[MarkingRecorder] = []

    def new_recorder(harness: Harness, plan: Plan, conditions: Conditions) -> MarkingRecorder:
        recorders.append(MarkingRecorder(harness, plan, conditions))
        return recorders[-1]

    installer = Installer(browser, replace(surroundings, starts_native_hosts=False), new_recorder)
    tries_headers = bool(permissions(build.manifest) & _CHANGES_HEADERS)
    marking = (*([Task(TryHeaders())] if tries_headers else []), Task(ShowMarkedPages(), look=Look.VISITS))
    # As in `verify`, exploring follows a scenario that a flag has named, which may log in.
    start = replace(plan, scenario=next((one for one in scenarios if not one.is_from_suite), None))
    tasks = (QUICK_START, Task(AskForPrompts()), *scenario_tasks(start, browser), *marking)
    conditions = Conditions(blocked_requests="fail" if start.scenario else "answer")
    walk, gaps, refusal = Walk(installer, start, Setup(tasks, conditions=conditions, is_timed=False)), [], None
    try:
        for scenario in scenarios:
            gaps += await _play(installer, replace(plan, scenario=scenario), marking)
        await walk.run(plan.settings.budget)
    except (EngineError, Refusal) as error:
        refusal = recorders[-1].harness.install.refusal if recorders else None
        gaps += [] if refusal else [f"{browser.title} could not be used to the end: {error}"]
    finally:
        await installer.reused.process.close()
    left = len(walk.agenda.pending) + sum(one.why == OUT_OF_TIME for one in walk.missed)
    if not (walk.moves_made or walk.has_finished or gaps or refusal):
        gaps.append(f"In {browser.title} the time was up before exploring had made a move. Give a longer --budget.")
    traces = tuple(tuple(recorder.with_traffic) for recorder in recorders)
    return Recording(browser, traces, walk.moves_made, left, refusal, tuple(gaps))


async def _play(installer: Installer, plan: Plan, marking: Sequence[Task]) -> list[str]:
    """The marked pages follow it, since it may have logged in or switched something on."""
    assert plan.scenario is not None
    async with installer.recording(plan, Conditions()) as recorder:
        with suppress(TraceEnded):
            await must_go_on(recorder, QUICK_START)
            for task in scenario_tasks(plan, installer.browser):
                if not (await must_go_on(recorder, replace(task, look=Look.EFFECTS))).is_done:
                    break
            else:
                await must_go_on(recorder, *marking)
                return []
        line = recorder.steps[-1].task.line_number
        place = f"{plan.scenario.name}:{line}" if line else plan.scenario.name
        return [f"In {installer.browser.title}, {place} failed, so what follows it was not seen. `verify` says why."]
