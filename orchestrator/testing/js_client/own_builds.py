"""The projects' own builds, each run once for a run of the tests."""

import asyncio
from contextlib import suppress
from pathlib import Path

from engines.families import Family
from orchestrator.build.project.own_build import OwnBuild
from orchestrator.errors import Refusal
from orchestrator.workspace.context import Context
from orchestrator.workspace.settings import Output


class OwnBuilds:
    def __init__(self, context: Context, families: tuple[Family, ...], *, is_asked: bool) -> None:
        self._context = context
        self._families = families
        self._is_asked = is_asked
        self._projects: dict[Path, OwnBuild] = {}
        self._runs: dict[Path, asyncio.Task[None]] = {}
        self._outputs: dict[Path, tuple[Output, ...]] = {}

    def outputs(self) -> list[Output]:
        return [output for outputs in list(self._outputs.values()) for output in outputs]

    async def ensure(self, path: Path) -> None:
        """Raises the build's refusal each time, so that no test is given what an earlier build left on disk."""
        if self._is_asked and path.is_dir():
            if path not in self._runs:
                self._runs[path] = asyncio.create_task(self._run(path))
            await self._runs[path]

    async def renew(self, path: Path) -> None:
        """Builds that one now, and the others when they are next installed. Its refusal is kept for the tests."""
        await asyncio.gather(*self._runs.values(), return_exceptions=True)
        self._runs.clear()
        with suppress(Refusal):
            await self.ensure(path)

    async def _run(self, path: Path) -> None:
        if path not in self._projects:
            self._projects[path] = OwnBuild(path, self._context.env, self._context.progress)
        self._outputs[path] = await asyncio.to_thread(self._projects[path].run, self._families)

    def close(self) -> None:
        for project in self._projects.values():
            project.close()
