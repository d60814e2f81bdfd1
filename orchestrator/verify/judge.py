"""One browser's verdicts, one extension after another."""

import asyncio
import logging
import time
from dataclasses import replace

from engines.disk import temporary_folder_is_full
from engines.errors import BrowserDied, EngineError, NotResponding, Stalled
from orchestrator.browsers import Browser
from orchestrator.build.package import Build
from orchestrator.errors import BuildError, CannotJudge, as_refusal, unexpected
from orchestrator.harness.hangs import stalled
from orchestrator.harness.harness import Harness
from orchestrator.harness.process import Surroundings
from orchestrator.harness.reuse import ReusedBrowser
from orchestrator.notes import Note
from orchestrator.verify.result import Run
from orchestrator.verify.rungs.run import run_rungs
from orchestrator.verify.rungs.step import Plan
from orchestrator.verify.suspension import with_lost_state


class Judge:
    def __init__(self, browser: Browser, surroundings: Surroundings) -> None:
        self.browser = browser
        self._reused = ReusedBrowser(browser)
        self._surroundings = surroundings

    async def verify(self, plan: Plan) -> Run:
        began = time.monotonic()
        run = await self.run(replace(plan, second_visit="stopped" if plan.settings.suspend else None))
        run = await with_lost_state(run, lambda how: self.run(replace(plan, second_visit=how)))
        return replace(run, seconds=time.monotonic() - began)

    async def run(self, plan: Plan) -> Run:
        """Once, on a new installation."""
        try:
            build = await asyncio.to_thread(plan.builder.build, self.browser.family, plan.settings.adapt)
            run = await self._run_twice_if_need_be(build, plan)
            # On a full disk storage fails and browsers crash, through no fault of the extension's.
            if run.verdict != "PASS" and (full := temporary_folder_is_full()):
                return self._unavailable(build, full)
            return plan.baseline.hiding(run) if plan.baseline else run
        except BuildError as error:
            if "no space left" in error.message.lower() and (full := temporary_folder_is_full()):
                return Run(self.browser, stopped_by=as_refusal(full))
            return Run.not_built(self.browser, error)
        except EngineError as error:
            return Run(self.browser, stopped_by=as_refusal(temporary_folder_is_full() or error))
        except Exception as error:
            # Whatever goes wrong with one extension, the others still get their verdicts.
            logging.exception("%s could not judge an extension", self.browser.title)
            self._reused.reusable = False
            full = temporary_folder_is_full()
            return Run(self.browser, stopped_by=as_refusal(full) if full else unexpected(error))

    async def install(self, plan: Plan) -> Harness:
        """A new installation for a caller that drives it, and then calls `release`."""
        build = await asyncio.to_thread(plan.builder.build, self.browser.family, plan.settings.adapt)
        try:
            return await self._reused.install(build, self._surroundings)
        except (BrowserDied, Stalled, NotResponding):
            return await self._reused.install(build, self._surroundings)

    def release(self, *, is_fit: bool) -> None:
        self._reused.reusable = is_fit

    async def close(self) -> None:
        await self._reused.process.close()

    async def _run_twice_if_need_be(self, build: Build, plan: Plan) -> Run:
        """A browser may die or stall for reasons of its own. If it dies twice, the extension is the cause."""
        failures: list[EngineError] = []
        while len(failures) < 2:
            try:
                return await self._attempt(build, plan, slow_machine=any(isinstance(one, Stalled) for one in failures))
            except (BrowserDied, Stalled) as error:
                failures.append(error)
            except NotResponding as error:
                failures.append(stalled(error))
            except EngineError as error:
                return self._unavailable(build, error)
        if all(isinstance(one, BrowserDied) for one in failures):
            error_note = Note(f"The extension brought the browser down twice. {failures[-1]}")
            return replace(Run.built(self._reused.process, build), errors=(error_note,))
        return self._unavailable(build, failures[-1])

    async def _attempt(self, build: Build, plan: Plan, slow_machine: bool) -> Run:
        plan.on_stage(f"{self.browser.title}: installing")
        harness = await self._reused.install(build, self._surroundings, slow_machine=slow_machine)
        run = await run_rungs(harness, plan)
        if run.verdict != "PASS" and not harness.engine.alive:
            # A wait that the browser's death cut short looks like a hang of the extension's.
            raise BrowserDied("The browser has exited.")
        # After refusing an empty version, Firefox refuses every later extension with that id.
        self._reused.reusable = not run.hung and "must include an id" not in (run.refusal or "")
        return run

    def _unavailable(self, build: Build, error: EngineError) -> Run:
        return replace(Run.built(self._reused.process, build), stopped_by=CannotJudge(error.code, str(error)))
