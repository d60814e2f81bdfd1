"""Does the page's actions in the preview's browsers, and says what came of them."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from engines.errors import EngineError
from orchestrator.browsers import EngineChoice
from orchestrator.commands.registry import CommandContext
from orchestrator.errors import Refusal, as_refusal
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.preview.live import Preview
from orchestrator.web.cards import problems_in
from orchestrator.workspace.settings import Settings


@dataclass(frozen=True)
class Performed:
    """`failures` has a sentence for each browser in which it could not be done, and `done` says that one did it."""

    failures: tuple[str, ...] = ()
    dialog: str | None = None
    done: bool = True


class Performer:
    """Its other methods are for use inside `turn`."""

    def __init__(self, context: Callable[[], CommandContext]) -> None:
        self.context = context

    @property
    def preview(self) -> Preview:
        return self.context().preview

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        async with self.preview.turn(attended=False):
            self.preview.commands_run += 1
            try:
                yield
            except EngineError as error:
                raise as_refusal(error) from error

    async def perform(self, action: Action[Outcome], engine: EngineChoice = "both") -> Performed:
        outcomes = await self.preview.do(action, self._settings(engine), self.context().env)
        dialogs = {
            key: one for key, one in outcomes.items() if isinstance(one, Refusal) and one.code == "dialog-opened"
        }
        failures = tuple(
            f"{browser.title}: {sentence}"
            for browser, one in outcomes.items()
            if browser not in dialogs and (sentence := one.sentence if isinstance(one, Refusal) else one.failure)
        )
        dialog = next((one.message.partition(". With ")[0] for one in dialogs.values()), None)
        return Performed(failures, dialog, len(failures) < len(outcomes))

    async def start_over(self) -> Performed:
        """A new installation, as a scenario starts with."""
        settings = self._settings("both")
        outcomes = await self.preview.each(settings, self.context().env, lambda one: one.start_over(settings))
        failures = tuple(one.sentence for one in outcomes.values() if one)
        return Performed(failures, done=len(failures) < len(outcomes))

    async def errors(self) -> list[str]:
        """The extension's, since it was loaded."""
        settings, harnesses = self._settings("both"), self.preview.harnesses
        found = await asyncio.gather(*(problems_in(harness, settings) for harness in harnesses.values()))
        return [
            f"{browser.title}: {note.message}{f' ({note.location})' if note.location else ''}"
            for browser, problems in zip(harnesses, found, strict=True)
            for note in problems.errors
        ]

    def _settings(self, engine: EngineChoice) -> Settings:
        """`both` leaves the choice to the user's settings."""
        return self.context().settings(engine=None if engine == "both" else engine, adapt=self.preview.settings.adapt)
