"""Before a baseline is written: the steps of each entry that exploring did not meet, to learn whether it has gone."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from orchestrator.browsers import Browser
from orchestrator.notes import RUNGS
from orchestrator.verify.baseline.entries import UPDATE, Entry, Origin
from orchestrator.verify.baseline.known import Baseline
from orchestrator.verify.judge import Judge
from orchestrator.verify.plan import Plan
from orchestrator.verify.result import ExtensionResult, Run
from orchestrator.verify.scenario import Scenario

ReadSteps = Callable[[Sequence[str]], Scenario | None]


async def gone_when_retried(
    baseline: Baseline, result: ExtensionResult, plan: Plan, judges: Mapping[Browser, Judge], read: ReadSteps
) -> set[tuple[str, Entry]]:
    """Each entry with its browser's id."""
    undecided = {run.browser: baseline.undecided(run, result) for run in result.runs if run.baseline}

    def can_be_retried(entry: Entry, origin: Origin) -> bool:
        # A difference shows only by its last line, which one of the browsers does not meet.
        can_show = not entry.is_difference or (len(undecided) > 1 and origin.steps[-1].startswith("expect-"))
        played = {option for option in origin.options if option.startswith("--scenario ")}
        return can_show and UPDATE not in origin.options and origin.is_repeated_by(baseline.options | played)

    async def retry(browser: Browser) -> dict[Entry, bool]:
        runs: dict[tuple[str, ...], Run] = {}
        has_gone = {}
        for entry, origin in undecided[browser].items():
            if origin.steps and can_be_retried(entry, origin) and (scenario := read(origin.steps)):
                if origin.steps not in runs:
                    runs[origin.steps] = await judges[browser].verify(replace(plan, scenario=scenario, baseline=None))
                has_gone[entry] = _shows_it_gone(runs[origin.steps], entry)
        return has_gone

    plan.on_stage("replaying the baseline's entries that did not come")
    found = dict(zip(undecided, await asyncio.gather(*map(retry, undecided)), strict=True))
    return {
        (browser.id, entry)
        for browser, own in found.items()
        for entry, has_gone in own.items()
        if has_gone and (not entry.is_difference or all(other.get(entry) for other in found.values()))
    }


def _shows_it_gone(run: Run, entry: Entry) -> bool:
    return run.finished == RUNGS and not run.failed_step and entry not in map(Entry.of, (*run.errors, *run.warnings))
