"""The one owner of an installed extension. Verdicts, the live preview, scenarios and pytest all go through it."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from engines.base import Engine, Install, Patch
from engines.controls import clear_downloads
from engines.errors import (
    BrowserDied,
    EngineError,
    NavigationFailed,
    NoMatch,
    NotInteractable,
    NotResponding,
    Stalled,
    SurfaceNotOpen,
    SurfaceUnreachable,
)
from engines.events import UNATTRIBUTED, Place, Problem
from engines.page import Locator
from manifest_adapters.surfaces import declares_background
from orchestrator.build.package import Build
from orchestrator.errors import BuildError, Refusal
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.coverage import Coverage, coverage_of
from orchestrator.harness.drawing import wait_until_drawn
from orchestrator.harness.hangs import is_spinning, stalled
from orchestrator.harness.network.site import GENERIC, Site
from orchestrator.harness.pages import Shown, View, report_picture
from orchestrator.harness.passwords import Passwords
from orchestrator.harness.problems import Evidence, Problems, judge_problems, problems_so_far, why_gone
from orchestrator.harness.process import BrowserProcess, Surroundings
from orchestrator.harness.settle import Settler, SettlerMemory
from orchestrator.harness.targets import find
from orchestrator.harness.uids import Uids
from orchestrator.harness.visits import Visits, plan_visits, visits_in
from orchestrator.harness.waking import noting_missed_events
from orchestrator.workspace.settings import Settings

T = TypeVar("T", bound=Outcome)

_AFTER_ACTION_SECONDS = 1.0
_WILL_RESTART = " The next command starts a new one."


class Harness:
    """One extension in one browser. Harnesses that act side by side share `uids` and `passwords`."""

    def __init__(
        self, process: BrowserProcess, workspace: Path, uids: Uids | None = None, passwords: Passwords | None = None
    ) -> None:
        self.process = process
        self.browser = process.browser
        self.workspace = workspace
        self.uids = uids or Uids()
        self.passwords = passwords or Passwords()
        self.offered: Build | None = None
        """The latest build that the browser was given."""
        self.install = Install()
        """The browser's answer to it."""
        self.running: Build | None = None
        """An older build, or none, after a refusal."""
        self.build_error: BuildError | None = None
        """Set while the files have an edit that does not build."""
        self.was_updated = False
        """It runs another version than the one that it was given."""
        self.reloaded_as = "full"
        self.chosen_url: str | None = None
        """The host page that the user asked for, in place of the one that the manifest suggests."""
        self.host: Shown | None = None
        self.surface: Shown | None = None
        self.evidence = Evidence()

    @property
    def engine(self) -> Engine:
        return self.process.engine

    @property
    def site(self) -> Site:
        return self.process.proxy.site

    @property
    def build(self) -> Build:
        return self.require_running()

    @property
    def refusal(self) -> Refusal:
        return Refusal("install-refused", f"{self.browser.title} refused the build: {self.install.refusal}")

    def require_running(self) -> Build:
        if self.running is None:
            raise self.refusal
        return self.running

    async def load(self, build: Build, patch: Patch | None = None) -> None:
        """Install, or reload what is installed. `patch` holds the files that differ from the running build's."""
        self.install = await self.process.install(build, patch)
        self.offered, self.surface, self.evidence = build, None, Evidence()
        if not self.install.refusal:
            self.running = build

    async def update_pages(self, build: Build, patch: Patch) -> None:
        """Change files that only surfaces load, and leave the background running."""
        await self.process.update_pages(build, patch)
        self.offered = self.running = build

    async def background(self) -> str:
        """Wait for the background to start, and return its state."""
        if not declares_background(self.build.manifest):
            return "none"
        self.evidence.background = "not responding"
        self.evidence.background = await self.engine.background()
        return self.evidence.background

    def settler(self, seconds: float | None = None, *, ignore_repeats: bool = False) -> Settler:
        """With no limit given, the short wait that follows a user's action."""
        memory = self.evidence.settling.setdefault(seconds, SettlerMemory())
        if seconds is None:
            return Settler(self.engine, _AFTER_ACTION_SECONDS, memory, ignore_timers=True)
        return Settler(self.engine, seconds, memory, ignore_repeats=ignore_repeats)

    async def visits(self) -> Visits:
        return await visits_in(self.engine, self.build.manifest, self.chosen_url, self.site.given_pages)

    @property
    def main_url(self) -> str:
        """By the manifest alone, with no question to the browser."""
        return plan_visits(self.build.manifest, self.chosen_url, self.site.given_pages).main

    async def visit(self, url: str, settler: Settler | None = None) -> Shown:
        self.site.placeholder_urls.add(url.partition("#")[0])
        if self.host:
            await self.engine.collect_coverage()
        self.host = None
        self.evidence.begin_step()
        self.host = Shown(await self.engine.visit(url), url=url)
        if self.site.shows_recording(url):
            await wait_until_drawn(self.engine, self.process.proxy, url)
        await (settler or self.settler()).settle()
        return self.host

    async def forget_outputs(self) -> None:
        """An earlier extension's downloads and copied text must meet no expectation."""
        clear_downloads(self.engine.controls.download_folder)
        # With a window, the clipboard is the user's.
        if self.process.started_in and not self.process.started_in.headed:
            await self.engine.controls.clear_clipboard()

    async def install_anew(
        self, settings: Settings, restart_in: Surroundings | None = None, *, keeps_outputs: bool = False
    ) -> None:
        """With nothing stored. The errors so far are kept, since they have happened."""
        before = self.evidence
        await self.engine.activity()
        await self.engine.collect_coverage()
        problems, ran = problems_so_far(self.process, self.build, before), self.engine.journal.ran
        await self._reinstall(settings, restart_in, keeps_outputs=keeps_outputs)
        self.evidence.expected_errors, self.evidence.dialog_answer = before.expected_errors, before.dialog_answer
        self.engine.journal.ran.update(ran)
        for problem in problems:
            self.engine.journal.add_problem(problem)

    async def start_over(self, settings: Settings) -> None:
        """As a scenario starts: on the main page, with no error and no choice kept."""
        self.chosen_url, self.site.fixture = None, GENERIC
        self.site.added_routes.clear()
        await self._reinstall(settings)

    async def _reinstall(
        self, settings: Settings, restart_in: Surroundings | None = None, *, keeps_outputs: bool = False
    ) -> None:
        build = self.build
        await (self.process.start_again(restart_in) if restart_in else self.engine.reset())
        if not keeps_outputs:
            await self.forget_outputs()
        await self.load(build)
        await self.background()
        await self.settler(settings.settle).settle()
        await self.show_main_page(settings)

    async def show_main_page(self, settings: Settings) -> None:
        """Where a scenario or a test starts. The extension may block the page, and an action that needs it says so."""
        await self.close_surface()
        with suppress(NavigationFailed):
            await self.visit((await self.visits()).main)
        await self.settler(settings.settle).settle()

    async def open(self, surface: str, settler: Settler | None = None) -> Shown:
        self.surface = None
        self.evidence.begin_step()
        try:
            opened = await self.engine.open(surface)
        except (SurfaceUnreachable, NavigationFailed) as error:
            self.evidence.failures_to_open.add(str(error))
            raise
        self.surface = Shown(opened.page, surface)
        if opened.forced:
            self.evidence.forced_open.add(surface)
        await (settler or self.settler()).settle()
        return self.surface

    async def close_surface(self) -> None:
        self.surface = None
        await self.engine.close_surface()

    async def update_host_url(self) -> None:
        """The page may have gone elsewhere since we showed it."""
        if self.host and self.engine.alive:
            self.host = replace(self.host, url=await self.engine.host_url())

    def shown(self, host: bool = False) -> Shown:
        """The open surface, or else the host page."""
        self.require_running()
        if self.surface and not host:
            return self.surface
        if self.host is None:
            raise SurfaceNotOpen("The host page did not load. Choose another with `preview-navigate`.")
        return self.host

    async def locate(self, target: str, host: bool = False, *, suggest: bool = True) -> tuple[Shown, Locator]:
        """A uid leads to the page that it was seen on, whatever is open now."""
        seen_on, locator = self.uids.locate(target, self.browser)
        if seen_on is None:
            async with self.shown(host).expected_open() as page:
                try:
                    return self.shown(host), await find(page, target, suggest=suggest)
                except NoMatch as error:
                    raise NoMatch(self.passwords.hide(str(error))) from None
        for shown in (self.surface, self.host):
            if shown and shown.page is seen_on:
                return shown, locator
        raise Refusal(
            "stale-uid", f"{locator.uid} is from a page that is no longer shown. Run `preview-describe` again."
        )

    async def do(self, action: Action[T], settings: Settings, *, waits_for_target: bool = True) -> T:
        """Raises a `Refusal` or an `EngineError` when the action cannot be done, or an expectation is not met."""
        if answer := action.answer_without_browser():
            return answer
        self.site.network = action.network_after(self.site.network, self.workspace)
        if before := self.process.started_in:
            wanted = replace(before, network=self.site.network)
            if wanted.launch_choices != before.launch_choices:
                await self.install_anew(settings, restart_in=wanted)
        await self.engine.use_viewport(self.site.network.viewport)
        await self.update_host_url()
        async with noting_missed_events(self, action.sure_events, settings.settle):
            try:
                return await action.perform(self, settings)
            except (NoMatch, NotInteractable):
                # An earlier action's timer may be about to bring the target.
                realms = await self.engine.activity() if waits_for_target else []
                if not any(wait.age is None for realm in realms for wait in realm.waits):
                    raise
                await self.settler(settings.settle).settle()
                return await action.perform(self, settings)

    async def observe(self, shown: Shown, *, screenshot: bool = False) -> View:
        try:
            seen = await shown.page.view()
            markup = "" if shown.name else await shown.page.markup()
            picture, layout = await report_picture(shown.page) if screenshot else (None, None)
        except SurfaceNotOpen:
            return View(closed=True)
        return View(seen.text, seen.url, screenshot=picture, markup=markup, blank=seen.blank, layout=layout)

    async def refresh(self) -> str:
        """Bring the journal up to date, and return the background's state."""
        state = await self.background()
        await self.engine.activity()
        return state

    async def note_open_pages(self) -> None:
        """A page that code has opened may not exist, and then no script is there to throw."""
        self.evidence.note_opened(page.url for page in await self.engine.pages())

    async def is_gone(self) -> bool:
        """Whether the extension has removed itself, or keeps reloading. That is then one of its problems."""
        self.evidence.presence = await self.engine.presence()
        return bool(why_gone(self.evidence.presence))

    async def problems(self, settings: Settings) -> Problems:
        """Everything that has gone wrong since the last load."""
        if not await self.is_gone():
            await self.refresh()
        await self.note_open_pages()
        return self.known_problems(settings)

    async def coverage(self, *, ask: bool = True) -> Coverage:
        """Since the last load. A browser that has hung or ended gives what it had given before."""
        with suppress(EngineError):
            if ask:
                await self.engine.collect_coverage()
        return await coverage_of(self.build, self.engine.journal.ran)

    def known_problems(self, settings: Settings) -> Problems:
        """The same without asking the browser, which may have hung."""
        return judge_problems(self.process, self.build, self.install, self.evidence, settings)

    @asynccontextmanager
    async def guarded(self, *, blame_extension: bool = True) -> AsyncIterator[None]:
        """Whatever goes wrong inside, leave the browser fit for the next action, or stopped."""
        try:
            yield
        except NotResponding as error:
            is_to_blame = blame_extension and await self._is_spinning()
            await self.recover(f"{error} Its script was stopped." if is_to_blame else None)
            if blame_extension and not is_to_blame:
                raise stalled(error) from error
            raise
        except Stalled:
            if not self.engine.alive:
                await self.process.stop()
            raise
        except BrowserDied as error:
            await self.process.stop()
            raise BrowserDied(f"{str(error).removesuffix(_WILL_RESTART)}{_WILL_RESTART}") from error

    @asynccontextmanager
    async def tolerating_hangs(self) -> AsyncIterator[None]:
        """A hang inside becomes one of the extension's problems, and is not raised."""
        with suppress(NotResponding):
            async with self.guarded():
                yield

    async def _is_spinning(self) -> bool:
        with suppress(EngineError):
            return await is_spinning(self.engine)
        return False

    async def recover(self, problem: str | None) -> None:
        """Stop the script that hangs, or else the browser."""
        if problem:
            self.engine.journal.add_problem(Problem(time.time(), Place(UNATTRIBUTED), "hang", problem))
        try:
            await self.engine.interrupt()
        except EngineError:
            await self.process.stop()
