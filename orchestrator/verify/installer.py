"""New installations in one browser, each with a recorder."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from engines.errors import BrowserDied, NotResponding, Stalled
from orchestrator.browsers import Browser
from orchestrator.build.inert import inert
from orchestrator.build.package import Build
from orchestrator.harness.harness import Harness
from orchestrator.harness.process import Surroundings
from orchestrator.harness.reuse import ReusedBrowser
from orchestrator.verify.plan import Plan
from orchestrator.verify.record.recorder import Recorder
from orchestrator.verify.record.trace import Conditions, StepOutcome


class Installer:
    def __init__(
        self,
        browser: Browser,
        surroundings: Surroundings,
        new_recorder: Callable[[Harness, Plan, Conditions], Recorder] = Recorder,
    ) -> None:
        self.browser = browser
        self._new_recorder = new_recorder
        self.reused = ReusedBrowser(browser)
        self._surroundings = surroundings

    async def build(self, plan: Plan) -> Build:
        return await asyncio.to_thread(plan.builder.build, self.browser.family, plan.settings.adapt)

    @asynccontextmanager
    async def recording(
        self, plan: Plan, conditions: Conditions, *, is_replay: bool = False
    ) -> AsyncIterator[Recorder]:
        """Raises a `Refusal` if the browser refuses the package."""
        build = plan.old if plan.old and conditions.is_old_version else await self.build(plan)
        build = inert(build) if conditions.is_without_extension else build
        try:
            recorder = await self.install(build, plan, conditions, is_replay=is_replay)
        except (BrowserDied, Stalled, NotResponding):
            recorder = await self.install(build, plan, conditions)
        recorder.harness.require_running()
        try:
            yield recorder
        finally:
            self.release(recorder)

    async def install(
        self, build: Build, plan: Plan, conditions: Conditions, slow_machine: bool = False, *, is_replay: bool = False
    ) -> Recorder:
        harness = await self.reused.install(
            build,
            self._surroundings,
            slow_machine=slow_machine,
            blocked_requests=conditions.blocked_requests,
            is_replay=is_replay,
        )
        harness.site.may_add_own_apps = not plan.plays_the_suite
        return self._new_recorder(harness, plan, conditions)

    def release(self, recorder: Recorder) -> None:
        """The browser serves the next installation too, if it is in working order."""
        last = recorder.steps[-1] if recorder.steps else None
        is_fit = not (last and last.ends_trace) or (last.is_exploring and last.outcome is StepOutcome.RELOADED)
        # After refusing an empty version, Firefox refuses every later extension with that id.
        is_spoilt = "must include an id" in (recorder.harness.install.refusal or "")
        self.reused.reusable = is_fit and not is_spoilt and recorder.harness.engine.alive
