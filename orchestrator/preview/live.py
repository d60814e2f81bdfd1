"""The workspace's live preview: its browsers, kept in step with its files."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from engines.errors import EngineError
from orchestrator.browsers import FIREFOX, Browser
from orchestrator.build.builder import Builder
from orchestrator.build.package import Build
from orchestrator.errors import BuildError, Refusal, as_refusal
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.outcomes import Outcome, Snapshot
from orchestrator.harness.harness import Harness
from orchestrator.harness.network.rules import Network
from orchestrator.harness.network.suite import suite_answers
from orchestrator.harness.passwords import Passwords
from orchestrator.harness.process import BrowserProcess, Surroundings
from orchestrator.harness.uids import Uids
from orchestrator.preview.cycles import Cycle, Cycles
from orchestrator.preview.debounce import Debounce
from orchestrator.preview.live_browser import PATIENCE_SECONDS, LiveBrowser
from orchestrator.preview.recorder import Recorder
from orchestrator.preview.standing_refusal import record_answer
from orchestrator.reports.builds import still_runs
from orchestrator.workspace.settings import Settings

_TRIES_WHILE_REWRITTEN, _REWRITE_POLL_SECONDS = 50, 0.2

T = TypeVar("T")
ByBrowser = dict[Browser, T | Refusal]


class Preview:
    """`network` and `headed` hold from the command that sets them until another does, or the preview ends.

    `settings` and `env` are the last command's. The watcher uses them.
    """

    def __init__(self, workspace: Path) -> None:
        self.workspace = workspace
        self.builder = Builder(workspace, os.environ)
        self.network = Network()
        self.headed = False
        self.stopping = False
        self.commands_run = 0
        self.browsers: dict[Browser, LiveBrowser] = {}
        self.cycles = Cycles()
        self.recorder = Recorder(workspace)
        self.debounce = Debounce(time.monotonic)
        self.settings = Settings()
        self.env: Mapping[str, str] = {}
        self.build_error: BuildError | None = None
        self._uids = Uids()
        self._passwords = Passwords()
        self._identities: dict[tuple[Browser, bool | None], str] = {}
        self._lock = asyncio.Lock()
        self._notices: list[str] = []
        self._last_used = time.monotonic()

    @property
    def harnesses(self) -> dict[Browser, Harness]:
        return {browser: live.harness for browser, live in self.browsers.items()}

    @property
    def running(self) -> dict[Browser, Build]:
        return {browser: harness.running for browser, harness in self.harnesses.items() if harness.running}

    @asynccontextmanager
    async def turn(self, *, attended: bool = True) -> AsyncIterator[list[str]]:
        """Commands take turns. Yields the list that gathers this one's notices, read only if `attended`."""
        async with self._lock:
            notices = self._notices = []
            try:
                yield notices
            finally:
                self._last_used = time.monotonic()
        if attended:
            notices += await self.recorder.notices()

    def idle_for(self, seconds: float | None) -> bool:
        return bool(seconds) and not self._lock.locked() and time.monotonic() - self._last_used > (seconds or 0)

    def choose(self, network: Network, headed: bool) -> None:
        self.network = self.network.updated(network)
        self.headed |= headed

    async def builds(self, settings: Settings) -> dict[Browser, Build]:
        self.builder.disabled_rules = settings.disable_rules
        tries = _TRIES_WHILE_REWRITTEN if any(build.source.built_by for build in self.running.values()) else 0
        while True:
            try:
                return await asyncio.to_thread(
                    lambda: {one: self.builder.build(one.family, settings.adapt) for one in settings.browsers}
                )
            except BuildError as error:
                # A project's own watcher may be in the middle of writing its output.
                if not tries or error.code == "build-failed" or self.build_error:
                    raise
            tries -= 1
            await asyncio.sleep(_REWRITE_POLL_SECONDS)

    async def compile(self, settings: Settings) -> dict[Browser, Build]:
        """Build what is on disk now, ending any wait. What differs from the last time is a new cycle."""
        waited, began = self.debounce.take(), time.monotonic()
        try:
            builds = await self.builds(settings)
        except BuildError as error:
            # The same error may well come from other files than last time.
            self.recorder.record("does not build")
            if not self.build_error or self.build_error.sentence != error.sentence:
                self.build_error = error
                self.cycles.add(Cycle(waited, time.monotonic() - began, None, error.sentence))
            raise
        identities = {(browser, settings.adapt): build.identity for browser, build in builds.items()}
        if self.build_error or any(self._identities.get(key, now) != now for key, now in identities.items()):
            self.cycles.add(Cycle(waited, time.monotonic() - began, next(iter(builds.values())).source.digest))
            self._identities.clear()
        # A write that the watcher saw may be to a file that no build holds.
        if waited or not self._identities:
            self.recorder.record()
        self._identities |= identities
        self.build_error = None
        return builds

    async def do(self, action: Action[Outcome], settings: Settings, env: Mapping[str, str]) -> ByBrowser[Outcome]:
        self.network = action.network_after(self.network, self.workspace)
        if action.keeps_build:
            settings = replace(settings, adapt=settings.adapt if self.settings.adapt is None else self.settings.adapt)
        number = self._uids.snapshot + 1
        outcomes = await self.each(
            settings, env, lambda harness: harness.do(action, settings), blame_extension=not action.runs_callers_code
        )
        # Each browser has numbered its own snapshot. The same node is to have the same uid in all.
        if snapshots := {browser: one for browser, one in outcomes.items() if isinstance(one, Snapshot)}:
            uids = self._uids.assign({key: (one.shown.page, one.rows) for key, one in snapshots.items()}, number)
            outcomes |= {browser: replace(one, uids=uids[browser]) for browser, one in snapshots.items()}
        return outcomes

    async def each(
        self,
        settings: Settings,
        env: Mapping[str, str],
        act: Callable[[Harness], Awaitable[T]],
        *,
        blame_extension: bool = True,
    ) -> ByBrowser[T]:
        """Apply any pending edit, then act in each chosen browser at once."""

        async def settled_act(live: LiveBrowser) -> T:
            harness = live.harness
            await live.settle_after_load(settings.settle)
            if harness.install.refusal and harness.running:
                self._notices.append(f"{harness.browser.title} refused the latest build. {still_runs(harness.running)}")
            harness.build_error = self.build_error
            async with harness.guarded(blame_extension=blame_extension):
                return await act(harness)

        return await self._follow(await self._latest_good_builds(settings), settings, env, settled_act)

    async def reload_running(
        self, settings: Settings, env: Mapping[str, str]
    ) -> tuple[dict[Browser, Build], ByBrowser[None]]:
        """Compile, and reload the browsers that are running. Starts none."""

        async def applied(live: LiveBrowser) -> None:
            if live.harness.install.refusal:
                raise live.harness.refusal

        builds = await self.compile(settings)
        running = {browser: build for browser, build in builds.items() if self._is_alive(browser)}
        return builds, await self._follow(running, settings, env, applied)

    async def _follow(
        self,
        builds: Mapping[Browser, Build],
        settings: Settings,
        env: Mapping[str, str],
        act: Callable[[LiveBrowser], Awaitable[T]],
    ) -> ByBrowser[T]:
        self.settings, self.env = replace(settings, engine="both"), env
        self.network = replace(self.network, suite=suite_answers(self.workspace))
        self.network.load_recordings()  # A damaged one is refused.
        surroundings = Surroundings(self.workspace, {**os.environ, **env}, self.network, self.headed)
        digest = next((build.source.digest for build in builds.values()), "")

        async def in_browser(browser: Browser) -> T | Refusal:
            live = self._live(browser)
            try:
                was_started = live.started
                async with live.harness.guarded():
                    reload = await live.follow(builds[browser], surroundings, settings.settle)
                if browser == FIREFOX:
                    record_answer(self.workspace, builds[browser].source.digest, live.harness.install.refusal)
                if reload and was_started:
                    self.cycles.add_reload(digest, browser, reload)
                return await act(live)
            except EngineError as error:
                return as_refusal(error)
            except Refusal as refusal:
                return refusal

        return dict(zip(builds, await asyncio.gather(*map(in_browser, builds)), strict=True))

    def _live(self, browser: Browser) -> LiveBrowser:
        if browser not in self.browsers:
            process = BrowserProcess(browser, PATIENCE_SECONDS)
            self.browsers[browser] = LiveBrowser(Harness(process, self.workspace, self._uids, self._passwords))
        return self.browsers[browser]

    def _is_alive(self, browser: Browser) -> bool:
        return browser in self.browsers and self.browsers[browser].harness.engine.alive

    async def _latest_good_builds(self, settings: Settings) -> dict[Browser, Build]:
        try:
            return await self.compile(settings)
        except BuildError as error:
            alive = {browser: self.harnesses[browser] for browser in settings.browsers if self._is_alive(browser)}
            older = {browser: harness.offered for browser, harness in alive.items() if harness.offered}
            if len(older) < len(settings.browsers):
                raise
            digest = next(iter(older.values())).source.digest
            self._notices.append(f"The latest edit does not build, so build {digest} still runs. {error.sentence}")
            return older

    async def close(self) -> None:
        await asyncio.gather(*(harness.process.close() for harness in self.harnesses.values()))
        self.builder.close()
        await self.recorder.notices()
