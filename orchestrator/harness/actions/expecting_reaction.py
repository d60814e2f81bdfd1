"""Whether a click does anything at all."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from engines.errors import SurfaceNotOpen
from orchestrator.errors import Refusal
from orchestrator.harness.actions.action import EXPECTATIONS, Action, Target
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.interacting import Click, Hover
from orchestrator.harness.actions.outcomes import Done
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from orchestrator.harness.harness import Harness

# A message is no effect until its listener does something. A background that it wakes adds its listeners again.
NO_EFFECT = re.compile(r"\.(sendMessage|tabs\.query|addListener)$")
_SECONDS_GIVEN = 5


@dataclass(frozen=True)
class ExpectEffect(Action[Done]):
    """Click an element. Exits 1 if nothing comes of it, in a page, the browser or the network."""

    command = "expect-effect"
    group = EXPECTATIONS

    target: Target

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        if not await click_has_effect(harness, settings, self.target):
            raise Refusal("expectation-failed", f"Expected a click on {self.target} to do something, but it did not.")
        return Done(f"A click on {self.target} did something.", {"met": True})


async def click_has_effect(harness: "Harness", settings: Settings, target: str) -> bool:
    # A style sheet alone may open a menu under the pointer, so the text is read before the pointer comes.
    text = await _texts(harness)
    # Aiming scrolls the page, which is not the click's doing.
    await Hover(target).perform(harness, settings)
    before, answer = await _state(harness), harness.evidence.dialog_answer
    harness.evidence.dialog_answer = bool(answer)
    try:
        await Click(target).perform(harness, settings)
        if harness.engine.journal.dialogs or await _state(harness) != before:
            return True
        await PassTime(_SECONDS_GIVEN).perform(harness, settings)
    finally:
        harness.evidence.dialog_answer = answer
    return bool(harness.engine.journal.dialogs) or (await _texts(harness), await _state(harness)) != (text, before)


async def _texts(harness: "Harness") -> str | None:
    with suppress(SurfaceNotOpen):
        return await harness.shown().page.text()
    return None


async def _state(harness: "Harness") -> list[object]:
    from engines.controls import finished_downloads

    engine, traffic = harness.engine, harness.process.proxy.traffic
    state: list[object] = []
    for shown in filter(None, (harness.surface, harness.host)):
        with suppress(SurfaceNotOpen):
            loaded = await shown.page.state()
            state += [loaded.url, loaded.began, await shown.page.appearance()]
    return [
        *state,
        {name: count for name, count in engine.journal.call_counts.items() if not NO_EFFECT.search(name)},
        [*traffic.requests, *traffic.under_way],
        [tab.url for tab in await engine.controls.tabs()],
        await engine.controls.clipboard(),
        sorted(finished_downloads(engine.controls.download_folder)),
        await engine.web_storage(),
    ]
