"""The ladder in one engine: build, install, errors and state, eyes, hands, handoff."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from engines.base import EngineName, Install, file_of
from engines.errors import EngineError, NavigationFailed, NotResponding, SurfaceNotOpen, SurfaceUnreachable
from engines.page import Page
from manifest_adapters.surfaces import declares_background, permissions
from orchestrator.build.builder import Builder
from orchestrator.build.package import Build
from orchestrator.errors import BuildError, CannotJudge
from orchestrator.verify.compare.confirm import uses_chance
from orchestrator.verify.compare.observed import observed
from orchestrator.verify.judge import dead_background, judge
from orchestrator.verify.lane import Lane
from orchestrator.verify.result import RUNGS, EngineResult, Note, Observed, Rung, SecondVisit, View
from orchestrator.verify.settle import Settler
from orchestrator.verify.visits import Visits, visits_in
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from orchestrator.scenarios.script import Scenario

_CAN_STOP_PAGES = {"declarativeNetRequest", "declarativeNetRequestWithHostAccess", "webRequestBlocking", "proxy"}
_TO_RUN_IT = "Add https://example.com/* to its matches to try it there, or leave `content` out of --open."
# Firefox lists every permission that it knows, in some 2,000 characters.
_LIST_OF_CHOICES = re.compile(r"(?<= must either:) .{200,}", re.DOTALL)


def build_failed(engine: EngineName, error: BuildError) -> EngineResult:
    notes = (
        Note(one.message, "build", file=one.file, line=one.line, column=one.column) for one in (error, *error.others)
    )
    return EngineResult(engine, errors=tuple(notes), stopped_by=error)


def unavailable(lane: Lane, build: Build, error: EngineError) -> EngineResult:
    return replace(built_result(lane, build), stopped_by=CannotJudge(error.code, str(error)))


def built_result(lane: Lane, build: Build) -> EngineResult:
    findings = (
        Note(found.message, "build", file=(found.file and build.source_file(found.file)) or None, line=found.line)
        for found in build.findings
    )
    return EngineResult(
        lane.name,
        build.source.digest,
        lane.browser,
        lane.engine.alive,
        build.adaptations,
        warnings=tuple(findings),
        climbed=("build",),
        compiled=build.is_compiled,
        package=build.files.digest,
        name=build.name,
    )


@dataclass(frozen=True)
class Extras:
    """`host_url` is a page that the user has chosen, in place of the one that the manifest suggests."""

    host_url: str | None = None
    already_running: bool = False
    scenario: "Scenario | None" = None
    screenshots: bool = False
    second_visit: SecondVisit | None = None


class Ladder:
    """One climb. `hung` says afterwards whether the extension left the browser stuck.

    `host` is then the host page that it left on show, with its URL, if it loaded one.
    """

    def __init__(self, lane: Lane, builder: Builder, build: Build, settings: Settings, extras: Extras) -> None:
        self.hung = False
        self.host: tuple[Page, str] | None = None
        self._extras = extras
        self._lane = lane
        self._engine = lane.engine
        self._builder = builder
        self._build = build
        self._settings = settings
        self._settler = Settler(lane.engine, settings.settle)
        self._errors: list[Note] = []
        self._warnings: list[Note] = []
        self._views: dict[str, View] = {}
        self._forced_open: set[str] = set()
        self._background: str | None = None
        self._storage: dict[str, dict[str, Any]] = {}
        self._readings: Mapping[str, Any] = {}
        self._revisited: Observed | None = None
        self._restarted: Observed = {}

    async def climb(self, install: Install) -> EngineResult:
        built = built_result(self._lane, self._build)
        if install.refusal:
            return replace(built, install="refused", refusal=install.refusal)
        self._warnings += [Note(_LIST_OF_CHOICES.sub(" …", warning), "install") for warning in install.warnings]
        (self._errors if self._settings.strict else self._warnings).extend(self._losses())
        climbed: tuple[Rung, ...] = RUNGS
        try:
            await self._exercise()
            await self._hand_off()
        except (NotResponding, SurfaceNotOpen) as error:
            self.hung = True
            cause = " The extension's code may never yield." if isinstance(error, NotResponding) else ""
            self._errors.append(Note(f"{error}{cause}"))
            climbed = ("build", "install")
        judged = judge(self._lane, self._build, self._settings, self._forced_open)
        return replace(
            built,
            install="applied",
            background=self._background,
            errors=(
                *judged.errors,
                *dead_background(self._background, install, judged.errors),
                *dict.fromkeys(self._errors),
            ),
            warnings=(*built.warnings, *dict.fromkeys(self._warnings), *judged.warnings),
            ignored=judged.ignored,
            unsettled=self._settler.unsettled,
            storage=self._storage,
            surfaces=self._views,
            climbed=climbed,
            observed=observed(self._build.manifest, self._storage, self._views, self._readings),
            revisited=self._revisited,
            restarted=self._restarted,
            tosses_coins=uses_chance(self._build),
        )

    async def _exercise(self) -> None:
        manifest = self._build.manifest
        if not manifest:
            doubt = "Mend the manifest, so that we can tell what it declares."
            self._errors.append(Note("The browser took a manifest that we cannot read.", "eyes", doubt=doubt))
        self._background = "none"
        if declares_background(manifest):
            self._background = "not responding"
            self._background = await self._engine.background()
        await self._settler.settle(just_acted=not self._extras.already_running)
        if self._extras.scenario:
            await self._play(self._extras.scenario)
        self._storage = await self._tour(self._views)
        if self._extras.second_visit and await self._prepare_second_visit():
            views: dict[str, View] = {}
            storage = await self._tour(views)
            self._revisited = observed(manifest, storage, views, {})
            if self._extras.second_visit == "stopped":
                self._restarted = observed(manifest, await self._restart_background(), views, {})

    async def _visits(self) -> Visits:
        return await visits_in(self._engine, self._build.manifest, self._extras.host_url)

    async def _play(self, scenario: "Scenario") -> None:
        """Before the tour, so that it meets the extension as a new preview would."""
        from orchestrator.scenarios.playing import play

        played = await play(scenario, self._lane, self._build, self._settings, (await self._visits()).main)
        self._errors += played.errors
        self._forced_open |= played.forced_open
        self._readings = played.readings
        await self._settler.settle()

    async def _tour(self, views: dict[str, View]) -> dict[str, dict[str, Any]]:
        """Fills `views` as it goes, since a hang may end it, and returns the storage."""
        visits = await self._visits()
        if "content" in self._settings.open:
            for url in visits.urls:
                if (page := await self._visit(url)) and url == visits.main:
                    views["content"] = await self._look(page, "content")
            for script in visits.unreachable:
                names, matches = ", ".join(script.js + script.css), ", ".join(script.matches)
                note = Note(f"{names} was not run: no http or https page matches {matches}.", "eyes")
                if set(script.js) <= visits.scripts_run:
                    self._warnings.append(note)
                else:
                    self._errors.append(replace(note, doubt=_TO_RUN_IT))
        elif await self._surfaces():
            await self._visit(visits.main)
        for surface in await self._surfaces():
            if page := await self._open(surface):
                views[surface] = await self._look(page, surface)
            await self._check_open_pages()
        await self._check_open_pages()
        storage = await self._engine.storage()
        await self._engine.close_surface()
        return storage

    async def _prepare_second_visit(self) -> bool:
        """False when there is no background that the browser would stop."""
        if self._background not in ("ready", "stopped"):
            return False
        if self._extras.second_visit == "stopped":
            await self._settler.settle()
            try:
                await self._engine.suspend()
            except SurfaceUnreachable:
                return False
        return True

    async def _restart_background(self) -> dict[str, dict[str, Any]]:
        """What is stored after a stop and a start with no visit."""
        await self._settler.settle()
        await self._engine.suspend()
        await self._engine.evaluate("background", '""')
        await self._settler.settle()
        return await self._engine.storage()

    async def _surfaces(self) -> list[str]:
        return [name for name in await self._engine.surfaces() if name in self._settings.open]

    async def _check_open_pages(self) -> None:
        """A page that code has opened, or gone on to, may not exist, and no script is there to throw."""
        for page in await self._engine.pages():
            file = file_of(page.url)
            # Names that begin with an underscore are the browser's own.
            is_missing = "-extension://" in page.url and file[:1] not in ("", "_") and file not in self._build.files
            if is_missing and not any(file in error.message for error in self._errors):
                self._errors.append(Note(f"The extension opened {file}, which does not exist.", "eyes", "surface"))

    async def _visit(self, url: str) -> Page | None:
        self._lane.proxy.site.stand_ins.add(url)
        page = self.host = None
        try:
            page = await self._engine.visit(url)
            self.host = page, url
        except NavigationFailed as error:
            if permissions(self._build.manifest) & _CAN_STOP_PAGES:
                self._warnings.append(Note(f"The extension blocks or redirects the host page. {error}", "eyes"))
            else:
                self._errors.append(Note(str(error), "eyes", doubt="Give it a page that loads, with --page FILE."))
        await self._settler.settle()
        return page

    async def _open(self, surface: str) -> Page | None:
        try:
            opened = await self._engine.open(surface)
        except (SurfaceUnreachable, NavigationFailed) as error:
            self._errors.append(Note(f"The {surface} does not open: {error}", "hands", "surface", surface))
            return None
        if opened.forced:
            self._forced_open.add(surface)
            message = f"The extension switches its {surface} off on this page; it was switched on to be judged."
            self._warnings.append(Note(message, "hands", "surface", surface))
        await self._settler.settle()
        return opened.page

    async def _look(self, page: Page, name: str) -> View:
        try:
            seen = await page.view()
            markup = await page.markup() if name == "content" else ""
            screenshot = await page.screenshot(None, False) if self._extras.screenshots else None
        except SurfaceNotOpen:
            return View(closed=True)
        if seen.blank and name not in ("content", "devtools"):
            self._warnings.append(Note(f"The {name} is blank.", "eyes", "surface", name))
        return View(seen.text, seen.url, screenshot=screenshot, markup=markup)

    async def _hand_off(self) -> None:
        if not await asyncio.to_thread(self._builder.is_current, self._build):
            message = "The files changed during the run, so what was judged is no longer what would ship."
            self._errors.append(Note(message, "handoff", doubt="Run it again."))

    def _losses(self) -> list[Note]:
        reduced = [change for change in self._build.adaptations if change.effect == "reduced"]
        return [Note(change.message, "handoff") for change in reduced]
