"""One browser in which the old version has been used, and then updated."""

import asyncio
from dataclasses import replace

from orchestrator.harness.actions.expecting import Expectation
from orchestrator.harness.actions.lifecycle import Suspend, Update
from orchestrator.harness.updating import Consent, update
from orchestrator.verify.explore.moves import Steps
from orchestrator.verify.explore.side import Side
from orchestrator.verify.judge import Judge
from orchestrator.verify.rungs.step import Plan
from orchestrator.verify.update.choices import Stored


class UpdatedSide(Side):
    """`use` is done to the old version. `path` is the new one's, as the user wrote it."""

    def __init__(self, judge: Judge, old: Plan, new: Plan, use: Steps, path: str) -> None:
        super().__init__(judge, old, compares=False)
        self._new = new
        self._use = use
        self._path = path
        self.used: Stored = {}
        self.updated: Stored = {}
        self.consent = Consent()

    @property
    def lines_before(self) -> list[str]:
        return [step.line for step in (*self._use, Update(self._path))]

    async def install_anew(self) -> None:
        await super().install_anew()
        harness, settings = self.harness, self._new.settings
        # What only the new version has cannot be done to the old, and is passed over.
        for step in self._use:
            await self.do(replace(step, timeout=min(step.timeout, 1)) if isinstance(step, Expectation) else step)
        await self.wait_for_timers()
        # What any start of the background resets is no loss of the update's.
        if not await self.do(Suspend()):
            await harness.engine.evaluate("background", '""')
        await harness.show_main_page(settings)
        self.used = await harness.engine.storage()
        new = await asyncio.to_thread(self._new.builder.build, self.browser.family, settings.adapt)
        self.consent = await update(harness, new, settings)
        self.updated = await harness.engine.storage()
