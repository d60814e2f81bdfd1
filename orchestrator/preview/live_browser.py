"""One browser of the live preview, brought up to each build by the smallest reload that is right."""

import time
from contextlib import suppress
from dataclasses import replace

from engines.base import Patch
from engines.errors import BrowserDied, NavigationFailed, SurfaceNotOpen, SurfaceUnreachable
from manifest_adapters.surfaces import declared_surfaces, permissions
from orchestrator.build.package import Build
from orchestrator.build.reload_class import changed_files, lacks_only_given_files, reload_class
from orchestrator.harness.harness import Harness
from orchestrator.harness.network.rules import Network
from orchestrator.harness.process import Surroundings
from orchestrator.harness.self_check import start_checked
from orchestrator.preview.cycles import Reload

PATIENCE_SECONDS = 4
_TOUCH_PAGES = {"scripting", "userScripts", "debugger", "webRequest", "webNavigation", "tabs", "declarativeNetRequest"}
_LAUNCH_VARIABLES = (
    "ORCHESTRATOR_CHROMIUM",
    "ORCHESTRATOR_FIREFOX",
    "ORCHESTRATOR_FIREFOX_VERSION",
    "ORCHESTRATOR_GECKODRIVER",
    "ORCHESTRATOR_LOG",
)


class LiveBrowser:
    def __init__(self, harness: Harness) -> None:
        self.harness = harness
        self._loaded_with: tuple[str, Network] | None = None
        self._patchable: Build | None = None
        self._needs_settling = False

    @property
    def started(self) -> bool:
        return self.harness.process.started_in is not None and self.harness.offered is not None

    async def follow(self, build: Build, surroundings: Surroundings, settle: float) -> Reload | None:
        """None when the browser has this build already."""
        harness = self.harness
        await self._ensure_browser(surroundings)
        harness.site.network = surroundings.network
        # A background that has already made its requests has to run again to meet a new network.
        network = replace(surroundings.network, page=None, pages=())
        if self._patchable and self._loaded_with and lacks_only_given_files(self._patchable, build):
            self._loaded_with = build.identity, self._loaded_with[1]
        if self._loaded_with == (build.identity, network):
            if not harness.was_updated:
                harness.offered, harness.running = build, harness.running if harness.install.refusal else build
            return None
        if harness.was_updated:
            harness.was_updated, self._patchable = False, None
        old = self._patchable if self._loaded_with and self._loaded_with[1] == network else None
        kind = (old and reload_class(old, build)) or "full"
        if kind == "frame" and await self._has_errors_outside_surfaces():
            # The edit may have mended their cause, and only a new start shows whether they come again.
            kind = "full"
        patch = _patch(old, build, kind) if old and kind != "full" else None
        surface = harness.surface.name if harness.surface else None
        # If this load is cut short, we cannot tell which files the browser has.
        began, self._patchable, self._loaded_with = time.monotonic(), None, None
        if patch and kind == "frame":
            await harness.update_pages(build, patch)
        else:
            await harness.load(build, patch)
        self._loaded_with, self._needs_settling = (build.identity, network), True
        if not harness.install.refusal:
            self._patchable, harness.reloaded_as = build, kind
        if kind == "frame":
            await self._reload_surface()
        elif harness.running:
            await self._start_up(settle, surface, keep_host=bool(patch and patch.spares_host and harness.host))
        return Reload(kind, time.monotonic() - began, harness.install.refusal)

    async def settle_after_load(self, settle: float) -> None:
        """An edit shows at once, but a command waits until the extension has gone quiet."""
        if self._needs_settling and self.harness.running:
            self._needs_settling = False
            async with self.harness.tolerating_hangs():
                await self.harness.settler(settle).settle()

    async def show_again(self, surface: str | None, *, keep_host: bool) -> None:
        harness = self.harness
        with suppress(NavigationFailed, SurfaceUnreachable):
            async with harness.tolerating_hangs():
                if not keep_host:
                    await harness.close_surface()
                    await harness.visit(harness.main_url)
        with suppress(NavigationFailed, SurfaceUnreachable):
            async with harness.tolerating_hangs():
                if surface and surface in declared_surfaces(harness.build.manifest):
                    await harness.open(surface)

    async def _has_errors_outside_surfaces(self) -> bool:
        async with self.harness.tolerating_hangs():
            await self.harness.engine.activity()  # Brings the journal up to date.
        journal, surfaces = self.harness.engine.journal, declared_surfaces(self.harness.build.manifest)
        return any(one.kind != "notice" and one.place.source not in surfaces for one in journal.problems)

    async def _reload_surface(self) -> None:
        if self.harness.surface:
            async with self.harness.tolerating_hangs():
                with suppress(SurfaceNotOpen):
                    await self.harness.surface.page.reload(PATIENCE_SECONDS)

    async def _start_up(self, settle: float, surface: str | None, keep_host: bool) -> None:
        async with self.harness.tolerating_hangs():
            # A page must not meet a background that is still setting itself up.
            if await self.harness.background() == "ready" and (surface or not keep_host):
                await self.harness.settler(settle).settle()
        await self.show_again(surface, keep_host=keep_host)

    async def _ensure_browser(self, surroundings: Surroundings) -> None:
        harness, before = self.harness, self.harness.process.started_in
        if before and not harness.engine.alive:
            raise BrowserDied(f"{harness.browser.title} has exited.")
        if before is None or _launch_choices(before) != _launch_choices(surroundings):
            self._loaded_with = self._patchable = harness.running = harness.offered = harness.host = None
            await start_checked(harness.process, surroundings)


def _launch_choices(surroundings: Surroundings) -> tuple[object, ...]:
    return (*surroundings.launch_choices, *map(surroundings.env.get, _LAUNCH_VARIABLES))


def _patch(old: Build, new: Build, kind: str) -> Patch:
    written, removed = changed_files(old, new)
    # Manifest V2 can inject with no permission of its own.
    injects = (
        "content_scripts" in new.manifest
        or new.manifest.get("manifest_version") != 3
        or permissions(new.manifest) & _TOUCH_PAGES
    )
    return Patch(frozenset(written), frozenset(removed), spares_host=kind == "worker" and not injects)
