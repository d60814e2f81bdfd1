"""One browser with its own proxy, started when first needed and again when it has died."""

import asyncio
import sys
from collections.abc import Mapping
from dataclasses import dataclass

from engines.base import BrowserInfo, Engine, EngineName, Install, Launch, Package, Patch
from engines.errors import LaunchFailed
from engines.families import create_engine
from engines.scratch import Scratch
from manifest_adapters.surfaces import declared_surfaces
from orchestrator.build.package import Build
from orchestrator.build.source import write_tree
from orchestrator.preview.certificate import proxy_certificate
from orchestrator.preview.network import Network
from orchestrator.preview.proxy import Proxy
from orchestrator.preview.traffic import Traffic

_DISPLAYS = {"DISPLAY", "WAYLAND_DISPLAY"}


@dataclass(frozen=True)
class Surroundings:
    """What the user has chosen about the browsers themselves. Programs are looked up in `env`."""

    env: Mapping[str, str]
    network: Network
    headed: bool


class Lane:
    def __init__(self, name: EngineName, patience: float) -> None:
        self.name = name
        self._patience = patience
        self._engine: Engine | None = None
        self.proxy = Proxy()
        self.browser: BrowserInfo | None = None
        self._staging: Scratch | None = None

    @property
    def engine(self) -> Engine:
        """Made on first use, so that one driver's import does not hold up the other browser's start."""
        self._engine = self._engine or create_engine(self.name, self._patience)
        return self._engine

    async def start(self, surroundings: Surroundings) -> None:
        """Start a browser on a new profile, ending any before it."""
        if self._engine:
            await self._engine.close()
            self._engine = None
        if surroundings.headed and sys.platform == "linux" and not any(map(surroundings.env.get, _DISPLAYS)):
            raise LaunchFailed("--headed needs a screen, and DISPLAY is not set: drop it, or use xvfb-run.")
        port = await self.proxy.start()
        launch = Launch(surroundings.env, port, lambda: proxy_certificate().key_digest, surroundings.headed)
        try:
            self.browser = await self.engine.start(launch)
        except BaseException:
            await self.engine.close()
            raise

    async def install(self, build: Build, patch: Patch | None = None) -> Install:
        package = await self._stage(build, patch)
        self.proxy.traffic = Traffic()
        return await self.engine.install(package, patch)

    async def update_pages(self, build: Build, patch: Patch) -> None:
        await self.engine.update_pages(await self._stage(build, patch), patch)

    async def _stage(self, build: Build, patch: Patch | None) -> Package:
        self._staging = self._staging or Scratch()
        folder = self._staging.folder / "package"
        if patch:
            patch.apply(build.files.__getitem__, folder)
        else:
            await asyncio.to_thread(write_tree, build.files, folder)
        return Package(folder, build.manifest, declared_surfaces(build.manifest))

    async def close(self) -> None:
        if self._engine:
            await self._engine.close()
        await self.proxy.close()
        if self._staging:
            self._staging.close()
