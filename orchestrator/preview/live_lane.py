"""One browser of the live preview: which build runs in it, and what is on show."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace

from engines.base import Install, Patch
from engines.errors import (
    BrowserDied,
    EngineError,
    NavigationFailed,
    NotResponding,
    SurfaceNotOpen,
    SurfaceUnreachable,
)
from engines.events import UNATTRIBUTED, Place, Problem
from engines.page import Page
from manifest_adapters.surfaces import declared_surfaces, declares_background, permissions
from orchestrator.build.package import Build
from orchestrator.build.reload_class import changed_files, reload_class
from orchestrator.errors import Refusal
from orchestrator.preview.cycles import Reload
from orchestrator.preview.network import Network
from orchestrator.reports.text import ENGINE_TITLES
from orchestrator.verify.lane import Lane, Surroundings
from orchestrator.verify.settle import Settler
from orchestrator.verify.visits import plan_visits

PATIENCE_SECONDS = 4
_AFTER_ACTION_SECONDS = 1.0
_TOUCH_PAGES = {"scripting", "userScripts", "debugger", "webRequest", "webNavigation", "tabs", "declarativeNetRequest"}
_WILL_RESTART = " The next command starts a new one."
_LAUNCH_VARIABLES = (
    "ORCHESTRATOR_CHROMIUM",
    "ORCHESTRATOR_FIREFOX",
    "ORCHESTRATOR_FIREFOX_VERSION",
    "ORCHESTRATOR_GECKODRIVER",
)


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

    def __init__(self, lane: Lane) -> None:
        self.name = lane.name
        self.lane = lane
        self.offered: Build | None = None
        self.install = Install()
        self.running: Build | None = None
        self.host_url: str | None = None
        self.host: Shown | None = None
        self.surface: Shown | None = None
        self.forced_open: set[str] = set()
        self._launched_with: object = None
        self.reloaded_as = "full"
        self._loaded_with: tuple[str, Network] | None = None
        self._staged: Build | None = None
        self._owes_settling = False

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

    @property
    def started(self) -> bool:
        return self._launched_with is not None and self.offered is not None

    async def follow(self, build: Build, surroundings: Surroundings, settle: float) -> Reload | None:
        """Bring the browser up to `build`, by the smallest reload that is right."""
        await self._ensure_browser(surroundings)
        self.lane.proxy.site.network = surroundings.network
        # A background that has already made its requests has to run again to meet a new network.
        network = replace(surroundings.network, page=None)
        if self._loaded_with == (build.identity, network):
            self.offered, self.running = build, self.running if self.install.refusal else build
            return None
        sound = self._staged if self._loaded_with and self._loaded_with[1] == network else None
        kind = (sound and reload_class(sound, build)) or "full"
        # Until this load is through, nothing is known to patch against.
        began, self._staged, self._loaded_with = time.monotonic(), None, None
        patch = _patch(sound, build, kind) if sound and kind != "full" else None
        if patch and kind == "frame":
            await self.lane.update_pages(build, patch)
        else:
            self.install = await self.lane.install(build, patch)
        self.offered, self._loaded_with, self._owes_settling = build, (build.identity, network), True
        if not self.install.refusal:
            self.running = self._staged = build
            self.reloaded_as = kind
        if kind == "frame":
            await self._reload_surface()
        elif self.running:
            await self._start_up(settle, spares_host=bool(patch and patch.spares_host and self.host))
        return Reload(kind, time.monotonic() - began, self.install.refusal)

    async def settle_after_load(self, settle: float) -> None:
        """An edit shows at once, but a command sees it only when it has played out."""
        if self._owes_settling and self.running:
            self._owes_settling = False
            async with self._recording_hangs():
                await Settler(self.lane.engine, settle).settle()

    async def _reload_surface(self) -> None:
        if self.surface:
            async with self._recording_hangs():
                with suppress(SurfaceNotOpen):
                    await self.surface.page.reload(PATIENCE_SECONDS)

    async def _start_up(self, settle: float, spares_host: bool) -> None:
        surface, self.surface = self.surface, None
        self.forced_open.clear()
        async with self._recording_hangs():
            # A page must not meet a background that is still setting itself up.
            if await self.background() == "ready" and (surface or not spares_host):
                await Settler(self.lane.engine, settle).settle()
        await self.show_again(surface.name if surface else None, spares_host)

    async def show_again(self, surface: str | None, spares_host: bool = False) -> None:
        with suppress(NavigationFailed, SurfaceUnreachable):
            async with self._recording_hangs():
                if not spares_host:
                    await self.visit(self.host_url or plan_visits(self.build.manifest).main)
        with suppress(NavigationFailed, SurfaceUnreachable):
            async with self._recording_hangs():
                if surface and surface in declared_surfaces(self.build.manifest):
                    await self.open(surface)

    @asynccontextmanager
    async def _recording_hangs(self) -> AsyncIterator[None]:
        """The journal tells of a hang. The command that happened to cause a load need not fail for it."""
        with suppress(NotResponding):
            async with self.guarded():
                yield

    async def background(self) -> str:
        return await self.lane.engine.background() if declares_background(self.build.manifest) else "none"

    async def visit(self, url: str) -> Shown:
        await self.close_surface()
        self.lane.proxy.site.stand_ins.add(url.partition("#")[0])
        self.host = None
        self.host = Shown(await self.lane.engine.visit(url), url=url)
        await self.after_action().settle()
        return self.host

    async def open(self, surface: str) -> Shown:
        self.surface = None
        opened = await self.lane.engine.open(surface)
        self.surface = Shown(opened.page, surface)
        if opened.forced:
            self.forced_open.add(surface)
        await self.after_action().settle()
        return self.surface

    async def close_surface(self) -> None:
        self.surface = None
        await self.lane.engine.close_surface()

    async def locate_host(self) -> None:
        """The page may have gone elsewhere since we showed it."""
        if self.host and self.lane.engine.alive:
            self.host = replace(self.host, url=await self.lane.engine.host_url())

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
            raise BrowserDied(f"{str(error).removesuffix(_WILL_RESTART)}{_WILL_RESTART}") from error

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
            self._launched_with = self._loaded_with = self._staged = self.running = self.offered = self.host = None
            await self.lane.start(surroundings)
            self._launched_with = wanted


def _patch(old: Build, new: Build, kind: str) -> Patch:
    written, removed = changed_files(old, new)
    # Manifest V2 can inject with no permission of its own.
    injects = (
        "content_scripts" in new.manifest
        or new.manifest.get("manifest_version") != 3
        or permissions(new.manifest) & _TOUCH_PAGES
    )
    return Patch(frozenset(written), frozenset(removed), spares_host=kind == "worker" and not injects)
