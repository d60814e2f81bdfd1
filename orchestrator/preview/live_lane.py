"""One browser of the live preview: which build runs in it, and what is on show."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace

from engines.base import EngineName, Install, Page
from engines.errors import (
    BrowserDied,
    EngineError,
    NavigationFailed,
    NotResponding,
    SurfaceNotOpen,
    SurfaceUnreachable,
)
from engines.events import UNATTRIBUTED, Place, Problem
from manifest_adapters.surfaces import declared_surfaces, declares_background
from orchestrator.build.package import Build
from orchestrator.errors import Refusal
from orchestrator.reports.text import ENGINE_TITLES
from orchestrator.verify.lane import Lane, Surroundings
from orchestrator.verify.settle import Settler
from orchestrator.verify.visits import plan_visits

PATIENCE_SECONDS = 4
_AFTER_ACTION_SECONDS = 1.0
_LAUNCH_VARIABLES = ("ORCHESTRATOR_CHROMIUM", "ORCHESTRATOR_FIREFOX", "ORCHESTRATOR_GECKODRIVER")


@dataclass(frozen=True)
class Shown:
    """`name` is a surface's, or None for the host page."""

    page: Page
    name: str | None = None
    url: str | None = None

    @property
    def label(self) -> str:
        return self.name or f"host page ({self.url})"


class LiveLane:
    """`offered` is the latest build and `install` the browser's answer to it. `running` is older after a refusal."""

    def __init__(self, name: EngineName) -> None:
        self.name = name
        self.lane = Lane(name, PATIENCE_SECONDS)
        self.offered: Build | None = None
        self.install = Install()
        self.running: Build | None = None
        self.host_url: str | None = None
        self.host: Shown | None = None
        self.surface: Shown | None = None
        self.forced_open: set[str] = set()
        self._launched_with: object = None
        self._loaded_with: object = None

    @property
    def build(self) -> Build:
        return self.require_running()

    def require_running(self) -> Build:
        if self.running is None:
            raise Refusal("install-refused", self.refused)
        return self.running

    @property
    def refused(self) -> str:
        return f"{ENGINE_TITLES[self.name]} refused the build: {self.install.refusal}"

    async def follow(self, build: Build, surroundings: Surroundings, settle: float) -> None:
        """Bring the browser up to `build`."""
        await self._ensure_browser(surroundings)
        self.lane.proxy.site.network = surroundings.network
        # A background that has already made its requests has to run again to meet a new network.
        wanted = (build.identity, replace(surroundings.network, page=None))
        if wanted == self._loaded_with:
            self.offered, self.running = build, self.running if self.install.refusal else build
            return
        reopen = self.surface.name if self.surface else None
        self.install = await self.lane.install(build)
        self.offered, self._loaded_with = build, wanted
        if not self.install.refusal:
            self.running = build
            self.forced_open.clear()
            self.host = self.surface = None
        if self.running:
            await self._start_up(reopen, Settler(self.lane.engine, settle))

    async def _start_up(self, surface: str | None, settler: Settler) -> None:
        # The journal tells of a hang. The command that happened to cause this load need not fail for it.
        with suppress(NotResponding):
            async with self.guarded():
                await self.background()
                await settler.settle()
        await self.show_again(surface, settler)

    async def show_again(self, surface: str | None, settler: Settler) -> None:
        with suppress(NotResponding, NavigationFailed, SurfaceUnreachable):
            async with self.guarded():
                await self.visit(self.host_url or plan_visits(self.build.manifest).main, settler)
                if surface and surface in declared_surfaces(self.build.manifest):
                    await self.open(surface, settler)

    async def background(self) -> str:
        return await self.lane.engine.background() if declares_background(self.build.manifest) else "none"

    async def visit(self, url: str, settler: Settler) -> Shown:
        await self.close_surface()
        self.lane.proxy.site.stand_ins.add(url.partition("#")[0])
        self.host = None
        self.host = Shown(await self.lane.engine.visit(url), url=url)
        await settler.settle()
        return self.host

    async def open(self, surface: str, settler: Settler) -> Shown:
        self.surface = None
        opened = await self.lane.engine.open(surface)
        self.surface = Shown(opened.page, surface)
        if opened.forced:
            self.forced_open.add(surface)
        await settler.settle()
        return self.surface

    async def close_surface(self) -> None:
        self.surface = None
        await self.lane.engine.close_surface()

    def shown(self, host: bool) -> Shown:
        self.require_running()
        if self.surface and not host:
            return self.surface
        if self.host is None:
            raise SurfaceNotOpen("The host page did not load. Choose another with `preview-navigate`.")
        return self.host

    def after_action(self) -> Settler:
        return Settler(self.lane.engine, _AFTER_ACTION_SECONDS, brisk=True)

    @asynccontextmanager
    async def guarded(self, *, blame_extension: bool = True) -> AsyncIterator[None]:
        """Whatever goes wrong inside, leave the browser fit for the next command."""
        try:
            yield
        except NotResponding as error:
            await self.recover(f"{error} Its script was stopped." if blame_extension else None)
            raise
        except BrowserDied as error:
            await self._forget_browser()
            raise BrowserDied(f"{error} The next command starts a new one.") from error

    async def recover(self, record: str | None) -> None:
        engine = self.lane.engine
        if record:
            engine.journal.add_problem(Problem(time.time(), Place(UNATTRIBUTED), "hang", record))
        try:
            await engine.interrupt()
        except EngineError:
            await self._forget_browser()

    async def _forget_browser(self) -> None:
        await self.lane.engine.close()
        self._launched_with = None

    async def _ensure_browser(self, surroundings: Surroundings) -> None:
        wanted = (surroundings.headed, *map(surroundings.env.get, _LAUNCH_VARIABLES))
        if self._launched_with and not self.lane.engine.alive:
            raise BrowserDied(f"{ENGINE_TITLES[self.name]} has exited.")
        if self._launched_with != wanted:
            self._launched_with = self._loaded_with = self.running = self.offered = self.host = None
            await self.lane.start(surroundings)
            self._launched_with = wanted
