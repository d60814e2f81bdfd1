"""Finds moves: at first in the package, and then in what the browser offers after each step."""

from collections.abc import Collection, Hashable, Iterator, Sequence

from engines.base import file_of, is_own_address
from engines.page_controls import WHOLE_PAGE
from manifest_adapters.code import Code
from manifest_adapters.surfaces import declared_surfaces
from orchestrator.harness.actions.showing import Navigate, Open, UseTabs
from orchestrator.harness.harness import Harness
from orchestrator.verify.explore import event_moves, places
from orchestrator.verify.explore.inputs import keys_sought, shortcuts_in_tables
from orchestrator.verify.explore.moves import FIRST, Location, Move
from orchestrator.verify.explore.page_moves import moves_in, shortcut_moves
from orchestrator.verify.explore.rule_moves import rule_moves
from orchestrator.verify.record.offers import Offers, PageControls
from orchestrator.verify.record.packaged_pages import packaged_pages
from orchestrator.verify.record.trace import Step
from orchestrator.verify.result import NotReached
from orchestrator.workspace.settings import Settings

# The extension may open these itself, with what they need.
_ROUND_OF_PACKAGED_PAGES = FIRST + 2


def own_tab(url: str) -> UseTabs | None:
    return UseTabs(f"*/{file_of(url)}") if is_own_address(url) and "-stand-ins/" not in url else None


class MoveFinder:
    def __init__(self, harness: Harness, settings: Settings, start: Sequence[Step]) -> None:
        """Among `start` is a step that has looked at the visits."""
        self.build = build = harness.build
        self.visits = next(step.seen.visits for step in reversed(start) if step.seen.visits)
        self.ever_offered: set[Hashable] = set()
        self.events: set[str] = set()
        self.passed_over: dict[Hashable, NotReached] = {}
        """What we saw and made no move for, by what it would need to be on offer."""
        self._opened = settings.open
        self._has_own_page = harness.site.network.page is not None
        self.main_site = Navigate() if self._has_own_page else Navigate(self.visits.main)
        self._sites = [] if self._has_own_page else places.named_sites(build, self.visits)
        self._keys = keys_sought(Code.of(build.files))
        self._shortcuts = shortcuts_in_tables(Code.of(build.files))
        self._packaged = packaged_pages(build)
        self._surface_files = {file_of(page) for page in declared_surfaces(build.manifest).values()}
        self._pages_seen: set[str] = set()
        self._listed: set[Hashable] = set()
        self._last = Offers()

    def has_seen(self, page: str) -> bool:
        return page in self._pages_seen

    def can_open_directly(self, file: str) -> bool:
        return file in self.build.files and not (file in self._packaged and self._packaged[file].reads_its_address)

    def first_moves(self) -> Iterator[Move]:
        if "content" in self._opened and not self._has_own_page:
            yield from places.host_moves(self.build, self.visits)
        if not self._has_own_page:
            moves, passed_over = rule_moves(self.build)
            self.passed_over |= {one: one for one in passed_over}
            yield from moves
        for page in self._packaged.values():
            if page.why_not_opened:
                self.passed_over["tab", page.file] = NotReached(f"The page {page.file}", page.why_not_opened)
            else:
                yield Move(Open(page.file), (), Location(page=Open(page.file)), _ROUND_OF_PACKAGED_PAGES)

    def event_moves(self, offers: Offers, calls: Collection[str]) -> Iterator[Move]:
        """And those that open a surface, which the extension may have set just now."""
        if not (self.events.issuperset(offers.events) and "events" in self._listed):
            self._listed.add("events")
            self.events |= offers.events
            yield from event_moves.event_moves(self.build.manifest, self.events, self._sites, self.visits.main)
        yield from event_moves.restart_moves(self.events, calls)
        if surfaces := [name for name in offers.surfaces if name in self._opened and name not in self._listed]:
            self._listed.update(surfaces)
            yield from places.surface_moves(surfaces, self._sites, over_blank_page="content" in self._opened)

    def moves_on_offer(self, offers: Offers, location: Location) -> Iterator[Move]:
        last, self._last = self._last, offers
        self.ever_offered |= offers.keys
        if offers.page and offers.page is not last.page and (offers.page.is_own or "content" in self._opened):
            yield from self._moves_in(offers.page, location)
        if offers.menu and offers.menu is not last.menu:
            for item, reason in offers.menu.out_of_reach.items():
                why = f"The browser offers it on no page of ours: {reason}."
                self.passed_over["menu", item] = NotReached(f"The menu item {item}", why)
            yield from event_moves.menu_moves(offers.menu)
        for name in offers.alarms:
            yield from event_moves.alarm_moves(name)
        if offers.notification:
            yield from event_moves.notification_moves(offers.notification)
        for url in offers.tabs:
            if (tab := own_tab(url)) and file_of(url) not in self._pages_seen | self._surface_files:
                yield Move(tab, (), Location(page=tab), needs=("tab", file_of(url)))

    def _moves_in(self, page: PageControls, location: Location) -> Iterator[Move]:
        self._pages_seen.add(page.name)
        for control in page.controls:
            if control.selector == WHOLE_PAGE and control.unlisted:
                what = f"{control.unlisted} more controls in {page.name}"
                self.passed_over["unlisted", page.name] = NotReached(what, "Only a page's first controls are listed.")
            if control.covered:
                what = f"{control.selector or control.label} in {page.name}"
                self.passed_over[page.key_of(control)] = NotReached(what, "Another element covered it.")
            elif page.is_own and control.kind in ("file", "password"):
                needs = "a login" if control.kind == "password" else "a file of yours. Choose one in a scenario"
                what = f"What follows the {control.kind} field in {page.name}"
                self.passed_over[control.kind, page.name] = NotReached(what, f"It needs {needs}.")
        uses = {(key, one.events, one.choices): one for key, one in page.usable.items()}
        new = [control for use, control in uses.items() if use not in self._listed]
        self._listed.update(uses)
        yield from shortcut_moves(page, location, self._shortcuts) if new else ()
        yield from moves_in(page, new, location, self._keys)
