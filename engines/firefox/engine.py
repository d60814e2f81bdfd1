"""The Firefox engine."""

import asyncio
import json
import shutil
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from engines import discover
from engines.base import (
    Activity,
    BackgroundState,
    BrowserInfo,
    Install,
    Launch,
    Opened,
    Package,
    Patch,
    Presence,
    calls_finished,
    file_of,
)
from engines.cpu import cpu_seconds_of_children, runs_firefox_scripts
from engines.errors import BrowserDied, EngineError, LaunchFailed, NotResponding
from engines.events import Journal
from engines.families import Family
from engines.firefox.bridge import Bridge
from engines.firefox.controls import FirefoxControls
from engines.firefox.launch import DOWNLOADS, LAUNCH_SECONDS, Running, launch_firefox
from engines.firefox.observe import Observer
from engines.firefox.page import FirefoxPage
from engines.oldest import require_new_enough
from engines.page import OpenPage, Page

# Installing, clearing data and starting DevTools are the browser's work and may take longer than `patience`.
_BROWSER_SECONDS = 30
_INTERRUPT_SECONDS = 2
_EVALUATORS = {"background": ("evaluateInBackground", "The background"), "guest": ("evaluateInGuest", "The host page")}


class FirefoxEngine:
    family: Family = "firefox"

    _bridge: Bridge
    _installed: Path

    def __init__(self, patience: float) -> None:
        self.patience = patience
        self.journal = Journal()
        self._observer = Observer(self.journal)
        self._running: Running | None = None
        self._accept_dialogs = False
        self._viewport: tuple[int, int] | None = None
        self._clock_offset = 0

    @property
    def alive(self) -> bool:
        return self._running is not None and self._running.marionette.alive

    @property
    def controls(self) -> FirefoxControls:
        assert self._running is not None
        return FirefoxControls(self._bridge, self._running.scratch.folder / DOWNLOADS, self.patience)

    async def start(self, launch: Launch) -> BrowserInfo:
        self._running, self._clock_offset = await launch_firefox(launch), 0
        capabilities = self._running.marionette.capabilities
        require_new_enough(self.family, capabilities["browserVersion"], discover.find("firefox", launch.env))
        self._installed = self._running.scratch.folder / "no-package"
        await self._connect(self._running)
        return BrowserInfo(capabilities["browserVersion"], capabilities["moz:buildID"])

    async def _connect(self, running: Running) -> None:
        launch = running.launch
        self._bridge = Bridge(running.marionette, running.log, self._observer.on_event)
        try:
            choices = launch.locale, launch.color_scheme, launch.starts_native_hosts
            await self._bridge.call("start", launch.proxy_port, *choices, seconds=LAUNCH_SECONDS, subject="Firefox")
            if self._viewport:
                await self._ask("useViewport", self._viewport, subject="Firefox")
        except EngineError as error:
            raise LaunchFailed(f"Firefox started but cannot be driven: {error}") from error

    async def close(self) -> None:
        if self._running:
            await self._running.close()

    async def install(self, package: Package, patch: Patch | None = None) -> Install:
        """Firefox is observed from outside, so it runs the very files that ship."""
        assert self._running is not None
        if patch:
            folder = self._installed
            patch.apply(package.read, folder)
        else:
            # A folder for each attempt: a refused one must not change the files under the build that still runs.
            folder = Path(tempfile.mkdtemp(dir=self._running.scratch.folder, prefix="package-"))
            if package.archive:
                await asyncio.to_thread(shutil.copyfile, package.archive, folder / package.archive.name)
            else:
                await asyncio.to_thread(shutil.copytree, package.folder, folder, dirs_exist_ok=True)
        path = folder / package.archive.name if package.archive else folder
        running, self._observer.package = self._observer.package, package
        spares_host = package.is_update or bool(patch and patch.spares_host)
        answer = await self._bridge.call(
            "install", str(path), spares_host, package.is_update, seconds=_BROWSER_SECONDS, subject="Installing"
        )
        refusal = answer.get("refusal")
        kept, unused = (self._installed, folder) if refusal else (folder, self._installed)
        if unused != kept:
            shutil.rmtree(unused, ignore_errors=True)
        self._installed, self._observer.package = kept, running if refusal else package
        return Install(
            refusal,
            tuple(answer.get("warnings", ())),
            extension_id=answer.get("id"),
            withheld_hosts=tuple(answer.get("withheldHosts", ())),
        )

    async def update_pages(self, package: Package, patch: Patch) -> None:
        await self.activity()
        patch.apply(package.read, self._installed)
        await self._ask("forgetCachedFiles", subject="Firefox")
        self.journal.forget_problems(package.surfaces)

    async def reset(self) -> None:
        self._clock_offset = 0
        await self._bridge.call("reset", seconds=_BROWSER_SECONDS, subject="Firefox")
        self.journal.clear()

    async def background(self) -> BackgroundState:
        state: BackgroundState = await self._ask("background", subject="The background")
        return state

    async def activity(self) -> list[Activity]:
        answers = await self._ask("activity", subject="The extension")
        realms = [Activity.from_json(realm["context"], realm["state"]) for realm in answers]
        self.journal.used_randomness |= any(realm.used_randomness for realm in realms)
        self.journal.add_files_asked(file for realm in realms for file in realm.files_asked)
        for failed in (one for realm in realms for one in realm.failed_requests):
            self._observer.on_failed_request(failed)
        return realms

    async def move_clock(self, milliseconds: int, due_at: float | None = None) -> None:
        self._clock_offset += milliseconds
        await self._ask("moveClock", milliseconds, self._clock_offset, due_at, subject="The extension")

    async def collect_coverage(self) -> None:
        for found in await self._ask("coverage", subject="The extension"):
            self._observer.on_coverage(found)

    async def answers_within(self, seconds: float) -> bool:
        with suppress(NotResponding):
            await self._bridge.call("activity", seconds=seconds, subject="The extension")
            return True
        return False

    def script_cpu_seconds(self) -> dict[int, float]:
        assert self._running is not None
        return cpu_seconds_of_children(self._running.process.pid, runs_firefox_scripts)

    async def script_seconds(self, during: Callable[[], Awaitable[object]]) -> float | None:
        """Firefox has no counter for one extension, and our count of the functions that run slows them down."""
        return None

    async def presence(self) -> Presence:
        return Presence(**await self._ask("presence", subject="Firefox"))

    async def storage(self) -> dict[str, dict[str, Any]]:
        return dict(await self._ask("storage", subject="Storage"))

    async def hold_reads(self, is_held: bool) -> None:
        await self._ask("holdReads", is_held, subject="Storage")

    async def store_in_sync(self, items: dict[str, Any]) -> None:
        await self._ask("storeInSync", items, subject="Storage")

    async def web_storage(self) -> dict[str, dict[str, Any]]:
        return dict(json.loads(await self._ask("webStorage", subject="Storage")))

    async def registered_scripts(self) -> list[dict[str, Any]]:
        return list(await self._ask("registeredScripts", subject="Firefox"))

    async def surfaces(self) -> list[str]:
        assert self._observer.package is not None
        surfaces = self._observer.package.surfaces
        manifest = self._observer.package.manifest
        settable = {"popup": {"action", "browser_action", "page_action"}, "side-panel": {"sidebar_action"}}
        if any(name not in surfaces and keys & manifest.keys() for name, keys in settable.items()):
            for name, url in (await self._ask("surfacesSet", subject="Firefox")).items():
                if url:
                    surfaces.setdefault(name, file_of(url))
        return list(surfaces)

    async def host_url(self) -> str:
        return str(await self._ask("hostUrl", subject="Firefox"))

    async def use_viewport(self, size: tuple[int, int] | None) -> None:
        if size != self._viewport:
            self._viewport = size
            await self._ask("useViewport", size, subject="Firefox")

    async def visit(self, url: str) -> Page:
        return self._page(await self._ask("visit", url, subject="The host page"), "host page")

    async def open(self, surface: str) -> Opened:
        assert self._observer.package is not None
        await self.close_surface()
        self._observer.opened = surface
        seconds = _BROWSER_SECONDS if surface == "devtools" else self.patience
        # Any other page opens in a tab, as the options do.
        kind = surface if surface in self._observer.package.surfaces else "options"
        page = self._observer.package.surfaces.get(surface, surface)
        shown = await self._bridge.call("open", kind, page, seconds=seconds, subject=f"The {surface}")
        if surface == "devtools":
            await calls_finished(self)
            shown["handle"] = (
                await self._bridge.call("showPanels", seconds=seconds, subject="The devtools") or shown["handle"]
            )
        return Opened(self._page(shown["handle"], surface), surface, shown["forced"])

    async def press_button(self) -> Opened | None:
        await self.close_surface()
        self._observer.opened = "popup"
        handle = await self._ask("pressButton", subject="The toolbar button")
        if not handle:
            self._observer.opened = "side-panel"
            await calls_finished(self)
            handle = await self._ask("shownSidebar", subject="The side-panel")
        return Opened(self._page(handle, self._observer.opened), self._observer.opened) if handle else None

    async def evaluate(
        self, realm: Literal["background", "guest"], expression: str, seconds: float | None = None
    ) -> str:
        action, subject = _EVALUATORS[realm]
        return str(await self._bridge.call(action, expression, seconds=seconds or self.patience, subject=subject))

    async def suspend(self) -> None:
        await self._ask("suspend", subject="The background")

    async def restart(self) -> str | None:
        assert self._running is not None
        await self.activity()
        await self.collect_coverage()
        kept = await self._ask("keepOverQuit", subject="Firefox")
        with suppress(BrowserDied):  # It may be gone before it has answered.
            await self._ask("quit", subject="Firefox")
        self._running = await self._running.start_again()
        await self._connect(self._running)
        await self._ask("acceptDialogs", self._accept_dialogs, subject="Firefox")
        await self.move_clock(0)
        await self._bridge.call("startKept", kept, seconds=_BROWSER_SECONDS, subject="Firefox")
        return None

    async def pages(self) -> list[OpenPage]:
        return [OpenPage(row["url"], row["title"]) for row in await self._ask("pages", subject="Firefox")]

    async def answer_dialogs(self, accept: bool) -> None:
        self._accept_dialogs = accept
        await self._ask("acceptDialogs", accept, subject="Firefox")

    async def interrupt(self) -> None:
        await self._bridge.call("interrupt", seconds=_INTERRUPT_SECONDS, subject="Firefox")

    async def close_surface(self) -> None:
        await self._ask("closeSurface", subject="Closing the surface")

    def _page(self, handle: int, label: str) -> FirefoxPage:
        return FirefoxPage(self._bridge, handle, label, self.patience)

    async def _ask(self, action: str, *args: object, subject: str) -> Any:
        return await self._bridge.call(action, *args, seconds=self.patience, subject=subject)
