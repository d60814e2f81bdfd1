"""Plays steps on a new installation. The same steps are played only once for each attempt."""

import asyncio
import time
from collections.abc import Awaitable, Iterable, Mapping
from typing import TypeVar

from orchestrator.browsers import Browser
from orchestrator.verify.checks.check import Check, Probe, Runs
from orchestrator.verify.installer import Installer
from orchestrator.verify.plan import Plan
from orchestrator.verify.record.trace import BY_CHANCE, Source, Trace

T = TypeVar("T")


class OutOfTime(Exception):
    pass


async def all_or_first_failure(work: Iterable[Awaitable[T]]) -> list[T]:
    """Side by side. It waits for all, since one browser's failure must not leave another's replay running."""
    results = []
    for outcome in await asyncio.gather(*work, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome
        results.append(outcome)
    return results


class Replayer:
    def __init__(self, installers: Mapping[Browser, Installer], plan: Plan, recorded: Iterable[Trace] = ()) -> None:
        """Each of `recorded` counts as the first attempt at its own steps."""
        self.deadline = float("inf")
        self.replays: list[Trace] = []
        self._installers = installers
        self._plan = plan
        self._cache = {(one.browser, Probe(one.tasks, one.conditions), 0): one for one in recorded}

    async def play(self, browser: Browser, probe: Probe, attempt: int = 0) -> Trace:
        if (browser, probe, attempt) not in self._cache:
            trace = await self._record(browser, probe)
            if trace.steps[-1].outcome in BY_CHANCE:
                trace = await self._record(browser, probe)
            self._cache[browser, probe, attempt] = trace
            self.replays.append(trace)
        return self._cache[browser, probe, attempt]

    async def runs_for(self, check: Check, wanted: Mapping[Browser, Probe], attempts: range = range(1)) -> Runs:
        """Those steps in each browser, and the probes that the check then wants."""
        probed: dict[tuple[Browser, Probe], list[Trace]] = {}

        async def play_all(browser: Browser) -> list[Trace]:
            traces = [await self.play(browser, wanted[browser], attempt) for attempt in attempts]
            for probe in check.probes(traces[0]):
                probed[browser, probe] = [await self.play(browser, probe, attempt) for attempt in attempts]
            return traces

        return Runs(dict(zip(wanted, await all_or_first_failure(map(play_all, wanted)), strict=True)), probed)

    async def _record(self, browser: Browser, probe: Probe) -> Trace:
        self._check_time()
        async with self._installers[browser].recording(self._plan, probe.conditions, is_replay=True) as recorder:
            for task in probe.tasks:
                step = await recorder.record(task)
                if step.ends_trace or (task.source is Source.SCENARIO and not step.is_done):
                    break
                if task is not probe.tasks[-1]:
                    self._check_time()
            return await recorder.trace(with_coverage=False)

    def _check_time(self) -> None:
        if time.monotonic() >= self.deadline:
            raise OutOfTime
