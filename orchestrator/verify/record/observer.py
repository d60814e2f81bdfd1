"""Reads what a step has left behind. It asks only for what may have changed, since each question is a round trip."""

import re
from collections import Counter
from collections.abc import Awaitable, Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice, takewhile
from typing import Any, TypeVar
from urllib.parse import urlsplit

from engines.base import Wait, file_of, is_own_address
from engines.controls import finished_downloads
from engines.errors import EngineError, SurfaceNotOpen
from engines.page import PageView
from engines.page_controls import PageControl
from engines.snapshot import rows_of
from manifest_adapters.code import Code
from manifest_adapters.surfaces import declared_surfaces
from orchestrator.errors import Refusal
from orchestrator.harness.actions.showing import Open
from orchestrator.harness.harness import Harness
from orchestrator.harness.menu_rules import Menu
from orchestrator.harness.network.site import BLANK
from orchestrator.harness.network.traffic import Request
from orchestrator.harness.settle import SettlerMemory
from orchestrator.harness.visits import has_content_script_for
from orchestrator.json_values import quoted
from orchestrator.notes import Note
from orchestrator.verify.compare.observed import LISTS, Observed, as_rows, portable
from orchestrator.verify.record.forms import read_form
from orchestrator.verify.record.host_page import HostReader
from orchestrator.verify.record.loading import read_loading
from orchestrator.verify.record.offers import (
    SHOWN_IN_A_VIEWER,
    Offers,
    PageControls,
    controls_at,
    controls_on_recorded_page,
    short_texts_in,
)
from orchestrator.verify.record.packaged_pages import PackagedPage, packaged_pages
from orchestrator.verify.record.screen import read_screen
from orchestrator.verify.record.selector_reading import SelectorReader
from orchestrator.verify.record.step_report import picture_after, repeated_errors
from orchestrator.verify.record.storage_calls import read_storage_calls
from orchestrator.verify.record.tally import read_tally
from orchestrator.verify.record.trace import Look, Observation, Source, Task, identity_of, short_timers
from orchestrator.verify.record.words import WordReader, frames_on_host
from orchestrator.workspace.settings import OPENABLE, Settings

T = TypeVar("T")

WRITES = r"\.(set|remove|clear)$"
MESSAGES = re.compile(r"runtime\.(sendMessage|connect)$")
_LISTENER = re.compile(r"chrome\.(\w+)\.([\w.]+)\.addListener")
_SAME_API = {"browserAction": "action", "menus": "contextMenus"}
_ASKS_A_TAB = r"tabs\.(sendMessage|connect)$|\.executeScript$"
_WEB_OR_OWN = re.compile(r"https?:|\w+-extension:")
_TREE_ROWS_KEPT = 200


class Observer:
    def __init__(self, harness: Harness, settings: Settings) -> None:
        self._harness = harness
        self._settings = settings
        self._host = HostReader(harness)
        self._selectors = SelectorReader(harness, self._host)
        self._is_named: dict[str, bool] = {}
        self._words = WordReader(harness, self.calls)
        self._calls: Counter[str] = Counter()
        self._errors: set[Hashable] = set()
        self._judged_at: Hashable = None
        self._last_request: Request | None = None
        self._journal_began = 0.0
        self._answers: dict[str, tuple[Hashable, Any]] = {}
        self._shared: dict[Hashable, Any] = {}
        self._moves_outside_the_page = self._outlasting_waits = 0

    def calls(self, pattern: str) -> int:
        counts = self._harness.engine.journal.call_counts
        return sum(count for name, count in list(counts.items()) if re.search(pattern, name))

    def without_asking(self, task: Task, read: dict[str, Any]) -> Observation:
        """`read` is from `ask`. The rest is known already, even of a browser that has hung or died."""
        harness, journal = self._harness, self._harness.engine.journal
        counts = journal.call_counts.copy()
        calls, self._calls = frozenset(name for name in counts if counts[name] != self._calls[name]), counts
        outlasting = harness.evidence.settling.get(None, SettlerMemory()).endless_waits
        waits_before, self._outlasting_waits = self._outlasting_waits, len(outlasting)
        url, action = (harness.host and harness.host.url) or "", task.action
        is_exploring = task.source is Source.EXPLORING
        has_asked = is_exploring and harness.site.shows_placeholder(url) and self.calls(_ASKS_A_TAB)
        opened = action.surface if is_exploring and isinstance(action, Open) else OPENABLE[0]
        return Observation(
            self._new_errors(),
            calls,
            url,
            harness.surface.name if harness.surface else None,
            self._timers,
            len(outlasting) > waits_before,
            frozenset(journal.late_listeners),
            bool(journal.dialogs),
            journal.used_randomness,
            url if has_asked else None,
            None if opened in OPENABLE else self._packaged_pages.get(file_of(opened)),
            is_exploring and (url == BLANK or (bool(url) and harness.site.fixture_at(url) in SHOWN_IN_A_VIEWER)),
            loops=journal.loops.take_longest(),
            host_signs=self._host.signs(),
            requests=self._new_requests(),
            **read,
        )

    async def ask(self, task: Task, has_failed: bool) -> dict[str, Any]:
        """The fields of an `Observation` that the task's `look` names."""
        harness, look = self._harness, task.look
        self._moves_outside_the_page += not hasattr(task.action, "host")
        read: dict[str, Any] = {}
        if Look.VISITS in look:
            read["visits"] = await harness.visits()
        if Look.PAGE in look and not has_failed and (shown := harness.surface or harness.host):
            view = read["view"] = await harness.observe(shown, screenshot=Look.PICTURE in look)
            parts = {"text": view.text} | ({} if shown.name else {"url": view.url, "markup": view.markup})
            read["compared"] = {} if view.closed else self.portable({"surfaces": {shown.name or "content": parts}})
        if Look.SCREEN in look and not has_failed:
            read["screen"] = await read_screen(
                harness, tries_dark=Look.DARK in look, is_new=isinstance(task.action, Open)
            )
        if Look.SURFACES in look:
            read["surfaces"] = tuple(await harness.engine.surfaces())
        if Look.STORAGE in look:
            read["storage"] = await harness.engine.storage()
            read["compared"] = self.portable({"storage": read["storage"]})
        if Look.FORM in look:
            read["form"] = await read_form(harness, with_export=Look.EXPORT in look)
        if Look.HOST_PAGE in look:
            read["host_page"] = await self._host.read(task.action)
        if Look.TALLY in look:
            read["tally"] = await read_tally(harness)
        if Look.LOADING in look:
            read["loading"] = await read_loading(harness)
        if Look.STORAGE_CALLS in look:
            read["storage_calls"] = read_storage_calls(harness)
        if Look.SELECTORS in look:
            read["selectors"] = await self._selectors.read()
        if Look.WEB_STORAGE in look:
            read["storage"] = read.get("storage", {}) | await harness.engine.web_storage()
        if look & (Look.EFFECTS | Look.OFFERS) and not (Look.UNLESS_DUE in look and short_timers(self._timers)):
            read |= await self._ask_about_use(look)
        if (Look.FRAMES in look or "offers" in read) and not harness.surface:
            read["frame_texts"] = await self._frame_texts()
        if Look.WORDS in look:
            copied = read["effects"]["clipboard"] if "effects" in read else await self._copied()
            read["words"] = await self._words.read(copied, self._downloads())
        return read

    async def ask_for_the_report(self, task: Task, has_failed: bool) -> dict[str, Any]:
        """A page that has closed or hung gives no picture and no tree. That never fails the run."""
        read: dict[str, Any] = {}
        on_host = getattr(task.action, "host", False)
        if Look.PICTURE in task.look and Look.PAGE not in task.look:
            with suppress(EngineError, Refusal):
                read["repeated_errors"] = repeated_errors(self._harness)
                read |= await self._ask_about_use(Look.EFFECTS)
                tabs = [tab.url for tab in await self._harness.engine.controls.tabs()]
                read["uncompared"] = self.portable(await self._lists(tabs) | await self._harness.engine.web_storage())
            with suppress(EngineError, Refusal):
                read["screenshot"], read["layout"] = await picture_after(self._harness, task, has_failed)
        with suppress(EngineError, Refusal):
            if has_failed and task.source is Source.SCENARIO:
                rows = islice(rows_of(await self._harness.shown(on_host).page.snapshot()), _TREE_ROWS_KEPT)
                lines = (f"{'  ' * row.depth}{row.role} {quoted(row.name) if row.name else ''}" for row in rows)
                read["tree"] = "\n".join(map(str.rstrip, lines))
        return read

    def portable(self, values: dict[str, Any]) -> Observed:
        return portable(self._harness.build.manifest, values)

    @property
    def _timers(self) -> tuple[Wait, ...]:
        """Those whose clock we can move."""
        return tuple(one for one in self._harness.engine.journal.timers if one.due_at is not None)

    def _new_requests(self) -> tuple[Request, ...]:
        ended, site = self._harness.process.proxy.traffic.requests, self._harness.site
        new = list(takewhile(lambda one: one is not self._last_request, reversed(ended)))
        self._last_request = new[0] if new else self._last_request
        by_scripts = (one for one in reversed(new) if self._may_be_own(one))
        return tuple(one for one in by_scripts if not (one.status == 200 and site.shows_fixture(one.url)))

    def _may_be_own(self, request: Request) -> bool:
        """A content script's request looks like a recorded page's own, so there the code must name its address."""
        site = self._harness.site
        if not request.is_from_a_script or request.url in site.placeholder_urls:
            return False
        if not site.replay.has_origin_of(referer := dict(request.headers).get("referer", "")):
            return True
        parts = urlsplit(request.url)
        longest = max(re.findall(r"/[a-z_-]+", parts.path, re.IGNORECASE), key=len, default="/")
        name = longest if parts.netloc == urlsplit(referer).netloc else parts.netloc
        if name not in self._is_named:
            self._is_named[name] = bool(Code.of(self._harness.build.files).mentioning(name))
        return self._is_named[name]

    def _new_errors(self) -> tuple[Note, ...]:
        harness, journal = self._harness, self._harness.engine.journal
        counts = len(journal.problems), len(journal.late_replies), len(journal.failed_requests)
        state = *counts, len(harness.evidence.opened_files), journal.began
        if state == self._judged_at:
            return ()
        if journal.began != self._journal_began:
            self._journal_began, self._errors = journal.began, set()
        self._judged_at = state
        new = tuple(
            one for one in harness.known_problems(self._settings).errors if identity_of(one) not in self._errors
        )
        self._errors.update(map(identity_of, new))
        return new

    async def _ask_about_use(self, look: Look) -> dict[str, Any]:
        harness, read = self._harness, dict[str, Any]()
        tabs = tuple(tab.url for tab in await harness.engine.controls.tabs())
        harness.evidence.note_opened(tabs)
        view, page = None, None
        with suppress(SurfaceNotOpen):
            shown = harness.shown().page
            view = await shown.view()
            if Look.OFFERS in look and (is_own_address(view.url) or self._has_code_in(view.url)):
                page = self._page_at(view.url, await shown.controls())
        if Look.EFFECTS in look:
            read["effects"] = await self._effects(view, tabs)
        if Look.OFFERS in look:
            await harness.engine.collect_coverage()
            read["offers"] = await self._offers(page, tabs)
            read["functions_run"] = sum(map(len, harness.engine.journal.ran.in_files.values()))
        return read

    async def _frame_texts(self) -> dict[str, str]:
        views = []
        for frame in await frames_on_host(self._harness):
            with suppress(SurfaceNotOpen):
                views.append(await frame.view())
        return {file_of(view.url): view.text for view in views}

    async def _offers(self, page: PageControls | None, tabs: tuple[str, ...]) -> Offers:
        engine, controls, family = self._harness.engine, self._harness.engine.controls, self._harness.browser.family

        async def menu() -> Menu:
            return Menu(await controls.menu_items(), family)

        listeners = filter(None, map(_LISTENER.fullmatch, list(engine.journal.call_counts)))
        return Offers(
            page,
            tuple(
                await self._if_changed("surfaces", r"\.set(Popup|Options|Panel)", engine.surfaces, always=True) or ()
            ),
            tabs,
            await self._if_changed("menu", r"[mM]enus\.(create|update|remove)", menu),
            tuple(await self._if_changed("alarms", r"alarms\.(create|clear)", controls.alarms) or ()),
            next(reversed(await self._notifications()), None),
            self._one(frozenset(f"{_SAME_API.get(found[1], found[1])}.{found[2]}" for found in listeners)),
        )

    async def _effects(self, view: PageView | None, tabs: Iterable[str]) -> Observed:
        harness, controls = self._harness, self._harness.engine.controls

        async def storage() -> Observed:
            return self.portable(await harness.engine.storage())

        stored = await self._if_changed(
            "storage", rf"\.storage\..*{WRITES}", storage, always=self.calls(r"\.storage\.") > 0
        )
        own_tab = file_of(view.url) if view and is_own_address(view.url) else None
        name = (harness.surface and harness.surface.name) or own_tab or "content"
        found = self.portable(
            {
                "surfaces": {name: {"text": view.text}} if view else {},
                "badge": await self._if_changed("badge", r"\.setBadgeText", controls.badge) or "",
                "clipboard": await self._copied(),
                **{name: list(set(rows)) for name, rows in (await self._lists(tabs)).items()},
            }
        )
        return {
            "storage": stored or {"local": {}, "sync": {}, "session": {}},
            **found,
            **{name: as_rows(found[name]) for name in LISTS},
        }

    async def _copied(self) -> str:
        return await self._harness.engine.controls.clipboard() if self._may_copy else ""

    def _downloads(self) -> list[str]:
        folder = self._harness.engine.controls.download_folder
        return [path.relative_to(folder).as_posix() for path in finished_downloads(folder)]

    async def _lists(self, tabs: Iterable[str]) -> dict[str, list[str]]:
        harness = self._harness
        return {
            "tabs": list(filter(self._is_compared, tabs)),
            "requests": [
                f"{one.method} {one.url.partition('?')[0]}"
                for one in harness.process.proxy.traffic.requests
                if self._may_be_own(one)
            ],
            "downloads": self._downloads(),
            "notifications": [f"{one.title}: {one.message}" for one in await self._notifications()],
        }

    async def _notifications(self) -> list[Any]:
        return await self._harness.engine.controls.notifications() if self.calls(r"notifications\.create") else []

    async def _if_changed(
        self, name: str, changed_by: str, ask: Callable[[], Awaitable[T]], *, always: bool = False
    ) -> T | None:
        """None until the extension has called that API. Going to another page or causing an event may change it too."""
        if not (always or self.calls(changed_by)):
            return None
        state = self.calls(changed_by), self._moves_outside_the_page
        before_at, before = self._answers.get(name, (None, None))
        if state != before_at:
            # An equal value is kept once, so that a long trace stays small.
            now = await ask()
            self._answers[name] = state, before if now == before else now
        answer: T = self._answers[name][1]
        return answer

    def _one(self, value: T) -> T:
        kept: T = self._shared.setdefault(value, value)
        return kept

    def _page_at(self, url: str, controls: list[PageControl]) -> PageControls:
        at_top = {control.selector for control in controls if not control.in_frame}
        controls = [replace(one, selector="") if one.in_frame and one.selector in at_top else one for one in controls]
        controls, site = list(map(self._one, controls)), self._harness.site
        if site.shows_recording(url):
            return self._one(controls_on_recorded_page(url, controls, site.content_at(url) or b"", self._own_texts))
        return self._one(controls_at(url, controls, site, self._harness.browser.family))

    @cached_property
    def _own_texts(self) -> frozenset[str]:
        return short_texts_in(self._harness.build.files)

    def _has_code_in(self, url: str) -> bool:
        is_added = self.calls(r"executeScript$|[rR]egister\w*$")
        return url.startswith("http") and bool(is_added or has_content_script_for(self._harness.build.manifest, url))

    def _is_compared(self, url: str) -> bool:
        """Each browser shows the surfaces in its own way."""
        surfaces = map(file_of, declared_surfaces(self._harness.build.manifest).values())
        is_surface = is_own_address(url) and file_of(url) in surfaces
        return bool(_WEB_OR_OWN.match(url)) and "-stand-ins/" not in url and not is_surface

    @cached_property
    def _may_copy(self) -> bool:
        return bool(Code.of(self._harness.build.files).mentioning("clipboard", "execCommand"))

    @cached_property
    def _packaged_pages(self) -> dict[str, PackagedPage]:
        return packaged_pages(self._harness.build)
