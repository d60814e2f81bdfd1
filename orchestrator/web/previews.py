"""Keeps the page's previews up to date: a verdict for each new build, and a fresh look after each command."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from engines.errors import EngineError
from manifest_adapters.surfaces import declared_surfaces
from orchestrator.browsers import Browser
from orchestrator.commands.registry import CommandContext
from orchestrator.errors import BuildError, Refusal, as_refusal, unexpected
from orchestrator.harness.network.rules import SuiteAnswers
from orchestrator.harness.problems import Problems
from orchestrator.preview.live import Preview
from orchestrator.verify.result import Run
from orchestrator.web.board import Board
from orchestrator.web.cards import Card, diagnostics_json, problems_in
from orchestrator.web.pictures import HOST_PAGE, Pictures, show_surface
from orchestrator.web.verdicts import Verdicts
from orchestrator.workspace.settings import Settings
from orchestrator.workspace.suite_names import suite_stamps

_TICK_SECONDS = 0.03
# An error may come from a timer, long after the verdict.
_LISTEN_SECONDS = 3
# Long enough for a reload of the page.
_BROWSERS_KEPT_SECONDS = 30


class Previews:
    """A verdict is on show only while nothing that it rests on has changed.

    While the agent is at work its edits are not judged, until the user asks for it.
    """

    def __init__(
        self,
        preview: Preview,
        board: Board,
        context: Callable[[], CommandContext],
        catch_up: Callable[[], Awaitable[bool]],
    ) -> None:
        """`catch_up` brings a new build to where a recording stands, and returns whether there is one."""
        self._catch_up = catch_up
        self.watched = False
        self.surface: str | None = None
        self.verdicts = Verdicts(board, lambda: self._publish(None))
        self._held = False
        self._preview = preview
        self._board = board
        self._context = context
        self._pictures = Pictures(preview, board)
        self._settings = Settings()
        self._browsers: tuple[Browser, ...] = ()
        self._problems: dict[Browser, Problems] = {}
        self._basis: object = None
        self._surfaces: list[str] = []
        self._left_showing = HOST_PAGE
        self._edited = self._asked = self._picked = self._forced = self._explores = self._is_loading = False
        self._commands_seen = 0
        self._looked = 0.0

    def files_changed(self) -> None:
        self._edited = True
        if self.verdicts.is_pending:
            # It may be reading a build in between, so even an edit that is undone needs a new verdict.
            self._basis = None
        self._board.publish("check", "waiting" if not self._may_judge else "checking")

    def check(self, *, afresh: bool = False, explore: bool = False) -> None:
        self._asked, self._forced, self._explores = True, self._forced or afresh or explore, explore
        self.files_changed()

    def hold(self, held: bool) -> None:
        self._held = held

    def pick(self, surface: str) -> None:
        if surface not in self._surfaces:
            raise Refusal("surface-not-declared", f"The manifest declares no {surface}.")
        self.surface, self._picked = surface, True
        if not all(harness.engine.alive for harness in self._preview.harnesses.values()):
            self.check(afresh=True)

    async def follow(self) -> None:
        try:
            while True:
                await asyncio.sleep(_TICK_SECONDS)
                if not self.watched:
                    await self._rest()
                elif not self._preview.debounce.remaining and (self._is_due() or self._pictures.is_due):
                    async with self._preview.turn(attended=False):
                        await (self._update_or_give_up() if self._is_due() else self._photograph())
        finally:
            await self.verdicts.close()

    async def _rest(self) -> None:
        if time.monotonic() - self._looked > _BROWSERS_KEPT_SECONDS and not self.verdicts.is_pending:
            await self.verdicts.close()
        await asyncio.sleep(10 * _TICK_SECONDS)

    @property
    def _may_judge(self) -> bool:
        return self._asked or not self._held

    def _is_due(self) -> bool:
        if self._picked or (self._edited and self._may_judge):
            return True
        quiet = time.monotonic() - self._looked
        return bool(self._browsers) and (self._preview.commands_run != self._commands_seen or quiet > _LISTEN_SECONDS)

    async def _update_or_give_up(self) -> None:
        try:
            await self._update()
        except (Refusal, EngineError) as error:
            await self._give_up(error if isinstance(error, Refusal) else as_refusal(error))
        except Exception as error:
            logging.exception("The Code tab's previews could not be updated")
            await self._give_up(unexpected(error))
        self._commands_seen, self._looked = self._preview.commands_run, time.monotonic()

    async def _update(self) -> None:
        picked, self._picked = self._picked, False
        if not picked and (showing := self._on_show()) != self._left_showing:
            self.surface = showing
        commanded = self._preview.commands_run != self._commands_seen
        if commanded and not picked:
            await self._photograph(after_input=True)
        # A PASS does not rest on the watcher alone, which cannot see every file that a build reads.
        in_doubt = commanded or any(run.verdict == "PASS" for run in self._runs)
        if in_doubt and not self._edited and self._basis != await self._basis_of(self._as_last_loaded()):
            self.files_changed()
            settings = self._as_last_loaded()
        else:
            settings = self._context().settings() if self._edited else self._settings
        self._is_loading = self._edited and self._may_judge
        is_new = self._is_loading and await self._load(settings)
        harnesses = self._preview.harnesses
        if await self._catch_up() and not (picked or self._picked):
            # The recorded steps decide what is open.
            self.surface = self._on_show()
        if picked or is_new:
            await asyncio.gather(*(show_surface(harness, self.surface) for harness in harnesses.values()))
            await self._photograph(after_input=True)
        if is_new:
            explores, self._explores = self._explores, False
            self.verdicts.begin(self._context(), settings, explore=explores)
        self._is_loading = False
        found = await asyncio.gather(*(problems_in(harnesses.get(one), self._settings) for one in self._browsers))
        self._problems, self._left_showing = dict(zip(self._browsers, found, strict=True)), self._on_show()
        self._publish(None)

    async def _photograph(self, *, after_input: bool = False) -> None:
        await self._pictures.refresh(self._browsers, self.surface or HOST_PAGE, after_input=after_input)

    async def _load(self, settings: Settings) -> bool:
        """False when the files that changed have no bearing on the verdict."""
        forced = self._forced
        self._board.publish("check", "checking")
        self._edited = self._asked = self._forced = False
        basis = await self._basis_of(settings)
        if basis == self._basis and not forced:
            return False
        with suppress(BuildError):
            await self._preview.each(settings, self._context().env, lambda _: asyncio.sleep(0))
        self._settings, self._basis, self._browsers = settings, None if self._edited else basis, settings.browsers
        builds = [harness.offered for harness in self._preview.harnesses.values() if harness.offered]
        declared = dict.fromkeys(name for build in builds for name in declared_surfaces(build.manifest))
        self._surfaces = [*declared, HOST_PAGE]
        if builds and self.surface not in self._surfaces:
            self.surface = self._surfaces[0]
        return True

    async def _basis_of(self, settings: Settings) -> object:
        """All that a verdict depends on. A command may have changed the network, or met an edit before we did."""
        try:
            builds = await self._preview.builds(settings)
        except BuildError as error:
            return settings, [one.sentence for one in (error, *error.others)]
        # The preview reads the suite's part of its network only as it loads, so the suite's files stand for that.
        network = replace(self._preview.network, suite=SuiteAnswers()), suite_stamps(self._preview.workspace)
        return settings, network, [(build.source.digest, build.identity) for build in builds.values()]

    def _as_last_loaded(self) -> Settings:
        """A command's --no-adapt holds until the next edit."""
        return replace(self._settings, adapt=self._preview.settings.adapt)

    def _on_show(self) -> str:
        names = (harness.surface.name for harness in self._preview.harnesses.values() if harness.surface)
        return next(names, None) or HOST_PAGE

    @property
    def _runs(self) -> list[Run]:
        judged = {run.browser: run for run in self.verdicts.result.runs} if self.verdicts.result else {}
        return [judged.get(browser, Run(browser)) for browser in self._browsers]

    async def _give_up(self, refusal: Refusal) -> None:
        self._browsers, self._basis = (), None
        self._edited = self._asked = self._is_loading = False
        await self.verdicts.close()
        self._publish(f"{refusal.code}: {refusal.sentence}")

    def _publish(self, problem: str | None) -> None:
        cards = [Card(run, self._problems.get(run.browser, Problems())) for run in self._runs]
        shown = {
            "cards": [card.as_json() for card in cards],
            "diagnostics": diagnostics_json(cards),
            "surfaces": self._surfaces,
            "surface": self.surface,
            "problem": problem,
        }
        staged = [file.name for file in self._preview.network.files]
        self._board.publish("previews", {**shown, "adapted": self._settings.adapt is not False, "staged": staged})
        if not (self._edited or self._is_loading or self.verdicts.is_pending):
            self._board.publish("check", "done")
