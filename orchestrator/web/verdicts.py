"""The page's verdicts. They are `verify`'s, in browsers of their own, so the user's use of the preview is no part."""

import asyncio
import logging
import os
from collections.abc import Callable, Mapping
from dataclasses import replace

from orchestrator.browsers import Browser
from orchestrator.commands.registry import CommandContext
from orchestrator.commands.scenario_file import read_scenarios
from orchestrator.errors import BuildError, Refusal, unexpected
from orchestrator.harness.process import Surroundings
from orchestrator.verify.baseline.entries import options_of
from orchestrator.verify.baseline.known import Baseline
from orchestrator.verify.batch import verify_all
from orchestrator.verify.judge import Judge
from orchestrator.verify.result import ExtensionResult, Run
from orchestrator.web.board import Board
from orchestrator.web.findings import findings_json
from orchestrator.workspace.settings import Settings


class Verdicts:
    """`result` is the latest that came to its end. The browsers are kept from one verdict to the next."""

    def __init__(self, board: Board, on_result: Callable[[], None]) -> None:
        self.result: ExtensionResult | None = None
        self._board = board
        self._on_result = on_result
        self._judges: Mapping[Browser, Judge] = {}
        self._judges_for: object = None
        self._latest: asyncio.Task[None] | None = None
        self._is_exploring = False
        self._found: dict[str, object] = {}

    @property
    def is_pending(self) -> bool:
        return self._latest is not None

    def begin(self, context: CommandContext, settings: Settings, *, explore: bool) -> None:
        """An earlier verdict is left to end, which keeps its browsers fit. Exploring takes too long for that."""
        earlier = self._latest
        if earlier and self._is_exploring:
            earlier.cancel()
        self._is_exploring = explore
        self._show_found({"stage": "starting"} if explore else {**self._found, "stage": None, "notRun": {}})
        self._latest = asyncio.create_task(self._after(earlier, context, replace(settings, explore=explore)))

    async def close(self) -> None:
        latest, self._latest = self._latest, None
        if latest:
            latest.cancel()
            await asyncio.wait([latest])
        await self._close_judges()

    async def _after(self, earlier: asyncio.Task[None] | None, context: CommandContext, settings: Settings) -> None:
        try:
            if earlier:
                await asyncio.wait([earlier])
            if self._latest is not asyncio.current_task():
                return
            result = await self._judge(context, settings)
        except asyncio.CancelledError:
            if earlier:
                earlier.cancel()
                await asyncio.wait([earlier])
            await self._close_judges()
            raise
        if self._latest is asyncio.current_task():
            self.result, self._latest = result, None
            if settings.explore:
                self._show_found(findings_json(result))
            self._on_result()

    async def _judge(self, context: CommandContext, settings: Settings) -> ExtensionResult:
        env, network = {**os.environ, **context.env}, context.preview.network
        surroundings = Surroundings(context.workspace, env, network, starts_native_hosts=not settings.explore)
        if self._judges_for != (surroundings, settings.browsers):
            await self._close_judges()
            self._judges = {browser: Judge(browser, surroundings) for browser in settings.browsers}
            self._judges_for = surroundings, settings.browsers

        def on_stage(stage: str) -> None:
            if settings.explore:
                self._show_found({"stage": stage})

        paths = [(".", context.workspace)]
        try:
            [result] = await verify_all(
                paths,
                settings,
                surroundings,
                lambda _: None,
                scenarios=read_scenarios(context, None),
                baseline=Baseline.of_suite(context.workspace, options_of(settings, network, updates=False)),
                kept_judges=self._judges,
                on_stage=on_stage,
            )
        except Exception as error:
            if not isinstance(error, Refusal):
                logging.exception("The Code tab's verdict failed")
            stop = error if isinstance(error, Refusal) else unexpected(error)
            result = ExtensionResult(".", tuple(Run(browser, stopped_by=stop) for browser in settings.browsers))
        # A browser that could not start is not tried again by the same judge.
        if any(run.stopped_by and not isinstance(run.stopped_by, BuildError) for run in result.runs):
            await self._close_judges()
        return result

    async def _close_judges(self) -> None:
        judges, self._judges, self._judges_for = self._judges, {}, None
        await asyncio.gather(*(judge.close() for judge in judges.values()))

    def _show_found(self, found: dict[str, object]) -> None:
        self._found = found
        self._board.publish("explored", found)
