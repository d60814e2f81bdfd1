"""The workspace's live preview: its browsers, kept in step with its files."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from engines.base import EngineName
from engines.errors import EngineError
from orchestrator.build.builder import Builder
from orchestrator.build.package import Build
from orchestrator.commands.dispatch import as_refusal
from orchestrator.errors import BuildError, Refusal
from orchestrator.preview.cycles import Cycle, Cycles
from orchestrator.preview.debounce import Debounce
from orchestrator.preview.live_lane import PATIENCE_SECONDS, LiveLane
from orchestrator.preview.network import Network
from orchestrator.preview.recorder import Recorder
from orchestrator.preview.secrets import Secrets
from orchestrator.preview.standing_refusal import record_answer
from orchestrator.preview.uids import Uids
from orchestrator.reports.builds import still_runs
from orchestrator.reports.text import ENGINE_TITLES
from orchestrator.verify.lane import Lane, Surroundings
from orchestrator.workspace.settings import Settings

T = TypeVar("T")
Outcomes = dict[EngineName, T | Refusal]


class Preview:
    """`network` and `headed` hold from the command that sets them until another does, or the preview ends.

    `settings` and `env` are the last command's, by which the watcher goes on.
    """

    def __init__(self, workspace: Path) -> None:
        self.workspace = workspace
        self.builder = Builder(workspace, os.environ)
        self.network = Network()
        self.headed = False
        self.stopping = False
        self.commands_run = 0
        self.lanes: dict[EngineName, LiveLane] = {}
        self.uids = Uids()
        self.cycles = Cycles()
        self.recorder = Recorder(workspace)
        self.debounce = Debounce(time.monotonic)
        self.settings = Settings()
        self.env: Mapping[str, str] = {}
        self._identities: dict[tuple[EngineName, bool | None], str] = {}
        self.secrets = Secrets()
        self.build_error: BuildError | None = None
        self._lock = asyncio.Lock()
        self._notices: list[str] = []
        self._last_used = time.monotonic()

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

    def choose(self, network: Network, headed: bool, *, afresh: bool = False) -> None:
        """Take what a command's flags say. `--page` alone leaves the rest of the network as it is."""
        if afresh or replace(network, page=None) != Network():
            self.network = replace(network, page=self.network.page)
        if network.page:
            self.network = replace(self.network, page=network.page)
        self.headed = self.headed or headed

    async def builds(self, settings: Settings) -> dict[EngineName, Build]:
        self.builder.disabled_rules = settings.disable_rules
        return await asyncio.to_thread(
            lambda: {name: self.builder.build(name, settings.adapt) for name in settings.engines}
        )

    async def compile(self, settings: Settings) -> dict[EngineName, Build]:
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
        identities = {(name, settings.adapt): build.identity for name, build in builds.items()}
        if self.build_error or any(self._identities.get(key, now) != now for key, now in identities.items()):
            self.cycles.add(Cycle(waited, time.monotonic() - began, next(iter(builds.values())).source.digest))
            self._identities.clear()
        # A write that the watcher saw may be to a file that no build holds.
        if waited or not self._identities:
            self.recorder.record()
        self._identities |= identities
        self.build_error = None
        return builds

    async def each(
        self,
        settings: Settings,
        env: Mapping[str, str],
        act: Callable[[LiveLane], Awaitable[T]],
        *,
        own_code: bool = False,
    ) -> Outcomes[T]:
        """Apply any pending edit, then act in each chosen engine at once. `own_code`: the action runs the user's."""

        async def settled_act(live: LiveLane) -> T:
            await live.settle_after_load(settings.settle)
            if live.install.refusal and live.running:
                self._notices.append(f"{ENGINE_TITLES[live.name]} refused the latest build. {still_runs(live.running)}")
            async with live.guarded(blame_extension=not own_code):
                await live.locate_host()
                return await act(live)

        return await self._follow(await self._latest_good_builds(settings), settings, env, settled_act)

    async def reload_running(
        self, settings: Settings, env: Mapping[str, str]
    ) -> tuple[dict[EngineName, Build], Outcomes[None]]:
        """Compile, and reload the browsers that are running. Starts none."""

        async def applied(live: LiveLane) -> None:
            if live.install.refusal:
                raise Refusal("install-refused", live.refused)

        builds = await self.compile(settings)
        running = {
            name: build for name, build in builds.items() if name in self.lanes and self.lanes[name].lane.engine.alive
        }
        return builds, await self._follow(running, settings, env, applied)

    async def _follow(
        self,
        builds: Mapping[EngineName, Build],
        settings: Settings,
        env: Mapping[str, str],
        act: Callable[[LiveLane], Awaitable[T]],
    ) -> Outcomes[T]:
        self.settings, self.env = replace(settings, engine="both"), env
        surroundings = Surroundings({**os.environ, **env}, self.network, self.headed)
        digest = next((build.source.digest for build in builds.values()), "")

        async def in_engine(name: EngineName) -> T | Refusal:
            live = self.lanes[name] = self.lanes.get(name) or LiveLane(Lane(name, PATIENCE_SECONDS))
            try:
                was_started = live.started
                async with live.guarded():
                    reload = await live.follow(builds[name], surroundings, settings.settle)
                if name == "firefox":
                    record_answer(self.workspace, builds[name].source.digest, live.install.refusal)
                if reload and was_started:
                    self.cycles.add_reload(digest, name, reload)
                return await act(live)
            except EngineError as error:
                return as_refusal(error)
            except Refusal as refusal:
                return refusal

        return dict(zip(builds, await asyncio.gather(*map(in_engine, builds)), strict=True))

    async def _latest_good_builds(self, settings: Settings) -> dict[EngineName, Build]:
        try:
            return await self.compile(settings)
        except BuildError as error:
            older = {
                name: build for name in settings.engines if (live := self.lanes.get(name)) and (build := live.offered)
            }
            if len(older) < len(settings.engines) or not all(self.lanes[name].lane.engine.alive for name in older):
                raise
            digest = next(iter(older.values())).source.digest
            self._notices.append(f"The latest edit does not build, so build {digest} still runs. {error.sentence}")
            return older

    async def close(self) -> None:
        await asyncio.gather(*(live.lane.close() for live in self.lanes.values()))
        self.builder.close()
        await self.recorder.notices()
