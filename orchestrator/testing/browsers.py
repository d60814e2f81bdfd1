"""The browsers of one pytest process, on an event loop of their own so that they run on between a test's calls."""

import asyncio
import os
import threading
from collections.abc import Coroutine, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from engines.base import EngineName
from engines.errors import EngineError
from manifest_adapters.surfaces import declares_background
from orchestrator.build.builder import Builder
from orchestrator.commands.dispatch import as_refusal
from orchestrator.commands.registry import commands
from orchestrator.errors import Refusal
from orchestrator.frontends.schemas import validated
from orchestrator.preview.network import Network
from orchestrator.reports.verdict_text import note_text
from orchestrator.scenarios.stage import Stage
from orchestrator.testing.preview import CommandFailed
from orchestrator.verify.judge import dead_background, judge
from orchestrator.verify.lane import Surroundings
from orchestrator.verify.settle import Settler
from orchestrator.verify.shared_lane import SharedLane
from orchestrator.verify.visits import visits_in
from orchestrator.workspace.settings import load_settings

T = TypeVar("T")


class Browsers:
    def __init__(self, headed: bool) -> None:
        self._surroundings = Surroundings(dict(os.environ), Network(), headed)
        self._lanes: dict[EngineName, SharedLane] = {}
        self._builders: dict[Path, Builder] = {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        __tracebackhide__ = True
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        except (EngineError, Refusal) as error:
            refusal = as_refusal(error) if isinstance(error, EngineError) else error
        finally:
            future.cancel()
        raise CommandFailed(refusal.code, refusal.sentence)

    async def install(self, engine: EngineName, path: Path, workspace: Path, network: Network) -> "Installed":
        env = self._surroundings.env
        settings = load_settings(workspace, env)
        builder = self._builders[path] = self._builders.get(path) or Builder(path, env)
        builder.disabled_rules = settings.disable_rules
        lane = self._lanes[engine] = self._lanes.get(engine) or SharedLane(engine, self._surroundings)
        build = await asyncio.to_thread(builder.build, engine, settings.adapt)
        await lane.clean_for(build)
        lane.proxy.site.network = network
        # With both engines in its settings, a screenshot's name gains the engine's.
        stage = Stage(workspace, {**env, "ORCHESTRATOR_ENGINE": "both"}, lane, build, replace(settings, engine=engine))
        stage.live.install = await lane.install(build)
        if stage.live.install.refusal:
            raise Refusal("install-refused", stage.live.refused)
        if declares_background(build.manifest):
            await lane.engine.background()
        await Settler(lane.engine, settings.settle).settle()
        await stage.show_host((await visits_in(lane.engine, build.manifest)).main)
        return Installed(self, lane, stage)

    def close(self) -> None:
        async def close_lanes() -> None:
            await asyncio.gather(*(lane.close() for lane in self._lanes.values()))

        self.wait_for(close_lanes())
        for builder in self._builders.values():
            builder.close()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


class Installed:
    """One test's installation."""

    def __init__(self, browsers: Browsers, lane: SharedLane, stage: Stage) -> None:
        self._browsers = browsers
        self._lane = lane
        self._stage = stage
        self._errors_read: set[str] = set()

    def run(self, name: str, given: Mapping[str, Any]) -> Mapping[str, Any]:
        __tracebackhide__ = True
        return self._browsers.wait_for(self._run(name, given))

    async def _run(self, name: str, given: Mapping[str, Any]) -> Mapping[str, Any]:
        reply = await self._stage.run(commands()[name], validated(commands()[name], given), "user")
        if error := reply.data.get("error"):
            raise Refusal(error["code"], error["message"])
        data = reply.data["engines"][self._lane.name] if "engines" in reply.data else reply.data
        self._errors_read |= {row["message"] for row in data.get("errors", ())}
        return {**data, "output": reply.text}

    def unread_errors(self) -> list[str]:
        """Once the extension has gone quiet. A browser that answers this far is fit for the next test."""
        return self._browsers.wait_for(self._unread_errors())

    async def _unread_errors(self) -> list[str]:
        live, settings = self._stage.live, self._stage.settings
        await Settler(self._lane.engine, settings.settle).settle()
        background = await live.background()
        errors = judge(self._lane, live.build, settings, live.forced_open).errors
        self._lane.reusable = True
        found = (*errors, *dead_background(background, live.install, errors))
        return [note_text(note) for note in found if note.message not in self._errors_read]
