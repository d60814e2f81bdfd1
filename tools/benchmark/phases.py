"""What each call of an exploring step costs in each engine, on a real extension."""

import asyncio
import os
import statistics
import time
from collections.abc import Awaitable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import TypeVar
from unittest.mock import patch

import psutil

from engines.errors import EngineError
from engines.log import Log
from engines.page import Locator, Page
from orchestrator.browsers import BROWSERS, Browser
from orchestrator.build.builder import Builder
from orchestrator.harness.network.rules import Network
from orchestrator.harness.network.site import HOME
from orchestrator.harness.process import BrowserProcess, Surroundings
from orchestrator.harness.settle import Settler

T = TypeVar("T")

INSTALLS, VISITS, STEPS = 3, 3, 4
_PATIENCE = 30
_HEADINGS = ("Engine", "Call", "Times", "Median ms", "Protocol calls", "Our CPU ms", "Driver's", "Browser's")


@dataclass(frozen=True)
class Cost:
    seconds: float
    calls: int
    own_seconds: float
    driver_seconds: float
    browser_seconds: float


class Meter:
    def __init__(self) -> None:
        self.costs: dict[str, list[Cost]] = {}
        self._calls = 0

    def counting_calls(self) -> AbstractContextManager[object]:
        """Every protocol call passes through the log, even when that is off."""
        logged = Log.call

        def counted(log: Log, method: str, arguments: object) -> AbstractContextManager[None]:
            self._calls += 1
            return logged(log, method, arguments)

        return patch.object(Log, "call", counted)

    async def measure(self, name: str, work: Awaitable[T]) -> T:
        before = _cpu_seconds()
        began, calls, own = time.perf_counter(), self._calls, time.process_time()
        result = await work
        took, calls, own = time.perf_counter() - began, self._calls - calls, time.process_time() - own
        used = {process: seconds - before.get(process, 0) for process, seconds in _cpu_seconds().items()}
        driver = sum(seconds for (_, is_driver), seconds in used.items() if is_driver)
        self.costs.setdefault(name, []).append(Cost(took, calls, own, driver, sum(used.values()) - driver))
        return result


def _cpu_seconds() -> dict[tuple[int, bool], float]:
    """By each process's id, and whether it is a driver."""
    found = {}
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            is_driver = process.name() == "geckodriver" or "run-driver" in process.cmdline()
            found[process.pid, is_driver] = sum(process.cpu_times()[:2])
    return found


async def _use(process: BrowserProcess, page: Page, meter: Meter) -> None:
    """Presses buttons and fills fields in turn, and after each reads all that exploring may read."""
    engine, measure = process.engine, meter.measure
    for step in range(STEPS):
        await measure("view", page.view())
        _, *controls = await measure("controls", page.controls())
        usable = [one for one in controls if one.selector and not one.in_frame]
        kinds = ("text", "search", "textarea") if step % 2 else ("checkbox", "radio", "button")
        await measure("host_url", engine.host_url())
        if found := [one for one in usable if one.kind in kinds]:
            locator = Locator(found[step % len(found)].selector)
            with suppress(EngineError):
                await measure("locate", page.matches(locator))
                if step % 2:
                    await measure("prepare_typing", page.prepare_typing(locator, "ten letter"))
                    await measure("press_keys", page.press_keys(locator, "ten letter"))
                else:
                    await measure("click", page.click(locator))
        await measure("settle after an action", _settled(process))
        for read in (engine.activity, engine.presence, engine.collect_coverage, engine.storage):
            await measure(read.__name__, read())
        outside = engine.controls
        for ask in (outside.tabs, outside.badge, outside.clipboard, outside.menu_items, outside.alarms):
            await measure(ask.__name__, ask())


async def _settled(process: BrowserProcess) -> None:
    await Settler(process.engine, 1, ignore_timers=True).settle()


async def _profile(folder: Path, browser: Browser, meter: Meter) -> None:
    build = Builder(folder, {}).build(browser.family, None)
    process, measure = BrowserProcess(browser, _PATIENCE), meter.measure
    try:
        await process.start(Surroundings(folder, os.environ, Network()))
        engine = process.engine
        for _ in range(INSTALLS):
            if refusal := (await measure("install", process.install(build))).refusal:
                raise SystemExit(f"{browser.title} refused {folder}: {refusal}")
            await measure("background", engine.background())
            await measure("settle after install", _settled(process))
            surfaces = [name for name in await engine.surfaces() if name != "devtools"]
            for visit in range(VISITS):
                page = await measure("visit", engine.visit(HOME))
                await measure("settle after visit", _settled(process))
                if surfaces:
                    surface = surfaces[visit % len(surfaces)]
                    page = (await measure(f"open {surface}", engine.open(surface))).page
                    await measure("settle after open", _settled(process))
                # A button may close its page.
                with suppress(EngineError):
                    await _use(process, page, meter)
                await measure("close_surface", engine.close_surface())
            await measure("reset", engine.reset())
    finally:
        await process.close()


def table(folder: Path) -> Iterator[str]:
    yield f"| {' | '.join(_HEADINGS)} |\n{'| --- ' * len(_HEADINGS)}|"
    for browser in BROWSERS:
        meter = Meter()
        with meter.counting_calls():
            asyncio.run(_profile(folder, browser, meter))
        for name, costs in meter.costs.items():
            median = statistics.median(cost.seconds for cost in costs)
            _, calls, *cpu = map(statistics.mean, zip(*map(astuple, costs), strict=True))
            figures = (len(costs), f"{median * 1000:.0f}", f"{calls:.1f}", *(f"{one * 1000:.1f}" for one in cpu))
            yield f"| {browser.title} | {name} | {' | '.join(map(str, figures))} |"
