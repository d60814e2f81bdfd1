"""Keeps the page's previews up to date: a verdict for each new build, and a fresh look after each command."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import replace

from engines.errors import EngineError
from manifest_adapters.surfaces import declared_surfaces
from orchestrator.commands.registry import CommandContext
from orchestrator.errors import BuildError, Refusal, as_refusal, unexpected
from orchestrator.preview.judging import judge_live
from orchestrator.preview.live import Preview
from orchestrator.web.board import Board
from orchestrator.web.cards import HOST_PAGE, Card, look_at, show_surface
from orchestrator.workspace.settings import Settings

_TICK_SECONDS = 0.05
# An error may come from a timer, long after the verdict.
_LISTEN_SECONDS = 2


class Previews:
    """A verdict is on show only while nothing that it rests on has changed.

    Judging reopens each surface, so while the agent is at work it waits until the user asks for it.
    """

    def __init__(self, preview: Preview, board: Board, context: Callable[[], CommandContext]) -> None:
        self.watched = False
        self._held = False
        self._preview = preview
        self._board = board
        self._context = context
        self._settings = Settings()
        self._cards: list[Card] = []
        self._basis: object = None
        self._surfaces: list[str] = []
        self._surface: str | None = None
        self._left_showing = HOST_PAGE
        self._edited = self._asked = self._picked = self._forced = False
        self._commands_seen = 0
        self._looked = 0.0

    def files_changed(self) -> None:
        self._edited = True
        self._board.publish("check", "waiting" if not self._may_judge else "checking")

    def check(self, *, afresh: bool = False) -> None:
        self._asked, self._forced = True, self._forced or afresh
        self.files_changed()

    def hold(self, held: bool) -> None:
        self._held = held

    def pick(self, surface: str) -> None:
        if surface not in self._surfaces:
            raise Refusal("surface-not-declared", f"The manifest declares no {surface}.")
        self._surface, self._picked = surface, True

    async def follow(self) -> None:
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            if not self.watched or self._preview.debounce.remaining or not self._is_due():
                continue
            async with self._preview.turn(attended=False):
                try:
                    await self._update()
                except (Refusal, EngineError) as error:
                    self._give_up(error if isinstance(error, Refusal) else as_refusal(error))
                except Exception as error:
                    logging.exception("The Code tab's previews could not be updated")
                    self._give_up(unexpected(error))
                self._commands_seen, self._looked = self._preview.commands_run, time.monotonic()

    @property
    def _may_judge(self) -> bool:
        return self._asked or not self._held

    def _is_due(self) -> bool:
        if self._picked or (self._edited and self._may_judge):
            return True
        quiet = time.monotonic() - self._looked
        return bool(self._cards) and (self._preview.commands_run != self._commands_seen or quiet > _LISTEN_SECONDS)

    async def _update(self) -> None:
        picked, self._picked = self._picked, False
        if not picked and (showing := self._on_show()) != self._left_showing:
            self._surface = showing
        commanded = self._preview.commands_run != self._commands_seen
        # A PASS does not rest on the watcher alone, which cannot see every file that a build reads.
        in_doubt = commanded or any(card.run.verdict == "PASS" for card in self._cards)
        if in_doubt and not self._edited and self._basis != await self._basis_of(self._as_last_loaded()):
            self.files_changed()
            settings = self._as_last_loaded()
        else:
            settings = self._context().settings() if self._edited else self._settings
        judged = self._edited and self._may_judge and await self._judge(settings)
        if self._edited:
            # The cards may hold something of a build in between, so even an edit that is undone needs a new verdict.
            self._basis = None
        harnesses = self._preview.harnesses
        if picked or judged:
            await asyncio.gather(
                *(show_surface(harnesses.get(card.run.browser), self._surface) for card in self._cards)
            )
        surface = self._surface or HOST_PAGE
        self._cards = await asyncio.gather(
            *(
                look_at(harnesses.get(card.run.browser), card, self._settings, surface, picked or judged or commanded)
                for card in self._cards
            )
        )
        self._left_showing = self._on_show()
        self._publish(None)

    async def _judge(self, settings: Settings) -> bool:
        """False when the files that changed have no bearing on the verdict."""
        forced = self._forced
        self._board.publish("check", "checking")
        self._edited = self._asked = self._forced = False
        basis = await self._basis_of(settings)
        if basis == self._basis and not forced:
            return False
        result = await judge_live(self._preview, settings, self._context().env)
        self._settings, self._basis, self._cards = settings, basis, list(map(Card, result.runs))
        builds = [harness.offered for harness in self._preview.harnesses.values() if harness.offered]
        declared = dict.fromkeys(name for build in builds for name in declared_surfaces(build.manifest))
        self._surfaces = [*declared, HOST_PAGE]
        if builds and self._surface not in self._surfaces:
            self._surface = self._surfaces[0]
        return True

    async def _basis_of(self, settings: Settings) -> object:
        """All that a verdict depends on. A command may have changed the network, or met an edit before we did."""
        try:
            builds = await self._preview.builds(settings)
        except BuildError as error:
            return settings, [one.sentence for one in (error, *error.others)]
        return settings, self._preview.network, [(build.source.digest, build.identity) for build in builds.values()]

    def _as_last_loaded(self) -> Settings:
        """A command's --no-adapt holds until the next edit."""
        return replace(self._settings, adapt=self._preview.settings.adapt)

    def _on_show(self) -> str:
        names = (harness.surface.name for harness in self._preview.harnesses.values() if harness.surface)
        return next(names, None) or HOST_PAGE

    def _give_up(self, refusal: Refusal) -> None:
        self._cards, self._basis = [], None
        self._edited = self._asked = False
        self._publish(f"{refusal.code}: {refusal.sentence}")

    def _publish(self, problem: str | None) -> None:
        cards = [card.as_json() for card in self._cards]
        shown = {"cards": cards, "surfaces": self._surfaces, "surface": self._surface, "problem": problem}
        staged = [file.name for file in self._preview.network.files]
        self._board.publish("previews", {**shown, "adapted": self._settings.adapt is not False, "staged": staged})
        if not self._edited:
            self._board.publish("check", "done")
