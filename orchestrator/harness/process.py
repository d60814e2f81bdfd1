"""One running browser with its own proxy, and the folder that its extension is installed from."""

import asyncio
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from engines.base import BrowserInfo, Engine, Install, Launch, Package, Patch
from engines.errors import LaunchFailed
from engines.families import create_engine
from engines.posix import require_posix
from engines.scratch import SCRATCH_PREFIX, Scratch
from manifest_adapters.surfaces import declared_surfaces
from orchestrator.browsers import Browser
from orchestrator.build.package import Build
from orchestrator.build.source import write_tree
from orchestrator.harness.network.certificate import proxy_certificate
from orchestrator.harness.network.proxy import Proxy
from orchestrator.harness.network.rules import Network
from orchestrator.harness.network.traffic import Traffic

_DISPLAYS = {"DISPLAY", "WAYLAND_DISPLAY"}


@dataclass(frozen=True)
class Surroundings:
    """What the user has chosen about the browsers. Programs are looked up in `env`, and paths start at `workspace`."""

    workspace: Path
    env: Mapping[str, str]
    network: Network
    headed: bool = False


class BrowserProcess:
    """`started_in` is None until it has been started, and again once it has been stopped."""

    def __init__(self, browser: Browser, patience: float) -> None:
        self.browser = browser
        self.proxy = Proxy()
        self.info: BrowserInfo | None = None
        self.started_in: Surroundings | None = None
        self._patience = patience
        self._engine: Engine | None = None
        self._staging: Scratch | None = None

    @property
    def engine(self) -> Engine:
        """Made on first use, so that one driver's import does not hold up the other browser's start."""
        self._engine = self._engine or create_engine(self.browser.family, self._patience)
        return self._engine

    async def start(self, surroundings: Surroundings) -> None:
        """Start a browser on a new profile, ending any before it."""
        require_posix()
        await self.stop()
        self._engine = None
        if surroundings.headed and sys.platform == "linux" and not any(map(surroundings.env.get, _DISPLAYS)):
            raise LaunchFailed("--headed needs a screen, and DISPLAY is not set: drop it, or use xvfb-run.")
        port = await self.proxy.start()
        env = {**surroundings.env, **dict(self.browser.variables)}
        launch = Launch(env, port, lambda: proxy_certificate().key_digest, surroundings.headed)
        try:
            self.info = await self.engine.start(launch)
        except BaseException:
            await self.engine.close()
            raise
        self.started_in = surroundings

    async def stop(self) -> None:
        """End the browser. Its journal stays readable until the next start."""
        self.started_in = None
        if self._engine:
            await self._engine.close()

    async def install(self, build: Build, patch: Patch | None = None) -> Install:
        package = await self._stage(build, patch)
        self.proxy.traffic = Traffic()
        answer = await self.engine.install(package, patch)
        refusal = answer.refusal and _in_users_terms(answer.refusal, build)
        return replace(answer, refusal=refusal, warnings=tuple(_in_users_terms(one, build) for one in answer.warnings))

    async def update_pages(self, build: Build, patch: Patch) -> None:
        await self.engine.update_pages(await self._stage(build, patch), patch)

    async def _stage(self, build: Build, patch: Patch | None) -> Package:
        self._staging = self._staging or Scratch()
        folder = self._staging.folder / "package"
        if patch:
            patch.apply(build.files.__getitem__, folder)
        else:
            await asyncio.to_thread(write_tree, build.files, folder)
        return Package(folder, build.manifest, declared_surfaces(build.manifest), build.archive)

    async def close(self) -> None:
        await self.stop()
        await self.proxy.close()
        if self._staging:
            self._staging.close()


def _in_users_terms(sentence: str, build: Build) -> str:
    """A browser names our temporary copy of a file."""
    ours = (
        rf"(?:jar:)?(?:file://)?/[^\s'\"]*/{SCRATCH_PREFIX}[^/\s]+/[\w-]+/?(?:{re.escape(build.source.root.name)}!/)?"
    )
    return re.sub(rf"{ours}(?=[^\s'\".,;])|({ours})", lambda one: build.source.root.name if one[1] else "", sentence)
