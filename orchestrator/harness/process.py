"""One running browser with its own proxy, and the folder that its extension is installed from."""

import asyncio
import json
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from engines.base import BrowserInfo, Engine, Install, Launch, Package, Patch
from engines.errors import LaunchFailed
from engines.families import create_engine
from engines.posix import require_posix
from engines.scratch import SCRATCH_PREFIX, Scratch
from manifest_adapters.locales import default_messages_file, messages_in
from manifest_adapters.records import ManifestError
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
    starts_native_hosts: bool = True
    traces_selectors: bool = False

    @property
    def launch_choices(self) -> tuple[object, ...]:
        """What only a new start of the browser can change."""
        network = self.network
        return self.headed, network.locale, network.color_scheme, self.starts_native_hosts, self.traces_selectors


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
        await self._launch(surroundings)

    async def start_again(self, surroundings: Surroundings) -> None:
        """The same, in the middle of a run, whose settlers hold the engine."""
        await self.stop()
        await self._launch(surroundings)

    async def _launch(self, surroundings: Surroundings) -> None:
        if surroundings.headed and sys.platform == "linux" and not any(map(surroundings.env.get, _DISPLAYS)):
            raise LaunchFailed("--headed needs a screen, and DISPLAY is not set: drop it, or use xvfb-run.")
        port = await self.proxy.start()
        env = {**surroundings.env, **dict(self.browser.variables)}
        launch = Launch(
            env,
            port,
            lambda: proxy_certificate().key_digest,
            surroundings.headed,
            surroundings.network.locale,
            surroundings.network.color_scheme,
            surroundings.starts_native_hosts,
            surroundings.traces_selectors,
        )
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

    async def install(self, build: Build, patch: Patch | None = None, *, is_update: bool = False) -> Install:
        package = replace(await self._stage(build, patch), is_update=is_update)
        self.proxy.traffic = Traffic()
        await self.engine.use_viewport(self.proxy.site.network.viewport)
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
        if self.browser.family == "chromium" and self.started_in and (tag := self.started_in.network.locale):
            _show_in_language(tag, build, folder)
        return Package(folder, build.manifest, declared_surfaces(build.manifest), build.archive)

    async def close(self) -> None:
        await self.stop()
        await self.proxy.close()
        if self._staging:
            self._staging.close()


def _show_in_language(tag: str, build: Build, folder: Path) -> None:
    """Many builds of Chromium run only in English, so the language's messages go where that looks first."""
    with suppress(ManifestError):  # The browser has its own words for a file that cannot be read.
        if default_messages_file(build.manifest) in build.files:
            content = json.dumps(messages_in(tag, build.manifest, build.files))
            (folder / "_locales" / "en_US").mkdir(exist_ok=True)
            (folder / "_locales" / "en_US" / "messages.json").write_text(content)


def _in_users_terms(sentence: str, build: Build) -> str:
    """A browser names our temporary copy of a file."""
    ours = (
        rf"(?:jar:)?(?:file://)?/[^\s'\"]*/{SCRATCH_PREFIX}[^/\s]+/[\w-]+/?(?:{re.escape(build.source.root.name)}!/)?"
    )
    return re.sub(rf"{ours}(?=[^\s'\".,;])|({ours})", lambda one: build.source.root.name if one[1] else "", sentence)
