"""The live preview's commands, run in a browser that a verdict or a test has installed its build in."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from engines.errors import NavigationFailed
from orchestrator.build.package import Build
from orchestrator.commands.dispatch import dispatch
from orchestrator.commands.registry import Caller, Command, Context, Reply
from orchestrator.preview.live import Outcomes, Preview
from orchestrator.preview.live_lane import LiveLane
from orchestrator.verify.lane import Lane
from orchestrator.verify.settle import Settler
from orchestrator.workspace.settings import Settings

T = TypeVar("T")


class Stage(Preview):
    """A preview of one engine and one build, which follows no edit and owns no browser."""

    def __init__(self, workspace: Path, env: Mapping[str, str], lane: Lane, build: Build, settings: Settings) -> None:
        super().__init__(workspace)
        self.env, self.settings, self.network = env, settings, lane.proxy.site.network
        self.live = self.lanes[lane.name] = LiveLane(lane)
        self.live.offered = self.live.running = build

    async def show_host(self, url: str) -> None:
        with suppress(NavigationFailed):  # An extension may block it, and a command that needs it then says so.
            await self.live.visit(url)
        await Settler(self.live.lane.engine, self.settings.settle).settle()

    async def run(self, command: Command, arguments: Mapping[str, Any], caller: Caller) -> Reply:
        return await dispatch(command, arguments, Context(self.workspace, self.env, caller, live=self))

    async def each(
        self,
        settings: Settings,
        env: Mapping[str, str],
        act: Callable[[LiveLane], Awaitable[T]],
        *,
        own_code: bool = False,
    ) -> Outcomes[T]:
        self.live.lane.proxy.site.network = self.network
        await self.live.locate_host()
        return {self.live.name: await act(self.live)}
