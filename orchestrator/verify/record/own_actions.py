"""The parts of a verdict that are no command of the user's."""

from abc import abstractmethod
from contextlib import suppress
from dataclasses import dataclass, field
from typing import ClassVar

from engines.errors import NavigationFailed, SurfaceUnreachable
from manifest_adapters.surfaces import permissions
from orchestrator.build.package import Build
from orchestrator.errors import Refusal
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.lifecycle import Update
from orchestrator.harness.actions.outcomes import Outcome, Value
from orchestrator.harness.harness import Harness
from orchestrator.harness.network.site import GENERIC
from orchestrator.harness.settle import Settler, SettlerMemory
from orchestrator.harness.updating import update
from orchestrator.notes import Rung
from orchestrator.workspace.settings import Settings

_CAN_STOP_PAGES = {"declarativeNetRequest", "declarativeNetRequestWithHostAccess", "webRequestBlocking", "proxy"}


@dataclass(frozen=True)
class OwnAction(Action[Outcome]):
    """It waits for the extension's timers too, which a user's action does not."""

    rung: ClassVar[Rung] = "hands"
    doing: ClassVar[str | None] = None

    @abstractmethod
    async def run(self, harness: Harness, settings: Settings, settler: Settler) -> object:
        """Returns what a check needs to know of it, if anything."""

    async def perform(self, harness: Harness, settings: Settings) -> Outcome:
        return Value(await self.run(harness, settings, harness.settler(settings.settle)), None)


@dataclass(frozen=True)
class Start(OwnAction):
    rung, doing = "errors", "starting the background"

    async def run(self, harness: Harness, settings: Settings, settler: Settler) -> None:
        await harness.background()
        await settler.settle()


@dataclass(frozen=True)
class BeginUse(OwnAction):
    """Where a scenario starts: on the main page, with nothing open."""

    async def run(self, harness: Harness, settings: Settings, settler: Settler) -> None:
        await harness.forget_outputs()
        await harness.show_main_page(settings)


@dataclass(frozen=True)
class StartQuickly(OwnAction):
    """`Start` and `BeginUse` for exploring, which installs again and again. It moves the clock where they wait."""

    async def run(self, harness: Harness, settings: Settings, settler: Settler) -> None:
        async def let_timers_run() -> None:
            memory = harness.evidence.settling.setdefault(settings.settle, SettlerMemory())
            await Settler(harness.engine, settings.settle, memory, ignore_timers=True).settle()
            due = (one.due_in or 0 for one in harness.engine.journal.timers if one.age is None)
            if soon := [seconds for seconds in due if seconds <= settings.settle]:
                await PassTime(max(*soon, 0)).perform(harness, settings)

        await harness.background()
        await let_timers_run()
        await harness.forget_outputs()
        with suppress(NavigationFailed):
            await harness.visit((await harness.visits()).main)
        await let_timers_run()


@dataclass(frozen=True)
class EndScenario(OwnAction):
    async def run(self, harness: Harness, settings: Settings, settler: Settler) -> None:
        # The last action's timers may yet throw, and would go with the page.
        await settler.settle()
        await harness.close_surface()
        harness.site.fixture, harness.chosen_url = GENERIC, None
        await settler.settle()


@dataclass(frozen=True)
class Visit(OwnAction):
    """If the page does not load, returns the browser's words and whether the extension may have meant that."""

    rung, doing = "eyes", "visiting pages"

    url: str

    async def run(self, harness: Harness, settings: Settings, settler: Settler) -> tuple[str, bool] | None:
        try:
            await harness.visit(self.url, settler)
        except NavigationFailed as error:
            await settler.settle()
            return str(error), bool(permissions(harness.build.manifest) & _CAN_STOP_PAGES)
        return None


@dataclass(frozen=True)
class OpenSurface(OwnAction):
    """Returns whether the extension had switched it off."""

    doing = "opening its pages"

    surface: str

    async def run(self, harness: Harness, settings: Settings, settler: Settler) -> bool:
        try:
            await harness.open(self.surface, settler)
        except (SurfaceUnreachable, NavigationFailed) as error:
            raise Refusal(error.code, str(error)) from error
        await harness.note_open_pages()
        return self.surface in harness.evidence.forced_open


@dataclass(frozen=True)
class EndVisit(OwnAction):
    """The storage is read after this, while the last surface is still open."""

    rung, doing = "eyes", "reading storage"

    async def run(self, harness: Harness, settings: Settings, settler: Settler) -> None:
        await harness.note_open_pages()


@dataclass(frozen=True)
class CloseSurface(OwnAction):
    async def run(self, harness: Harness, settings: Settings, settler: Settler) -> None:
        await harness.close_surface()


@dataclass(frozen=True)
class WaitForQuiet(OwnAction):
    """On the real clock."""

    async def run(self, harness: Harness, settings: Settings, settler: Settler) -> None:
        await settler.settle()


@dataclass(frozen=True)
class LastWait(OwnAction):
    """A replay ends with this, as a scenario ends with a wait on the real clock."""

    is_real: bool

    async def run(self, harness: Harness, settings: Settings, settler: Settler) -> None:
        await (settler.settle() if self.is_real else PassTime(settings.settle).perform(harness, settings))


@dataclass(frozen=True)
class WakeBackground(OwnAction):
    async def run(self, harness: Harness, settings: Settings, settler: Settler) -> None:
        if harness.evidence.background in ("ready", "stopped"):
            await harness.engine.evaluate("background", '""')
            await settler.settle()


@dataclass(frozen=True)
class UpdateTo(OwnAction):
    """Returns what the update needs from each user. `path` is as the user wrote it."""

    path: str
    build: Build = field(compare=False)

    async def run(self, harness: Harness, settings: Settings, settler: Settler) -> object:
        return await update(harness, self.build, settings)

    @property
    def line(self) -> str:
        return Update(self.path).line
