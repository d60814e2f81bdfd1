"""One-shot verdicts: each engine works through the paths at its own pace, in one browser."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from engines.base import EngineName
from engines.errors import BrowserDied, BrowserUnavailable, EngineError, LaunchFailed, NotResponding
from manifest_adapters.surfaces import permissions
from orchestrator.build.builder import Builder
from orchestrator.build.package import Build
from orchestrator.commands.dispatch import as_refusal
from orchestrator.errors import BuildError
from orchestrator.preview.site import Site
from orchestrator.verify.ladder import Ladder, build_failed, built_result, unavailable
from orchestrator.verify.lane import Lane, Surroundings
from orchestrator.verify.result import EngineResult, ExtensionResult, Note
from orchestrator.workspace.settings import Settings

# Longer than the live preview's: here a busy machine must not be mistaken for a hung extension.
PATIENCE_SECONDS = 12

# These read parts of a profile that outlast an uninstall and that no reset clears.
_READS_THE_PROFILE = {
    "bookmarks",
    "clipboardRead",
    "contextualIdentities",
    "downloads",
    "favicon",
    "history",
    "readingList",
    "sessions",
    "topSites",
}


async def verify_all(
    paths: Sequence[tuple[str, Path]],
    settings: Settings,
    surroundings: Surroundings,
    progress: Callable[[str], None],
    *,
    screenshots: bool = False,
    on_result: Callable[[ExtensionResult], None] = lambda _: None,
) -> list[ExtensionResult]:
    """`paths` pairs each path as the user wrote it with where it is. `on_result` hears of each as it is judged."""
    found: list[dict[EngineName, EngineResult]] = [{} for _ in paths]

    builders = [Builder(path, surroundings.env, progress) for _, path in paths]

    def result_at(index: int) -> ExtensionResult:
        return ExtensionResult(paths[index][0], tuple(found[index][name] for name in settings.engines))

    async def work_through(name: EngineName) -> None:
        worker = _Worker(name, settings, surroundings, screenshots)
        try:
            for index, builder in enumerate(builders):
                began = time.monotonic()
                found[index][name] = replace(await worker.verify(builder), seconds=time.monotonic() - began)
                if len(found[index]) == len(settings.engines):
                    builder.close()
                    on_result(result_at(index))
        finally:
            await worker.lane.close()

    try:
        async with asyncio.TaskGroup() as group:
            for name in settings.engines:
                group.create_task(work_through(name))
    finally:
        for builder in builders:
            builder.close()
    return [result_at(index) for index in range(len(paths))]


class _Worker:
    def __init__(self, name: EngineName, settings: Settings, surroundings: Surroundings, screenshots: bool) -> None:
        self._screenshots = screenshots
        self.lane = Lane(name, PATIENCE_SECONDS)
        self._settings = settings
        self._surroundings = surroundings
        self._reusable = False
        self._cannot_start: BrowserUnavailable | None = None

    async def verify(self, builder: Builder) -> EngineResult:
        try:
            build = await asyncio.to_thread(builder.build, self.lane.name, self._settings.adapt)
            return await self._judge(builder, build)
        except BuildError as error:
            return build_failed(self.lane.name, error)
        except EngineError as error:
            return EngineResult(self.lane.name, stopped_by=as_refusal(error))

    async def _judge(self, builder: Builder, build: Build) -> EngineResult:
        """A browser may die for reasons of its own. One that dies again, on a new profile, died of the extension."""
        try:
            try:
                return await self._attempt(builder, build)
            except BrowserDied:
                return await self._attempt(builder, build)
        except (BrowserDied, NotResponding) as error:
            fault = (
                f"The extension brought the browser down twice. {error}"
                if isinstance(error, BrowserDied)
                else str(error)
            )
            return replace(built_result(self.lane, build), errors=(Note(fault),))
        except EngineError as error:
            return unavailable(self.lane, build, error)

    async def _attempt(self, builder: Builder, build: Build) -> EngineResult:
        await self._clean_browser(build)
        self._reusable = False
        ladder = Ladder(self.lane, builder, build, self._settings, screenshots=self._screenshots)
        result = await ladder.climb(await self.lane.install(build))
        # After refusing an empty version, Firefox refuses every later extension with that id.
        poisoned = "must include an id" in (result.refusal or "")
        self._reusable = not (ladder.hung or poisoned)
        return result

    async def _clean_browser(self, build: Build) -> None:
        if self._cannot_start:
            raise self._cannot_start
        self.lane.proxy.site = Site(self._surroundings.network)
        if self._reusable and not permissions(build.manifest) & _READS_THE_PROFILE:
            try:
                return await self.lane.engine.reset()
            except EngineError:
                pass
        try:
            await self.lane.start(self._surroundings)
        except BrowserDied as error:
            raise LaunchFailed(str(error)) from error
        except BrowserUnavailable as error:
            self._cannot_start = error
            raise
