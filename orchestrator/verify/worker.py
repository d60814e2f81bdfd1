"""One engine's verdicts, one extension after another."""

import asyncio
import time
from dataclasses import replace

from engines.base import EngineName
from engines.disk import temporary_folder_is_full
from engines.errors import BrowserDied, EngineError, NotResponding
from orchestrator.build.builder import Builder
from orchestrator.build.package import Build
from orchestrator.commands.dispatch import as_refusal
from orchestrator.errors import BuildError
from orchestrator.verify.ladder import Extras, Ladder, build_failed, built_result, unavailable
from orchestrator.verify.lane import Surroundings
from orchestrator.verify.result import EngineResult, Note, SecondVisit
from orchestrator.verify.shared_lane import SharedLane
from orchestrator.verify.suspension import with_lost_state
from orchestrator.workspace.settings import Settings


class Worker:
    def __init__(self, name: EngineName, settings: Settings, surroundings: Surroundings, extras: Extras) -> None:
        self.lane = SharedLane(name, surroundings)
        self._settings = settings
        self._extras = extras

    async def verify(self, builder: Builder) -> EngineResult:
        began = time.monotonic()
        result = await self._run(builder, "stopped" if self._settings.suspend else None)
        result = await with_lost_state(result, lambda how: self._run(builder, how))
        return replace(result, seconds=time.monotonic() - began)

    async def run_again(self, builder: Builder) -> EngineResult:
        return await self._run(builder, None)

    async def _run(self, builder: Builder, second_visit: SecondVisit | None) -> EngineResult:
        try:
            build = await asyncio.to_thread(builder.build, self.lane.name, self._settings.adapt)
            result = await self._judge(builder, build, replace(self._extras, second_visit=second_visit))
            # On a full disk storage fails and browsers crash, through no fault of the extension's.
            if result.verdict != "PASS" and (full := temporary_folder_is_full()):
                return unavailable(self.lane, build, full)
            return result
        except BuildError as error:
            if "no space left" in error.message.lower() and (full := temporary_folder_is_full()):
                return EngineResult(self.lane.name, stopped_by=as_refusal(full))
            return build_failed(self.lane.name, error)
        except EngineError as error:
            return EngineResult(self.lane.name, stopped_by=as_refusal(temporary_folder_is_full() or error))
        except OSError:
            if full := temporary_folder_is_full():
                return EngineResult(self.lane.name, stopped_by=as_refusal(full))
            raise

    async def _judge(self, builder: Builder, build: Build, extras: Extras) -> EngineResult:
        """A browser may die for reasons of its own. One that dies again, on a new profile, died of the extension."""
        try:
            try:
                return await self._attempt(builder, build, extras)
            except BrowserDied:
                return await self._attempt(builder, build, extras)
        except (BrowserDied, NotResponding) as error:
            fault = (
                f"The extension brought the browser down twice. {error}"
                if isinstance(error, BrowserDied)
                else str(error)
            )
            return replace(built_result(self.lane, build), errors=(Note(fault),))
        except EngineError as error:
            return unavailable(self.lane, build, error)

    async def _attempt(self, builder: Builder, build: Build, extras: Extras) -> EngineResult:
        await self.lane.clean_for(build)
        ladder = Ladder(self.lane, builder, build, self._settings, extras)
        result = await ladder.climb(await self.lane.install(build))
        if result.verdict != "PASS" and not self.lane.engine.alive:
            # A wait that the browser's death cut short looks like the extension's own silence.
            raise BrowserDied("The browser has exited.")
        # After refusing an empty version, Firefox refuses every later extension with that id.
        poisoned = "must include an id" in (result.refusal or "")
        self.lane.reusable = not (ladder.hung or poisoned)
        return result
