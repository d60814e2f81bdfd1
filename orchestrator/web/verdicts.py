"""The page's verdicts. They are `verify`'s, in browsers of their own, so the user's use of the preview is no part."""

import asyncio
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from manifest_adapters.surfaces import permissions
from orchestrator.browsers import Browser
from orchestrator.commands.registry import CommandContext
from orchestrator.commands.scenario_file import read_scenarios, stored_steps
from orchestrator.errors import BuildError, Refusal, unexpected
from orchestrator.harness.actions.reading import Screenshot
from orchestrator.harness.process import Surroundings
from orchestrator.verify.baseline.entries import options_of
from orchestrator.verify.baseline.known import Baseline
from orchestrator.verify.batch import verify_all
from orchestrator.verify.judge import Judge
from orchestrator.verify.result import ExtensionResult, Run
from orchestrator.verify.scenario import Scenario
from orchestrator.web.board import Board
from orchestrator.web.findings import findings_json, replayed_json
from orchestrator.web.open_findings import OpenFinding, Replayed, Steps, findings_in, replayed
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
        self._explored: ExtensionResult | None = None
        self._open: tuple[OpenFinding, ...] = ()
        """Those that have gone are replayed too, since an edit may be undone."""

    @property
    def is_pending(self) -> bool:
        return self._latest is not None

    def begin(self, context: CommandContext, settings: Settings, *, explore: bool) -> None:
        """An earlier verdict is left to end, which keeps its browsers fit. Exploring takes too long for that."""
        earlier = self._latest
        if earlier and self._is_exploring:
            earlier.cancel()
        if explore:
            self._show_found({"stage": "starting"})
        elif earlier and self._is_exploring:
            self._show_found({"since": "Exploring was stopped, since the files changed."})
        elif self._explored:
            self._show_found({"findings": self._found.get("findings", []), "since": "Checking the new build…"})
        self._is_exploring = explore
        self._latest = asyncio.create_task(self._after(earlier, context, replace(settings, explore=explore)))

    async def close(self) -> None:
        latest, self._latest = self._latest, None
        if latest:
            latest.cancel()
            await asyncio.wait([latest])
            self._show_found({})
        await self._close_judges()

    async def _after(self, earlier: asyncio.Task[None] | None, context: CommandContext, settings: Settings) -> None:
        try:
            if earlier:
                await asyncio.wait([earlier])
            if self._latest is not asyncio.current_task():
                return
            now = await self._with_open_findings(await self._judge(context, settings), context, settings)
        except asyncio.CancelledError:
            if earlier:
                earlier.cancel()
                await asyncio.wait([earlier])
            await self._close_judges()
            raise
        if self._latest is asyncio.current_task():
            self.result, self._latest = now.result, None
            if settings.explore:
                undecided = () if _is_explored(now.result) else self._open
                self._explored, self._open = now.result, (*findings_in(now.result), *undecided)
                self._show_found(findings_json(now.result))
            elif self._explored:
                self._show_found(replayed_json(self._explored, now))
            self._on_result()

    async def _with_open_findings(
        self, result: ExtensionResult, context: CommandContext, settings: Settings
    ) -> Replayed:
        async def play(steps: Steps, browsers: Sequence[Browser]) -> Sequence[Run]:
            scenario = stored_steps(context, steps)
            # Nobody chose these steps, so they must not reach real servers.
            if not scenario or context.preview.network.online or self._latest is not asyncio.current_task():
                return ()
            return (await self._judge(context, replace(settings, explore=False), scenario, browsers)).runs

        return await replayed(result, self._open, play, keeps_doubts=not _is_explored(result))

    async def _judge(
        self, context: CommandContext, settings: Settings, replay: Scenario | None = None, only: Sequence[Browser] = ()
    ) -> ExtensionResult:
        env, network = {**os.environ, **context.env}, context.preview.network
        # Exploring's steps start no native host. That takes other browsers, so only an extension with one gets them.
        has_hosts = any("nativeMessaging" in permissions(one.manifest) for one in context.preview.running.values())
        starts_hosts = not (settings.explore or (replay and has_hosts))
        surroundings = Surroundings(context.workspace, env, network, starts_native_hosts=starts_hosts)
        if self._judges_for != (surroundings, settings.browsers):
            await self._close_judges()
            self._judges = {browser: Judge(browser, surroundings) for browser in settings.browsers}
            self._judges_for = surroundings, settings.browsers

        def on_stage(stage: str) -> None:
            if settings.explore:
                self._show_found({"stage": stage})

        paths = [(".", context.workspace)]
        judges = {browser: self._judges[browser] for browser in only or settings.browsers}
        try:
            [result] = await verify_all(
                paths,
                settings,
                surroundings,
                lambda _: None,
                scenarios=[replay] if replay else [*map(_without_screenshots, read_scenarios(context, None))],
                baseline=Baseline.of_suite(context.workspace, options_of(settings, network, updates=False)),
                kept_judges=judges,
                on_stage=on_stage,
            )
        except Exception as error:
            if not isinstance(error, Refusal):
                logging.exception("The Code tab's verdict failed")
            stop = error if isinstance(error, Refusal) else unexpected(error)
            result = ExtensionResult(".", tuple(Run(browser, stopped_by=stop) for browser in judges))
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


def _is_explored(result: ExtensionResult) -> bool:
    return all(run.explored for run in result.runs)


def _without_screenshots(scenario: Scenario) -> Scenario:
    """A file that a verdict saved would count as an edit, and start the next verdict."""
    return replace(scenario, lines=tuple(line for line in scenario.lines if not isinstance(line.action, Screenshot)))
