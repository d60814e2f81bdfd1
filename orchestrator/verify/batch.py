"""One-shot verdicts: each engine works through the paths at its own pace, in one browser."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from engines.base import EngineName
from engines.errors import BrowserDied, BrowserUnavailable, EngineError, LaunchFailed, NotResponding
from manifest_adapters.surfaces import permissions
from orchestrator.build.package import Build, build_for
from orchestrator.build.source import read_source
from orchestrator.errors import BuildError
from orchestrator.verify.ladder import Ladder, build_failed, unavailable
from orchestrator.verify.lane import Lane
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
    env: Mapping[str, str],
    on_done: Callable[[ExtensionResult], None],
) -> list[ExtensionResult]:
    """`paths` pairs each path as the user wrote it with where it is."""
    found: list[dict[EngineName, EngineResult]] = [{} for _ in paths]

    def result_at(index: int) -> ExtensionResult:
        return ExtensionResult(paths[index][0], tuple(found[index][name] for name in settings.engines))

    async def work_through(name: EngineName) -> None:
        worker = _Worker(name, settings, env)
        try:
            for index, (_, path) in enumerate(paths):
                found[index][name] = await worker.verify(path)
                if len(found[index]) == len(settings.engines):
                    on_done(result_at(index))
        finally:
            await worker.lane.close()

    async with asyncio.TaskGroup() as group:
        for name in settings.engines:
            group.create_task(work_through(name))
    return [result_at(index) for index in range(len(paths))]


class _Worker:
    def __init__(self, name: EngineName, settings: Settings, env: Mapping[str, str]) -> None:
        self.lane = Lane(name, PATIENCE_SECONDS)
        self._settings = settings
        self._env = env
        self._reusable = False
        self._cannot_start: BrowserUnavailable | None = None

    async def verify(self, path: Path) -> EngineResult:
        digest = None
        try:
            source = await asyncio.to_thread(read_source, path)
            digest = source.digest
            build = await asyncio.to_thread(build_for, source, self.lane.name, self._settings.adapt)
            return await self._judge(path, build)
        except BuildError as error:
            return build_failed(self.lane.name, error, digest)

    async def _judge(self, path: Path, build: Build) -> EngineResult:
        """A browser may die for reasons of its own. One that dies again, on a new profile, died of the extension."""
        try:
            try:
                return await self._attempt(path, build)
            except BrowserDied:
                return await self._attempt(path, build)
        except (BrowserDied, NotResponding) as error:
            fault = (
                f"The extension brought the browser down twice. {error}"
                if isinstance(error, BrowserDied)
                else str(error)
            )
            return replace(unavailable(self.lane, build, BrowserDied()), errors=(Note(fault),), stopped_by=None)
        except EngineError as error:
            return unavailable(self.lane, build, error)

    async def _attempt(self, path: Path, build: Build) -> EngineResult:
        await self._clean_browser(build)
        self._reusable = False
        ladder = Ladder(self.lane, path, build, self._settings)
        result = await ladder.climb(await self.lane.install(build))
        # After refusing an empty version, Firefox refuses every later extension with that id.
        poisoned = "must include an id" in (result.refusal or "")
        self._reusable = not (ladder.hung or poisoned)
        return result

    async def _clean_browser(self, build: Build) -> None:
        if self._cannot_start:
            raise self._cannot_start
        self.lane.proxy.site.stand_ins.clear()
        if self._reusable and not permissions(build.manifest) & _READS_THE_PROFILE:
            try:
                return await self.lane.engine.reset()
            except EngineError:
                pass
        try:
            await self.lane.start(self._env)
        except BrowserDied as error:
            raise LaunchFailed(str(error)) from error
        except BrowserUnavailable as error:
            self._cannot_start = error
            raise
