"""The Chromium engine."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Literal

from playwright.async_api import Playwright

from engines import posix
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
    Wait,
    calls_finished,
    file_of,
    script,
)
from engines.chromium import restart
from engines.chromium.activity import Activities
from engines.chromium.cdp import Connection, Json, ProtocolError, Target
from engines.chromium.connect import Connected, connect
from engines.chromium.controls import ChromiumControls
from engines.chromium.coverage import collect_coverage
from engines.chromium.dialogs import answer_dialog, answer_prompts
from engines.chromium.hangs import all_answer_within, stop_scripts_that_outlast
from engines.chromium.helpers import HelperPage
from engines.chromium.installer import Installer
from engines.chromium.instrument import PRELUDE_FILE
from engines.chromium.launch import (
    DOWNLOADS,
    PROFILE,
    Launched,
    Launcher,
    launch_first_working,
    launch_on_profile,
    running_drivers,
    start_driver,
)
from engines.chromium.loading import asks_for_permissions, key_of
from engines.chromium.observe import Observer
from engines.chromium.page import ChromiumPage
from engines.chromium.reloads import Reloads, is_request_to_leave
from engines.chromium.script_time import script_seconds
from engines.chromium.surfaces import Opener, Shown
from engines.chromium.tabs import Tabs
from engines.chromium.worker import Worker
from engines.cpu import cpu_seconds_of_children
from engines.deadline import deadline
from engines.errors import NavigationFailed, SurfaceNotOpen, SurfaceUnreachable
from engines.events import BACKGROUND, STORAGE_AREAS, Dialog, Journal
from engines.families import Family
from engines.log import Log
from engines.page import OpenPage, Page
from engines.scratch import Scratch

# Indexing large rule lists, or starting DevTools, is the browser's work and may take longer than `patience`.
_BROWSER_SECONDS = 30
_INTERRUPT_SECONDS = 2


class ChromiumEngine:
    family: Family = "chromium"

    _launch: Launch
    _scratch: Scratch
    _tabs: Tabs
    _installer: Installer
    _activities: Activities
    _reloads: Reloads
    _group: int | None
    _driver_pid: int | None

    def __init__(self, patience: float) -> None:
        self.patience = patience
        self.journal = Journal()
        self._playwright: Playwright | None = None
        self._log = Log({}, self.family)
        self._connected: Connected | None = None
        self._accept_dialogs = False
        self._viewport: tuple[int, int] | None = None

    @property
    def alive(self) -> bool:
        return self._connected is not None and not self._connection.death

    @property
    def _browser(self) -> Connected:
        assert self._connected is not None
        return self._connected

    @property
    def _connection(self) -> Connection:
        return self._browser.connection

    @property
    def _manager(self) -> HelperPage:
        return self._browser.manager

    async def start(self, launch: Launch, keyed_id: str | None = None) -> BrowserInfo:
        self._launch = launch
        self._scratch = Scratch()
        self._log, output = Log(launch.env, self.family), self._scratch.folder / "chromium.log"
        self._log.follow(output)
        others = running_drivers()
        self._playwright = await start_driver(output if self._log.is_on else None)
        # Two that start at once cannot be told apart, and the other one must not be ended.
        new = running_drivers() - others
        self._driver_pid = new.pop() if len(new) == 1 else None
        await self._run(lambda launcher: launch_first_working(launcher, keyed_id))
        self._browser.send_events_to(self._on_event)
        return self._browser.info

    async def _run(self, launch: Callable[[Launcher], Awaitable[Launched]]) -> None:
        assert self._playwright is not None
        with self._scratch.launching_through(self._driver_pid) as groups:
            launched = await launch(Launcher(self._playwright, self._launch, self._scratch.folder, groups))
            self._connected = browser = await connect(launched, self._launch, self._log)
            self._group = posix.separate_group_of(browser.pid)
            if self._group:
                self._scratch.adopt(self._group)
        await browser.connection.use_viewport(self._viewport)
        self._tabs = Tabs(browser.connection, browser.host, browser.manager.target)
        self._installer = Installer(
            browser.connection, browser.manager, self._tabs, self.journal, self._scratch.folder, self._launch
        )
        self._activities = Activities(browser.connection, self._installer.clock)
        self._reloads = Reloads(browser.connection, browser.manager, self._installer, self._activities)

    async def close(self) -> None:
        self._log.copy_output()
        # Begun first: after a failed launch the driver is killed, which Playwright must not take for a crash.
        playwright, self._playwright = self._playwright, None
        stopping = asyncio.create_task(playwright.stop()) if playwright else None
        if hasattr(self, "_scratch"):
            await asyncio.to_thread(self._scratch.close)
        if self._connected:
            await self._connection.close()
        if stopping:
            await stopping

    async def install(self, package: Package, patch: Patch | None = None) -> Install:
        async with self._reloads.asking(_BROWSER_SECONDS, "Installing"):
            try:
                if not patch:
                    await self._installer.check_as_shipped(package)
                in_place = await self._installer.holds(package)
                await self.close_surface()
                if key_of(package) and not in_place:
                    await self._start_again_for(self._installer.id_for(package))
                await self._installer.load(package, patch, in_place=in_place)
            except ProtocolError as refusal:
                return Install(refusal=str(refusal))
            return await self._installer.answer()

    async def _start_again_for(self, keyed_id: str) -> None:
        """File access can be withheld from an id only in the profile that Chromium starts with."""
        await self.close()
        await self.start(self._launch, keyed_id)

    async def update_pages(self, package: Package, patch: Patch) -> None:
        await self.activity()
        async with self._reloads.asking(_BROWSER_SECONDS, "Chromium"):
            await self._installer.update_pages(package, patch)

    async def reset(self) -> None:
        async with self._reloads.asking(_BROWSER_SECONDS, "Chromium"):
            await self.close_surface()
            await self._installer.reset()

    @property
    def _running(self) -> Observer:
        return self._installer.installed.observer

    @property
    def _background(self) -> Worker:
        return self._installer.installed.worker

    @property
    def _host(self) -> Target:
        return self._tabs.host

    @property
    def controls(self) -> ChromiumControls:
        folder = self._scratch.folder / DOWNLOADS
        return ChromiumControls(
            self._connection,
            self._manager,
            self._tabs,
            self._installer,
            self._reloads,
            folder,
            self.patience,
            self._page,
        )

    async def background(self) -> BackgroundState:
        async with self._reloads.asking(self.patience, "The background"):
            return await self._background.state()

    async def activity(self) -> list[Activity]:
        self._connection.check()
        async with self._reloads.held_back():
            async with deadline(_BROWSER_SECONDS, "Chromium"):
                listed = await self._manager.call("runtimeErrors", self._running.extension_id)
            realms = await self._activities.ask(self._running, self.patience)
        # Each live session has now delivered all that the list held when we read it.
        self._running.add_missed_errors(listed)
        self.journal.used_randomness |= any(realm.used_randomness for realm in realms)
        waits = (Wait("the background's start"),) * self._background.is_changing
        return [*realms, Activity("browser", self._background.versions_seen, waits)]

    async def move_clock(self, milliseconds: int, due_at: float | None = None) -> None:
        async with self._reloads.asking(self.patience, "The extension"):
            await self._installer.add_to_clock(milliseconds)
            await self._activities.move_clock(self._running, milliseconds, due_at)

    async def collect_coverage(self) -> None:
        async with self._reloads.asking(self.patience, "The extension"):
            pages = (target for target in self._connection.targets.values() if not target.is_worker)
            if any(map(self._running.shows_extension, pages)):
                with suppress(SurfaceNotOpen, ProtocolError):
                    await self._installer.installed.own_page.opened()
            await collect_coverage(self._connection, self._running)

    async def answers_within(self, seconds: float) -> bool:
        return await all_answer_within(self._activities.targets_of(self._running), seconds)

    def script_cpu_seconds(self) -> dict[int, float]:
        return cpu_seconds_of_children(self._browser.pid, lambda command: "--type=renderer" in command)

    async def script_seconds(self, during: Callable[[], Awaitable[object]]) -> float | None:
        async with deadline(_BROWSER_SECONDS, "The host page"):
            with suppress(SurfaceNotOpen, ProtocolError):
                return await script_seconds(self._host, self._running, during)
        return None

    async def presence(self) -> Presence:
        async with self._reloads.asking(_BROWSER_SECONDS, "Chromium"):
            return await self._installer.presence()

    async def storage(self) -> dict[str, dict[str, Any]]:
        if "storage" not in self._running.package.manifest.get("permissions", []):
            return {area: {} for area in STORAGE_AREAS}
        async with self._reloads.asking(self.patience, "The extension"):
            if stored := await self._background.storage():
                return stored
            return dict(await self._ask_as_extension("storage", STORAGE_AREAS))

    async def hold_reads(self, is_held: bool) -> None:
        has_worker = "service_worker" in (self._running.package.manifest.get("background") or {})
        if has_worker and await self.background() in ("ready", "stopped"):
            call = f"holdReads({json.dumps(is_held)})"
            await self.evaluate("background", f"(() => {{{script('engines.chromium', 'held-reads.js')}{call}}})()")

    async def store_in_sync(self, items: dict[str, Any]) -> None:
        await self._ask_as_extension("storeInSync", items)

    async def web_storage(self) -> dict[str, dict[str, Any]]:
        async with self._reloads.asking(self.patience, "The extension"):
            return await self._installer.installed.own_page.web_storage()

    async def _ask_as_extension(self, helper: str, *args: object) -> Any:
        async with self._reloads.asking(self.patience, "The extension"):
            return await self._installer.installed.own_page.call(helper, *args)

    async def registered_scripts(self) -> list[dict[str, Any]]:
        if "scripting" not in self._running.package.manifest.get("permissions", []):
            return []
        scripts = await self._ask_as_extension("registeredScripts")
        return [
            {**script, "js": [file for file in script.get("js", []) if not file.endswith(PRELUDE_FILE)]}
            for script in scripts
        ]

    async def surfaces(self) -> list[str]:
        package = self._running.package
        settable = {
            "popup": "action" in package.manifest,
            "side-panel": "sidePanel" in package.manifest.get("permissions", []),
        }
        if any(can and name not in package.surfaces for name, can in settable.items()):
            for name, url in (await self._ask_as_extension("surfacesSet")).items():
                if url:
                    package.surfaces.setdefault(name, file_of(url))
        return list(package.surfaces)

    async def host_url(self) -> str:
        return self._host.url

    async def use_viewport(self, size: tuple[int, int] | None) -> None:
        self._viewport = size
        async with deadline(_BROWSER_SECONDS, "Chromium"):
            await self._connection.use_viewport(size)

    async def visit(self, url: str) -> Page:
        async with self._reloads.asking(self.patience, "The host page"):
            await self._tabs.show_host()
            page = self._page(self._host, "host page")
            with suppress(SurfaceNotOpen):  # The extension may close the tab.
                outcome = await self._host.send("Page.navigate", url=url, transitionType="link")
                if failure := outcome.get("errorText"):
                    raise NavigationFailed(f"{url} did not load: {failure}")
                await page.wait_loaded()
        return page

    async def open(self, surface: str) -> Opened:
        await self.close_surface()
        self._running.opened = surface
        seconds = _BROWSER_SECONDS if surface == "devtools" else self.patience
        async with self._reloads.asking(seconds, f"The {surface}"):
            # Bringing the host tab forward would close a popup that the extension has opened.
            shown = await (await self._opener()).opened_by_extension(surface) if surface == "popup" else None
            if not shown:
                await self._tabs.show_host()
                shown = await (await self._opener()).open(surface, lambda: calls_finished(self))
            return Opened(await self._loaded_surface(shown, seconds), surface, shown.forced)

    async def _opener(self) -> Opener:
        helper = await self._installer.installed.own_page.opened()
        return Opener(self._connection, self._running, helper, self._host, self.patience)

    def _page(self, target: Target, label: str, outer: Target | None = None) -> ChromiumPage:
        return ChromiumPage(self._connection, target, label, self.patience, outer)

    async def _loaded_surface(self, shown: Shown, seconds: float) -> ChromiumPage:
        self._tabs.shown = shown
        label = self._running.opened or "surface"
        with suppress(SurfaceNotOpen):  # It may close itself at once.
            page = ChromiumPage(self._connection, shown.target, label, seconds)
            await page.wait_loaded()
            if shown.is_panel:
                await page.wait_drawn()
        return self._page(shown.target, label, shown.outer)

    async def press_button(self) -> Opened | None:
        await self.close_surface()
        async with self._reloads.asking(self.patience, "The toolbar button"):
            await self._tabs.show_host()
            shown = await (await self._opener()).button(self._after_click)
            if not shown:
                return None
            return Opened(await self._loaded_surface(shown, self.patience), self._running.opened or "popup")

    async def _after_click(self) -> None:
        """A click listener may set the side panel's page as it opens it."""
        await calls_finished(self)
        await self.surfaces()

    async def evaluate(
        self, realm: Literal["background", "guest"], expression: str, seconds: float | None = None
    ) -> str:
        if realm == BACKGROUND:
            async with self._reloads.asking(seconds or self.patience, "The background"):
                return str(await (await self._background.awake()).evaluate(expression))
        for context, about in self._host.contexts.items():
            if self._running.owns(about["origin"]) and about.get("auxData", {}).get("frameId") == self._host.id:
                async with self._reloads.asking(seconds or self.patience, "The host page"):
                    return str(await self._host.evaluate(expression, context))
        raise SurfaceUnreachable("No content script has run on the host page.")

    async def suspend(self) -> None:
        async with self._reloads.asking(self.patience, "The background"):
            await self._background.stop()

    async def restart(self) -> str | None:
        await self.activity()
        await self.collect_coverage()
        if not restart.CAN_EDIT_PROFILE:
            async with self._reloads.asking(self.patience, "The extension"):
                return await restart.simulate_restart(self._installer.installed, self._tabs)
        browser, installer, tabs = self._browser, self._installer, self._tabs
        async with self._reloads.asking(_BROWSER_SECONDS, "Chromium"):
            await restart.menus_stored(self.journal)
            await installer.before_restart()
            await browser.quit()
        if self._group:
            self._scratch.end_group(self._group)
        restart.keep_installed(self._scratch.folder / PROFILE, self._running.extension_id)
        await self._run(lambda launcher: launch_on_profile(launcher, browser.program))
        self._installer.take_over(installer)
        self._tabs.web_origins |= tabs.web_origins
        self._browser.send_events_to(self._on_event)
        return None

    async def pages(self) -> list[OpenPage]:
        async with self._reloads.asking(self.patience, "Chromium"):
            listed = (await self._connection.send("Target.getTargets"))["targetInfos"]
        ours = self._installer.installed.own_page.url
        return [OpenPage(row["url"], row["title"]) for row in listed if row["type"] == "page" and row["url"] != ours]

    async def answer_dialogs(self, accept: bool) -> None:
        self._accept_dialogs = accept
        if not asks_for_permissions(self._running.package):
            return
        async with self._reloads.asking(self.patience, "The extension"):
            await answer_prompts(self._connection, self._installer.installed, accept)

    async def interrupt(self) -> None:
        async with deadline(_INTERRUPT_SECONDS, "Chromium"):
            await stop_scripts_that_outlast(self._connection.targets.values(), _INTERRUPT_SECONDS / 8)
            await self.activity()

    async def close_surface(self) -> None:
        await self._tabs.close_surface(self.patience)

    def _on_event(self, target: Target, method: str, params: Json) -> None:
        self._activities.on_event(target, method, params)
        if method == "Page.javascriptDialogOpening":
            self.journal.dialogs.append(Dialog(params["type"], params["message"]))
            self._connection.spawn(answer_dialog(target, params, self._accept_dialogs))
        elif method == "Runtime.executionContextCreated":
            self._tabs.note_origin(params["context"]["origin"])
        elif is_request_to_leave(method, params):
            self._reloads.on_request(target, params, self.patience)
        else:
            self._installer.on_event(target, method, params)
