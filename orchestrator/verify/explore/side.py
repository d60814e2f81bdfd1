"""One browser's part in exploring: its installation, the steps done in it, and what it has on offer."""

import asyncio
import re
from collections.abc import AsyncIterator, Hashable, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from engines.base import file_of, is_own_address
from engines.controls import Notification
from engines.errors import BrowserDied, BrowserUnavailable, EngineError, NotResponding, SurfaceNotOpen
from engines.page_controls import WHOLE_PAGE, PageControl
from orchestrator.errors import Refusal
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.coverage import Coverage
from orchestrator.harness.harness import Harness
from orchestrator.harness.menu_rules import Menu
from orchestrator.harness.network.site import Answer, fixture_pages
from orchestrator.harness.visits import has_content_script_for, is_meant_for
from orchestrator.notes import Note
from orchestrator.verify.explore.effects import Effects
from orchestrator.verify.explore.page_moves import ShownPage
from orchestrator.verify.judge import Judge
from orchestrator.verify.result import Observed
from orchestrator.verify.rungs.step import Plan

_LISTENER = re.compile(r"chrome\.(\w+)\.([\w.]+)\.addListener")
_SAME_API = {"browserAction": "action", "menus": "contextMenus"}
_OPENS_A_TAB = r"(tabs|windows)\.(create|duplicate)$"
_MOST_TABS, _TAB_POLL_SECONDS, _LAST_COVERAGE_SECONDS = 25, 0.1, 1


@dataclass(frozen=True)
class Sight:
    """What a browser showed and offered after a step."""

    page: ShownPage | None = None
    tabs: list[str] = field(default_factory=list)
    menu: Menu | None = None
    alarms: list[str] = field(default_factory=list)
    notification: Notification | None = None
    effects: Observed = field(default_factory=dict)

    @property
    def offers(self) -> set[Hashable]:
        return {
            *(self.page.offer(control) for control in (self.page.controls if self.page else ()) if self.page),
            *(("tab", file_of(url)) for url in self.tabs),
            *(("menu", item.id) for item in (self.menu.within_reach if self.menu else ())),
            *(("alarm", name) for name in self.alarms),
            *([("notification", self.notification.buttons)] if self.notification else []),
        }


class Side:
    harness: Harness

    def __init__(self, judge: Judge, plan: Plan, *, compares: bool) -> None:
        self.browser = judge.browser
        self.compares = compares
        self.sight = Sight()
        self.coverage = Coverage()
        self.warnings: dict[Note, None] = {}
        self.called: set[str] = set()
        self.unanswered: set[str] = set()
        self.placeholders: set[str] = set()
        self.ever_offered: set[Hashable] = set()
        self.menu_items_left: dict[str, str] = {}
        """Why an item could not be chosen, by its id. Each of these five is over all its installations."""
        self.breakdown: str | None = None
        """Why this installation can serve no longer."""
        self.interruptions = 0
        """How many steps found their page closed or the browser full of tabs, which an earlier step may have caused."""
        self._judge = judge
        self._plan = plan
        self._crash: Note | None = None
        self._is_installed = False
        self._tabs_closed = 0

    @property
    def lines_before(self) -> list[str]:
        """A scenario's lines for what `install_anew` does."""
        played = self._plan.scenario.lines_for(self.browser) if self._plan.scenario else []
        return [self.harness.passwords.hide(line.action.line) for line in played]

    async def install_anew(self) -> None:
        """As far as the state in which a scenario starts, and through the user's own scenario."""
        await self.finish()
        self.harness = harness = await self._judge.install(self._plan)
        self._is_installed, self.breakdown, self._crash, self.sight = True, None, None, Sight()
        self._effects, self._tabs_closed = Effects(harness), 0
        settings, scenario = self._plan.settings, self._plan.scenario
        await harness.background()
        await self.wait_for_timers()
        await harness.forget_outputs()
        await harness.show_main_page(replace(settings, settle=min(settings.settle, 1)))
        for line in scenario.lines_for(self.browser) if scenario else ():
            await harness.do(line.action, line.settings)
        harness.evidence.dialog_answer = False

    async def finish(self) -> None:
        if self._is_installed:
            self._is_installed = False
            self.warnings |= dict.fromkeys(self.harness.known_problems(self._plan.settings).warnings)
            site = self.harness.site
            self.called.update(self.harness.engine.journal.call_counts)
            self.unanswered.update(self.harness.process.proxy.traffic.unanswered)
            self.placeholders.update(
                url
                for url in site.placeholder_urls
                if site.shows_placeholder(url) and is_meant_for(self.harness.build, url)
            )
            self.coverage |= await self.harness.coverage()
            self._judge.release(is_fit=self.harness.engine.alive and self.breakdown in (None, _HAS_LEFT))

    async def do(self, action: Action[Outcome]) -> str | None:
        """Return why it could not be done."""
        try:
            async with self._guarded():
                return (await self.harness.do(action, self._plan.settings)).failure
        except Refusal as refusal:
            self.interruptions += refusal.code == SurfaceNotOpen.code
            return refusal.sentence
        except EngineError as error:
            self._note(error)
            self.interruptions += isinstance(error, SurfaceNotOpen) or self.breakdown == _TOO_MANY_TABS
            return str(error)

    async def wait_for_timers(self, seconds: float | None = None) -> None:
        limit = min(seconds or self._plan.settings.settle, self._plan.settings.settle)
        try:
            async with self._guarded():
                await self.harness.settler(limit, ignore_repeats=True).settle()
        except EngineError as error:
            self._note(error)

    async def look(self) -> None:
        self.sight = Sight()
        if self.breakdown:
            return
        try:
            async with self._guarded():
                presence = await self.harness.engine.presence()
                if presence.state == "running" and not presence.reloads:
                    self.sight = await self._read()
                    self.ever_offered |= self.sight.offers
                    self.menu_items_left |= self.sight.menu.out_of_reach if self.sight.menu else {}
                else:
                    self.breakdown = _HAS_LEFT
        except (EngineError, Refusal) as error:
            self._note(error)
            self.breakdown = self.breakdown or str(error)

    @property
    def has_left(self) -> bool:
        """It has reloaded or removed itself, as a user may ask it to. Its pages then throw through no fault."""
        return self.breakdown == _HAS_LEFT

    def errors(self) -> list[Note]:
        return [*self.harness.known_problems(self._plan.settings).errors, *filter(None, [self._crash])]

    def listened(self) -> Iterator[str]:
        for call in self.harness.engine.journal.call_counts:
            if found := _LISTENER.fullmatch(call):
                yield f"{_SAME_API.get(found[1], found[1])}.{found[2]}"

    def calls(self, pattern: str) -> int:
        return sum(count for name, count in self.harness.engine.journal.call_counts.items() if re.search(pattern, name))

    @asynccontextmanager
    async def _guarded(self) -> AsyncIterator[None]:
        """A browser that is opening tabs without end soon answers nothing, so it is ended at once."""

        async def interrupt(limit: asyncio.Timeout) -> None:
            while not self._has_too_many_tabs:
                await asyncio.sleep(_TAB_POLL_SECONDS)
            limit.reschedule(0)

        if self.breakdown == _TOO_MANY_TABS:
            raise NotResponding(_TOO_MANY_TABS)
        try:
            async with self.harness.guarded(), asyncio.timeout(None) as limit:
                watching = asyncio.create_task(interrupt(limit))
                try:
                    yield
                finally:
                    watching.cancel()
        except TimeoutError:
            if not limit.expired():
                raise
        if limit.expired() or self._has_too_many_tabs:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.harness.coverage(), _LAST_COVERAGE_SECONDS)
            await self.harness.process.stop()
            raise NotResponding(_TOO_MANY_TABS)

    @property
    def _has_too_many_tabs(self) -> bool:
        return self.calls(_OPENS_A_TAB) - self._tabs_closed > _MOST_TABS

    def _note(self, error: Exception) -> None:
        if isinstance(error, BrowserDied):
            self._crash = Note("The extension brought the browser down.")
        if isinstance(error, NotResponding | BrowserUnavailable):
            self.breakdown = str(error)

    async def _read(self) -> Sight:
        harness, controls = self.harness, self.harness.engine.controls
        tabs = [tab.url for tab in await controls.tabs()]
        harness.evidence.note_opened(tabs)
        self._tabs_closed = self.calls(_OPENS_A_TAB) - len(tabs)
        page, view = None, None
        with suppress(SurfaceNotOpen):
            shown = harness.shown().page
            view = await shown.view()
            if is_own_address(view.url) or self._has_code_in(view.url):
                page = self._page_at(view.url, await shown.controls())
        return Sight(
            page,
            tabs,
            Menu(await controls.menu_items(), self.browser.family) if self.calls(r"[mM]enus\.create") else None,
            await controls.alarms() if self.calls(r"alarms\.create") else [],
            next(reversed(await controls.notifications()), None) if self.calls(r"notifications\.create") else None,
            await self._effects.read(view, tabs) if self.compares else {},
        )

    def _has_code_in(self, url: str) -> bool:
        is_added = self.calls(r"executeScript$|[rR]egister\w*$")
        return url.startswith("http") and bool(is_added or has_content_script_for(self.harness.build.manifest, url))

    def _page_at(self, url: str, controls: list[PageControl]) -> ShownPage:
        at_top = {control.selector for control in controls if not control.in_frame}
        controls = [replace(one, selector="") if one.in_frame and one.selector in at_top else one for one in controls]
        if is_own_address(url):
            return ShownPage(file_of(url), True, tuple(controls))
        served = self.harness.site.answer(url.partition("#")[0])
        files = [*fixture_pages().values(), served.file] if isinstance(served, Answer) else []
        own = frozenset[tuple[str, str]]().union(*map(_elements_in, files)) or None
        added = [
            one
            for one in controls
            if one.selector == WHOLE_PAGE or one.events or not (own is None or one.in_frame or _is_among(one, own))
        ]
        # What a script adds to every page is tried on one of them, and again where the page's rules are strict.
        fixture = self.harness.site.fixture_at(url)
        return ShownPage(urlsplit(url).netloc + f"/{fixture}" * (fixture in _SET_APART), False, tuple(added))


_HAS_LEFT = "The extension reloaded or removed itself."
_TOO_MANY_TABS = f"The extension opened more than {_MOST_TABS} tabs."
_SET_APART = ("strict", "media")


@cache
def _elements_in(page: Path) -> frozenset[tuple[str, str]]:
    """Each element's tag, with its id, its name and its text."""
    from lxml import html

    elements = (one for one in html.fromstring(page.read_bytes() or b"<p>").iter() if isinstance(one.tag, str))
    return frozenset(
        (str(one.tag), word)
        for one in elements
        for word in (
            one.get("id"),
            one.get("name"),
            one.get("aria-label"),
            " ".join(str(one.xpath("string()")).split())[:60],
        )
        if word
    )


def _is_among(control: PageControl, elements: frozenset[tuple[str, str]]) -> bool:
    return any((control.tag, word) in elements for word in (control.label, control.hint.partition(" ")[0]))
