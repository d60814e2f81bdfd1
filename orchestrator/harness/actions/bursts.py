"""Causing many events at once."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from orchestrator.errors import UsageError
from orchestrator.harness.actions.action import BROWSER, Action, as_user, done_as_user
from orchestrator.harness.actions.outcomes import Done
from orchestrator.harness.actions.showing import Navigate
from orchestrator.harness.network.site import HOME, anywhere_on
from orchestrator.parameters import Param
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from orchestrator.harness.harness import Harness

Events = Literal["requests", "frames", "tabs", "closings"]

_MOST = 20
_LONGEST_SECONDS = 60


@dataclass(frozen=True)
class Burst(Action[Done]):
    """Make requests, load frames, or open or close tabs, all before storage answers the first read."""

    command = "preview-burst"
    group = BROWSER

    events: Annotated[
        Events,
        Param("`closings` closes what `tabs` has opened.", positional=True, metavar="requests|frames|tabs|closings"),
    ]
    count: Annotated[int, Param("How many.", positional=True, metavar="N")]
    url: Annotated[str | None, Param("What the frames or tabs show. Requests then go to its site.", metavar="URL")] = (
        None
    )

    def __post_init__(self) -> None:
        if not 1 <= self.count <= _MOST:
            raise UsageError("bad-arguments", f"The number must be from 1 to {_MOST}, not {self.count}.")
        if self.url is not None and not self.url.startswith(("http://", "https://")):
            raise UsageError("bad-arguments", f"--url takes an http or https address, not {self.url!r}.")

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        from orchestrator.harness import expressions

        harness.require_running()
        if not (harness.host and harness.host.url == anywhere_on(self.url or HOME)):
            await Navigate(anywhere_on(self.url or HOME)).perform(harness, settings)
        call = expressions.wrap(f"atOnce(...{json.dumps([self.events, self.count, self.url])})")
        async with (
            as_user(harness),
            _holding_reads(harness) if self.count > 1 else nullcontext(),
            harness.shown(host=True).expected_open() as page,
        ):
            expressions.unwrap(await page.evaluate(call, _LONGEST_SECONDS))
        return done_as_user(harness, f"Caused {self.count} {self.events} at once.", {self.events: self.count})


@asynccontextmanager
async def _holding_reads(harness: "Harness") -> AsyncIterator[None]:
    """Watching each new page slows the events so much that it would be left to chance whether they overlap."""
    engine = harness.engine
    await engine.hold_reads(True)
    try:
        yield
        # Each is a round trip through every realm, so what was on its way at the first has been heard at the second.
        await engine.activity()
        await engine.activity()
    finally:
        if engine.alive:
            await engine.hold_reads(False)
