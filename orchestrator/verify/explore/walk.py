"""Makes each move in all the browsers at once, and notes the errors and mismatches that follow each step."""

import asyncio
import re
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from engines.base import file_of, is_own_address
from engines.events import BACKGROUND
from manifest_adapters.code import Code
from manifest_adapters.surfaces import declared_surfaces
from orchestrator.errors import Refusal
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.interacting import Click
from orchestrator.harness.actions.lifecycle import Restart, Suspend
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.actions.showing import Navigate, Open, UseTabs
from orchestrator.notes import Note
from orchestrator.verify.compare.confirm import candidates
from orchestrator.verify.explore import event_moves, places
from orchestrator.verify.explore.agenda import Agenda
from orchestrator.verify.explore.inputs import keys_sought
from orchestrator.verify.explore.moves import AFTER_THE_OTHERS, AGAIN, FIRST, Move, Place, Steps
from orchestrator.verify.explore.page_moves import emptying, moves_in, refilling
from orchestrator.verify.explore.side import Side
from orchestrator.verify.explore.trail import Done
from orchestrator.verify.result import NotReached
from orchestrator.verify.rungs.step import Plan

OUT_OF_TIME = "The budget ran out."
_QUESTIONS_TO_A_TAB = r"tabs\.(sendMessage|connect)$|\.executeScript$"
_MESSAGES = r"runtime\.(sendMessage|connect)$"
_WRITES = r"\.(set|remove|clear)$"
_TABS_LEFT_OPEN = 5
_LATER_WAIT_SECONDS = 1.0
_LONGEST_WAY = 6
_LONGEST_WRITTEN_LINE = 200


@dataclass(frozen=True)
class ErrorSeen:
    side: Side
    note: Note
    trail: tuple[Done, ...]


@dataclass(frozen=True)
class MismatchSeen:
    sides: tuple[Side, Side]
    wheres: tuple[str, ...]
    trail: tuple[Done, ...]


def cause_of(note: Note) -> Hashable:
    """Equal for two errors that one fault gave."""
    if not note.line:
        return note.file, re.sub(r"\d+|\w+://\S+", "", note.message)
    is_minified = (note.column or 0) > _LONGEST_WRITTEN_LINE
    return note.location, note.column if is_minified else None


def _variation_of(move: Move) -> Hashable:
    first = move.key[0] if isinstance(move.key, tuple) else None
    return first if first in ("accepted", "stopped", "again", "retried") else None


def _is_passed_on(note: Note, errors: Sequence[Note]) -> bool:
    """What a message's listener throws comes to its sender too."""
    text = note.message.rpartition("Error: ")[2]
    return note.realm != BACKGROUND and any(one.realm == BACKGROUND and one.message.endswith(text) for one in errors)


class Walk:
    def __init__(
        self,
        sides: Sequence[Side],
        plan: Plan,
        known: dict[Side, set[Hashable]],
        differing: set[str],
        is_wanted: Callable[[Move], bool],
        *,
        repeats: bool = True,
    ) -> None:
        """`known` are the causes of the errors that have been reported, and `differing` the places of differences."""
        self.sides = sides
        self.agenda = Agenda(is_wanted)
        self._repeats = repeats
        self.actions = dict.fromkeys(sides, 0)
        self.errors: list[ErrorSeen] = []
        self.mismatches: list[MismatchSeen] = []
        self.missed: list[NotReached] = []
        self.listened: set[str] = set()
        self.pages_seen: set[str] = set()
        self.controls_left: set[tuple[str, str]] = set()
        """A page, and a kind of field in it for which we have nothing real."""
        self._has_unconfirmed = False
        self._end = 0.0
        self._last_move: Move | None = None
        self._plan = plan
        self._known = known
        self._differing = differing
        self._waited_in: set[Place] = set()
        self._writers: list[Place] = []
        self._site_at: dict[str, Navigate | None] = {}

    async def run(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds
        await self._install_anew()
        await self._list_places()
        await self._look(None)
        if broken := next((side for side in self.sides if side.breakdown and not side.errors()), None):
            raise Refusal("not-explored", f"{broken.browser.title} could not be used: {broken.breakdown}")
        while not self._is_out_of_time and (move := self.agenda.next(self._is_at_hand)):
            is_needless = self._is_needless(move)
            if self._may_have_timers and not is_needless and (not self._is_at_hand(move) or Suspend() in move.steps):
                await self._wait_for_timers()
                continue
            self.agenda.pending.remove(move)
            if not is_needless:
                await self._make(move)
            await self._tidy()
            if not self.agenda.pending and self._may_have_timers:
                await self._wait_for_timers()

    @property
    def is_complete(self) -> bool:
        return not (self.agenda.pending or self._has_unconfirmed or any(one.why == OUT_OF_TIME for one in self.missed))

    def trail_of(self, side: Side) -> list[Done]:
        return self._trails[side]

    def leave_unconfirmed(self, seen: MismatchSeen) -> None:
        self._has_unconfirmed = True
        self.missed.append(NotReached(f"Confirming a difference in {seen.wheres[0]}", OUT_OF_TIME))

    @property
    def _is_out_of_time(self) -> bool:
        return time.monotonic() >= self._end

    async def _install_anew(self) -> None:
        await asyncio.gather(*(side.install_anew() for side in self.sides))
        self._trails: dict[Side, list[Done]] = {side: [] for side in self.sides}
        self._place, self._last_move, self._may_have_timers = Place(), None, False
        self._site_url = await self.sides[0].harness.engine.host_url()
        self._site_at[self._site_url] = None

    async def _list_places(self) -> None:
        harness, opened = self.sides[0].harness, self._plan.settings.open
        build, visits = harness.build, await harness.visits()
        has_own_page = harness.site.network.page is not None
        self._main = Navigate() if has_own_page else Navigate(visits.main)
        self._sites = [] if has_own_page else places.named_sites(build, visits)
        self._keys = keys_sought(Code.of(build.files))
        self._surface_files = {file_of(page) for page in declared_surfaces(build.manifest).values()}
        surfaces = [name for side in self.sides for name in await side.harness.engine.surfaces() if name in opened]
        self.agenda.add(self._event_moves())
        self.agenda.add(places.surface_moves(list(dict.fromkeys(surfaces)), self._sites))
        if "content" in opened and not has_own_page:
            self.agenda.add(places.host_moves(visits))
        if not has_own_page:
            self.agenda.add(Move(site, (), Place(site), AFTER_THE_OTHERS) for site in places.sites_of_rules(build))
        # The extension may open these itself, with what they need.
        pages = map(Open, places.packaged_pages(build))
        self.agenda.add(Move(page, (), Place(page=page), FIRST + 1 + AFTER_THE_OTHERS) for page in pages)

    def _event_moves(self) -> Iterator[Move]:
        self.listened.update(event for side in self.sides for event in side.listened())
        return event_moves.event_moves(self.sides[0].harness.build.manifest, self.listened, self._sites)

    def _offering(self, move: Move) -> list[Side]:
        return [side for side in self.sides if move.needs is None or move.needs in side.sight.offers]

    def _offered_by(self, move: Move) -> list[Side]:
        return [side for side in self.sides if move.needs in side.ever_offered]

    def _is_at_hand(self, move: Move) -> bool:
        if move.place.page and move.needs:
            # One browser's popup may have closed, where another's has stayed open.
            offering = self._offering(move)
            return bool(offering) and all(side in offering or side.sight.page for side in self._offered_by(move))
        # The browser's events need only the site. A surface may stay open over it.
        is_there = self._place == move.place or (self._place.site == move.place.site and not move.place.page)
        return is_there and self._shows_site and bool(self._offering(move))

    @property
    def _shows_site(self) -> bool:
        hosts = (side.harness.host for side in self.sides)
        has_tab = all(self._site_url in side.sight.tabs for side in self.sides)
        return has_tab and all(host and host.url == self._site_url for host in hosts)

    def _is_needless(self, move: Move) -> bool:
        if move.writes_seen is not None:
            return all(place == move.place for place in self._writers[move.writes_seen :])
        return not move.steps and isinstance(move.place.page, Open) and move.place.page.surface in self.pages_seen

    async def _make(self, move: Move) -> None:
        self._last_move = move
        if not await self._reach(move, _LONGEST_WAY):
            gone = "It was no longer on offer when its turn came."
            self.missed.append(NotReached(move.name, OUT_OF_TIME if self._is_out_of_time else gone))
            return
        self._last_move, sides = move, self._offering(move)
        page = sides[0].sight.page
        is_button = bool(page and move.needs and move.twice and isinstance(move.steps[0], Click))
        filled = refilling(page) if page and is_button else ()
        messages = sum(side.calls(_MESSAGES) for side in sides)
        steps = self._steps_of(move)
        interruptions = sum(side.interruptions for side in sides)
        for step in (*filled, *steps):
            refusal = await self._do(step, sides)
            if sum(side.interruptions for side in sides) > interruptions and _variation_of(move) is None:
                self.agenda.add([replace(move, key=("retried", move.key), round=max(move.round, AGAIN))])
                return
            if refusal and step in steps and not isinstance(step, Suspend):
                if move.key != ("stopped", move.steps[1:]):
                    self.missed.append(NotReached(move.name, refusal))
                return
        has_asked = any(side.harness.engine.journal.dialogs for side in sides)
        has_sent = sum(side.calls(_MESSAGES) for side in sides) > messages
        if move.twice and self._repeats and not has_asked and (still := self._offering(move)):
            await self._do(self._steps_of(move)[-1], still)
        self.agenda.add(self._variations(move, has_asked, has_sent, emptying(page) if page and is_button else ()))

    def _steps_of(self, move: Move) -> Steps:
        page = next((side.sight.page for side in self._offering(move)), None)
        return page.steps_of(move) if page else move.steps

    def _variations(self, move: Move, has_asked: bool, has_sent: bool, emptied: Steps) -> Iterator[Move]:
        """The same move with its dialog accepted, the background stopped, the fields empty, or other settings."""
        if not move.steps or _variation_of(move) not in (None, "retried"):
            return
        *before, last = move.steps
        if has_asked and hasattr(last, "accept"):
            accepting = (*before, replace(last, accept=True))  # type: ignore[call-arg]
            yield replace(move, key=("accepted", move.key), steps=accepting)
        if has_sent and move.needs:
            yield replace(move, key=("stopped", move.key), steps=(Suspend(), *move.steps), round=AGAIN, twice=False)
        again = replace(move, key=("again", move.key), round=AGAIN, twice=False)
        if move.control and move.control.kind == "checkbox":
            yield replace(again, twice=True)
        elif emptied:
            yield replace(again, steps=(*emptied, *move.steps))
        elif move.twice and move.needs and not has_sent:
            yield replace(again, writes_seen=len(self._writers))

    async def _reach(self, move: Move, depth: int) -> bool:
        """Go to its place, and if need be make the move that first brought it about."""
        cause = move.cause if move.needs and depth and move.cause and move.cause.steps else None
        if not self._is_at_hand(move) and not (cause and cause.needs and self._is_at_hand(cause)):
            await self._enter(move.place)
        if cause and not self._offering(move) and await self._reach(cause, depth - 1):
            page, sides = self.sides[0].sight.page, self._offering(cause)
            for step in (*(refilling(page) if page and cause.twice and cause.needs else ()), *self._steps_of(cause)):
                await self._do(step, sides)
            if not self._offering(move):
                await self._enter(move.place)
        return bool(self._offering(move)) and not self._is_out_of_time

    async def _enter(self, place: Place) -> None:
        is_tab = isinstance(place.page, UseTabs)
        if not is_tab and (place.site != self._place.site or not self._shows_site or not place.page):
            await self._do(place.site or self._main, self.sides)
        if place.page and await self._do(place.page, self.sides) and isinstance(place.page, UseTabs):
            # Its tab has gone. A page that reads nothing from its address or its opener is the same when we open it.
            file, build = place.page.what.removeprefix("*/"), self.sides[0].harness.build
            if file in build.files and not places.is_opened_for_a_purpose(build, file):
                await self._do(Open(file), self.sides)

    async def _do(self, action: Action[Outcome], sides: Sequence[Side]) -> str | None:
        """Return why it could not be done, if that is so in every browser."""
        sides = [side for side in sides if not side.breakdown]
        if not sides or self._is_out_of_time:
            return OUT_OF_TIME if sides else "The browser had to start again."
        self._plan.on_stage(f"exploring, action {max(self.actions.values()) + 1}: {action.line}")
        way = () if isinstance(action, Navigate) else (self._place.site,)
        way_there = tuple(filter(None, way if isinstance(action, Open) else (*way, self._place.page)))
        writes = [side.calls(_WRITES) for side in sides]
        refusals = await asyncio.gather(*(side.do(action) for side in sides))
        for side, refusal, before in zip(sides, refusals, writes, strict=True):
            if not refusal or side.breakdown:
                self.actions[side] += 1
                self._writers += [self._place] * (side.calls(_WRITES) > before)
                has_asked = side.harness.site.shows_placeholder(self._site_url) and side.calls(_QUESTIONS_TO_A_TAB)
                placeholder = self._site_url if has_asked else None
                self._trails[side].append(Done(action, way_there, side.calls(_WRITES) > before, placeholder))
        if not all(refusals):
            self._may_have_timers = True
            self._note_place(action, sides[refusals.index(None)])
        if not (isinstance(action, Suspend) and not any(side.breakdown for side in sides)):
            await self._look(self._last_move, in_step=len(sides) == len(self.sides) and not any(refusals))
        return refusals[0] if all(refusals) else None

    def _note_place(self, action: Action[Outcome], side: Side) -> None:
        harness = side.harness
        url = (harness.host and harness.host.url) or ""
        if isinstance(action, Navigate) or (isinstance(action, UseTabs) and action.what == "new"):
            shown = action if isinstance(action, Navigate) else Navigate(action.page)
            self._site_at[url] = None if shown == self._main else shown
        site = self._place.site
        if isinstance(action, Navigate | UseTabs | Restart) and url in self._site_at:
            site, self._site_url = self._site_at[url], url
        own_tab = self._own_tab(url)
        self._place = Place(site, Open(harness.surface.name) if harness.surface and harness.surface.name else own_tab)

    def _own_tab(self, url: str) -> UseTabs | None:
        return UseTabs(f"*/{file_of(url)}") if is_own_address(url) and "-stand-ins/" not in url else None

    async def _wait_for_timers(self) -> None:
        """Before a page is left. Long timers are waited for once."""
        seconds = _LATER_WAIT_SECONDS if self._place in self._waited_in else None
        self._waited_in.add(self._place)
        await asyncio.gather(*(side.wait_for_timers(seconds) for side in self.sides if not side.breakdown))
        self._may_have_timers = False
        await self._look(self._last_move)
        await self._tidy()

    async def _look(self, cause: Move | None, *, in_step: bool = True) -> None:
        """`in_step`: every browser has done the last step."""
        await asyncio.gather(*(side.look() for side in self.sides))
        has_failed = self._note_errors()
        if in_step and not has_failed and self._may_have_timers and any(self._new_mismatches()):
            # One browser may merely be the slower.
            await asyncio.gather(*(side.wait_for_timers(_LATER_WAIT_SECONDS) for side in self.sides))
            await asyncio.gather(*(side.look() for side in self.sides))
            has_failed = self._note_errors()
        for pair, wheres in list(self._new_mismatches()):
            self._differing.update(wheres)
            # An error, or a step that only one browser could do, explains it.
            if in_step and not has_failed:
                self.mismatches.append(MismatchSeen(pair, wheres, tuple(self._trails[pair[0]])))
        self.agenda.add(self._event_moves())
        for side in self.sides:
            self.agenda.add(self._moves_on_offer(side), cause)

    def _note_errors(self) -> bool:
        before = len(self.errors)
        for side in (side for side in self.sides if not side.has_left):
            errors = side.errors()
            for note in (note for note in errors if not _is_passed_on(note, errors)):
                if (cause := (cause_of(note), bool(note.doubt))) not in self._known[side]:
                    self._known[side] |= {cause, (cause_of(note), True)}
                    self.errors.append(ErrorSeen(side, note, tuple(self._trails[side])))
        return len(self.errors) > before

    def _new_mismatches(self) -> Iterator[tuple[tuple[Side, Side], tuple[str, ...]]]:
        for left, right in combinations([side for side in self.sides if side.sight.effects], 2):
            found = candidates([left.sight.effects], [right.sight.effects])
            if wheres := tuple(one.where for one in found if one.where not in self._differing):
                yield (left, right), wheres

    def _moves_on_offer(self, side: Side) -> Iterator[Move]:
        sight = side.sight
        if sight.page and (sight.page.is_own or "content" in self._plan.settings.open):
            self.pages_seen.add(sight.page.name)
            kinds = {control.kind for control in sight.page.controls}
            self.controls_left.update((sight.page.name, kind) for kind in kinds & {"file", "password"})
            yield from moves_in(sight.page, self._place, self._keys)
        if sight.menu:
            yield from event_moves.menu_moves(sight.menu, [one.sight.menu for one in self.sides if one.sight.menu])
        for name in sight.alarms:
            yield from event_moves.alarm_moves(name)
        if sight.notification:
            yield from event_moves.notification_moves(sight.notification)
        for url in sight.tabs:
            if (tab := self._own_tab(url)) and file_of(url) not in self.pages_seen | self._surface_files:
                yield Move(tab, (), Place(page=tab), needs=("tab", file_of(url)))

    async def _tidy(self) -> None:
        tabs = max(len(side.sight.tabs) for side in self.sides)
        if self._is_out_of_time:
            return
        if any(side.breakdown for side in self.sides):
            if self._last_move:
                after = f"What follows {self._last_move.name}"
                self.missed += [NotReached(after, side.breakdown) for side in self.sides if side.breakdown]
            await self._install_anew()
            await self._look(None)
        elif tabs > _TABS_LEFT_OPEN:
            await self._do(UseTabs("close", "others"), self.sides)
