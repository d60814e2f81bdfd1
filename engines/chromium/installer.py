"""Installs, reloads and removes the instrumented copy of an extension, in one profile."""

import asyncio
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from engines.base import Install, Launch, Package, Patch, Presence
from engines.chromium.cdp import Connection, Json, ProtocolError, Target
from engines.chromium.clock import Clock
from engines.chromium.helpers import HelperPage, OwnPage
from engines.chromium.instrument import instrument, write_manifest, write_prelude
from engines.chromium.load_check import LoadCheck
from engines.chromium.loading import (
    INSTALLS_IN_A_PROFILE,
    asks_for_permissions,
    cannot_be_refused,
    folder_of,
    has_grants,
    id_of,
    key_of,
)
from engines.chromium.observe import Observer
from engines.chromium.tabs import Tabs
from engines.chromium.worker import REGISTRATION_FAILED, Worker
from engines.errors import SurfaceNotOpen
from engines.events import Journal


@dataclass(frozen=True)
class Installed:
    observer: Observer
    worker: Worker
    own_page: OwnPage


class Installer:
    def __init__(
        self, connection: Connection, manager: HelperPage, tabs: Tabs, journal: Journal, scratch: Path, launch: Launch
    ) -> None:
        self._launch = launch
        self._connection = connection
        self._manager = manager
        self._tabs = tabs
        self._journal = journal
        self._scratch = scratch
        self._load_check = LoadCheck(connection, scratch)
        self._installed: Installed | None = None
        self._last_worker: Worker | None = None
        self._generation = 0
        self.clock = Clock(connection)

    @property
    def installed(self) -> Installed:
        if not self._installed:
            raise SurfaceNotOpen("No extension is installed in Chromium.")
        return self._installed

    def id_for(self, package: Package) -> str:
        return id_of(package, self._folder)

    async def check_as_shipped(self, package: Package) -> None:
        """Raises Chromium's refusal."""
        await self._load_check.run(package)

    async def holds(self, package: Package) -> bool:
        """Whether an older build runs under its id. One may have uninstalled itself."""
        extension_id = self.id_for(package)
        is_ours = self._installed and self._installed.observer.extension_id == extension_id
        return bool(is_ours and self._folder_suits(package) and await self._manager.call("isInstalled", extension_id))

    async def load(self, package: Package, patch: Patch | None, *, in_place: bool) -> None:
        if not in_place:
            self.clock.reset()
        if self._installed:
            await self._installed.own_page.close()
            if not (package.is_update or (patch and patch.spares_host)):
                # Content scripts left from the older build would throw once it has gone.
                await self._tabs.renew_host()
            await self._manager.call("forgetErrors", self._installed.observer.extension_id)
            if not in_place:
                await self._uninstall(self._installed)
                self._next_folder()
        while not self._folder_suits(package):
            self._next_folder()
        await self._load_instrumented(package, patch if in_place else None)

    def _folder_suits(self, package: Package) -> bool:
        keeps_its_id = bool(key_of(package)) or package.is_update
        return has_grants(self._generation) or keeps_its_id or not asks_for_permissions(package)

    async def _load_instrumented(self, package: Package, patch: Patch | None) -> None:
        extension_id = self.id_for(package)
        # The Reload button starts a worker 0.2 s sooner, but a refusal there would end the build that runs.
        may_reload = patch and cannot_be_refused(patch, package, self._folder)
        shifts = await asyncio.to_thread(instrument, package, self._folder, patch, self._launch, self.clock.offset)
        before = self._installed, self._last_worker
        self._journal.clear()
        observer = Observer(self._journal, package, extension_id, shifts)
        after_version = self._last_worker.version_id if self._last_worker else -1
        self._last_worker = Worker(self._connection, self._manager, observer, after_version)
        self._installed = Installed(observer, self._last_worker, OwnPage(self._connection, observer.origin))
        try:
            if not (may_reload and await self._manager.call("reloaded", extension_id)):
                await self._connection.send("Extensions.loadUnpacked", path=str(self._folder))
        except ProtocolError:
            self._installed, self._last_worker = before
            raise

    async def before_restart(self) -> None:
        if not await self._manager.call("isInstalled", self.installed.observer.extension_id) and not self._is_theme:
            raise SurfaceNotOpen("No extension is installed in Chromium.")
        await self._load_check.remove_copy()
        if self.clock.offset:
            write_manifest(self.installed.observer.package, self._folder, self.clock.offset)

    def take_over(self, before: "Installer") -> None:
        """Go on from the installer of the same profile's last run."""
        self._generation, self._load_check.number = before._generation, before._load_check.number
        self.clock.offset, self.clock.world_name = before.clock.offset, before.clock.world_name
        observer = before.installed.observer
        self._last_worker = Worker(self._connection, self._manager, observer, after_version=-1)
        # The version that is in use will be announced again.
        self._last_worker.versions_seen = max(before.installed.worker.versions_seen - 1, 0)
        self._installed = Installed(observer, self._last_worker, OwnPage(self._connection, observer.origin))

    @property
    def _is_theme(self) -> bool:
        """Chromium's manager lists no themes, and a theme has no code with which to leave."""
        return "theme" in self.installed.observer.package.manifest

    async def answer(self) -> Install:
        extension_id = self.installed.observer.extension_id
        facts = await self._manager.call("installFacts", extension_id)
        warnings = tuple(warning for warning in facts["warnings"] if not warning.startswith(REGISTRATION_FAILED))
        return Install(warnings=warnings, reads_files=facts["readsFiles"], extension_id=extension_id)

    async def presence(self) -> Presence:
        if self._is_theme:
            return Presence("running", 0)
        state = await self._manager.call("stateOf", self.installed.observer.extension_id)
        reloads = self.installed.worker.versions_seen - 1
        return Presence("running" if state == "ENABLED" else "disabled" if state else "uninstalled", max(reloads, 0))

    async def update_pages(self, package: Package, patch: Patch) -> None:
        instrument(package, self._folder, patch, self._launch, self.clock.offset)
        await self._manager.call("forgetRuntimeErrors", self.installed.observer.extension_id)
        self._journal.forget_problems(package.surfaces)

    async def add_to_clock(self, milliseconds: int) -> None:
        """For the realms that start from now on."""
        clock, extension_id = self.clock, self.installed.observer.extension_id
        clock.world_name = clock.world_name or await self._manager.call("nameOf", extension_id)
        clock.offset += milliseconds
        write_prelude(self._folder, self._launch, clock.offset)
        for target in self._connection.targets.values():
            clock.announce(target)

    async def reset(self) -> None:
        self.clock.reset()
        installed, self._installed = self._installed, None
        if installed:
            await self._uninstall(installed)
        await self._tabs.renew_host()
        await self._tabs.forget_sites()
        self._next_folder()
        self._journal.clear()

    async def _uninstall(self, installed: Installed) -> None:
        await installed.own_page.close()
        with suppress(ProtocolError):  # It has uninstalled itself.
            await self._connection.send("Extensions.uninstall", id=installed.observer.extension_id)

    @property
    def _folder(self) -> Path:
        """The id comes from this path, so it stays across reloads and changes with each reset."""
        return folder_of(self._scratch, self._generation)

    def _next_folder(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self._generation += 1
        if self._generation >= INSTALLS_IN_A_PROFILE:
            self._connection.die("Chromium's profile is used up, and it must start again.")
            self._connection.check()

    def on_event(self, target: Target, method: str, params: Json) -> None:
        if not self._installed:
            return
        if method == "ServiceWorker.workerVersionUpdated":
            self._installed.worker.on_versions(params["versions"])
        else:
            self._installed.observer.on_event(target, method, params)
