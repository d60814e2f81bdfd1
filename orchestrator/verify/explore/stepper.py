"""Does exploring's actions on one installation, lets their timers run, and knows where they have led."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

from engines.base import Wait, file_of
from manifest_adapters.surfaces import declared_surfaces
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.interacting import Press
from orchestrator.harness.actions.lifecycle import Restart
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.actions.showing import Navigate, Open, UseTabs
from orchestrator.harness.network.site import BLANK
from orchestrator.verify.checks.support.ways import is_wait, way_to
from orchestrator.verify.explore.finder import own_tab
from orchestrator.verify.explore.moves import Location, Move
from orchestrator.verify.record.offers import Offers
from orchestrator.verify.record.recorder import Recorder
from orchestrator.verify.record.rule_trial import TryRule
from orchestrator.verify.record.trace import SHORT_SECONDS, Actions, Look, Source, Step, Task, short_timers
from orchestrator.verify.record.usual_steps import must_go_on

_LONGEST_WAIT, _LONGEST_CHAIN_OF_TIMERS = 86_400, 3


class TimeIsUp(Exception):
    pass


class Stepper:
    def __init__(
        self, recorder: Recorder, look: Look, main_site: Navigate, deadline: float, on_step: Callable[[Step], None]
    ) -> None:
        """The recorder's steps so far have shown `main_site`."""
        self.steps = recorder.steps
        self.location = Location()
        self.seen = recorder.steps[-1].seen
        self.offers = Offers()
        self.move_number = 0
        self.has_timers_to_pass = True
        self._recorder = recorder
        self._look = look
        self._main_site = main_site
        self._deadline = deadline
        self._on_step = on_step
        self._site_url = self.seen.host_url
        self._site_at: dict[str, Navigate | None] = {self._site_url: None}
        self._ways_to_tabs: dict[Action[Outcome] | None, Actions] = {}
        self._ticked_in: set[Location] = set()
        self._lengths_passed: set[float] = set()

    def is_offered(self, move: Move) -> bool:
        return move.needs is None or move.needs in self.offers.keys

    def is_at_hand(self, move: Move) -> bool:
        here, there = self.location, move.location
        if not self.is_offered(move):
            return False
        if there.page and move.needs:
            return here.site == there.site or here.site != Navigate(BLANK)
        # The browser's events need only the site. A surface may stay open over it.
        return self._shows_site and (here == there or (here.site == there.site and not there.page))

    async def do(self, action: Action[Outcome], *, is_last: bool = True) -> Step:
        """Only the last of several actions is observed in full."""
        if time.monotonic() >= self._deadline:
            raise TimeIsUp
        self.has_timers_to_pass = True
        # What a shortcut brings on show goes again with the Escape that ends its move.
        brief = (self._look & Look.WORDS) | Look.FRAMES if isinstance(action, Press) else Look.NOTHING
        step = await self._record(action, self._look | Look.UNLESS_DUE if is_last else brief)
        if is_last:
            await self.pass_short_timers()
        return step

    async def enter(self, location: Location) -> bool:
        """Returns whether its page opened."""
        page = location.page
        if not isinstance(page, UseTabs) and not (page and location.site == self.location.site and self._shows_site):
            await self.do(location.site or self._main_site, is_last=page is None)
        return page is None or (await self.do(page)).is_done

    async def pass_time(self, seconds: float) -> Step:
        return await self._record(PassTime(seconds), self._look)

    async def pass_short_timers(self) -> None:
        if due := short_timers(self.seen.timers):
            await self.pass_time(max(map(length_of, due)))

    @property
    def has_a_new_kind_of_timer(self) -> bool:
        return not self._lengths_passed.issuperset(self._timer_lengths(with_repeats=False))

    async def pass_long_timers(self, *, is_leaving: bool = True) -> None:
        """And those that they set. One that repeats gets a few ticks, once in each location, before that is left."""
        with_repeats = is_leaving and self.location not in self._ticked_in
        for _ in range(_LONGEST_CHAIN_OF_TIMERS if self.has_timers_to_pass else 0):
            if not (due := self._timer_lengths(with_repeats=with_repeats)):
                break
            self._lengths_passed.update(due)
            if with_repeats:
                self._ticked_in.add(self.location)
            step = await self.pass_time(max(*due, SHORT_SECONDS))
            if step.unfinished_work or all(one.what != "setTimeout" for one in self.seen.timers):
                break
        self.has_timers_to_pass &= not is_leaving

    def _timer_lengths(self, *, with_repeats: bool) -> list[float]:
        lengths = (length_of(one) for one in self.seen.timers if one.age is None or with_repeats)
        return [seconds for seconds in lengths if seconds <= _LONGEST_WAIT]

    @property
    def _shows_site(self) -> bool:
        return self.seen.host_url == self._site_url and self._site_url in self.offers.tabs

    async def _record(self, action: Action[Outcome], look: Look) -> Step:
        task = Task(action, Source.EXPLORING, look, move=self.move_number, way_there=self._way_for(action))
        step = await must_go_on(self._recorder, task)
        self._note_new_tabs(step)
        self.seen = step.seen if step.seen.offers else replace(step.seen, functions_run=self.seen.functions_run)
        self.offers = step.seen.offers or self.offers
        if step.is_done:
            self._note_location(action)
        self._on_step(step)
        return step

    def _way_for(self, action: Action[Outcome]) -> Actions:
        site, page = self.location.site, self.location.page
        if isinstance(action, Navigate | TryRule):
            return ()
        if isinstance(action, UseTabs) and action in self._ways_to_tabs:
            return tuple(one for one in self._ways_to_tabs[action] if one != action)
        if page in self._ways_to_tabs and not isinstance(action, Open):
            return self._ways_to_tabs[page]
        return tuple(filter(None, (site, None if isinstance(action, Open) else page)))

    def _note_new_tabs(self, step: Step) -> None:
        """A new installation has such a tab only after the action that opened it."""
        for url in (*(step.seen.offers.tabs if step.seen.offers else ()), step.seen.host_url):
            if (tab := own_tab(url)) and tab not in self._ways_to_tabs:
                self._ways_to_tabs[tab] = self._way_to_new(tab, url)

    def _way_to_new(self, tab: UseTabs, url: str) -> Actions:
        if surface := self._surface_at(url):
            return (Open(surface),)
        at = next(at for at in reversed(range(len(self.steps))) if not is_wait(self.steps[at]))
        opener = self.steps[at].action
        opening = (*way_to(self.steps, at), opener) if self.steps[at].is_exploring else ()
        return opening if isinstance(opener, Open) and opener.surface == file_of(url) else (*opening, tab)

    def _surface_at(self, url: str) -> str | None:
        """One that opens in a tab, if that is its plain address."""
        declared = declared_surfaces(self._recorder.harness.build.manifest)
        path = url.split("/", 3)[-1]
        return next((name for name in ("options", "newtab") if file_of(declared.get(name, "?")) == path), None)

    def _note_location(self, action: Action[Outcome]) -> None:
        url, site = self.seen.host_url, self.location.site
        if isinstance(action, Navigate) or (isinstance(action, UseTabs) and action.what == "new"):
            shown = action if isinstance(action, Navigate) else Navigate(action.page)
            self._site_at[url] = None if shown == self._main_site else shown
        if isinstance(action, Navigate | UseTabs | Restart) and url in self._site_at:
            site, self._site_url = self._site_at[url], url
        self.location = Location(site, Open(self.seen.surface) if self.seen.surface else own_tab(url))


def length_of(timer: Wait) -> float:
    """What it was set for, which unlike what is left of it is the same in every run."""
    seconds = max(timer.delay or 0, timer.due_in or 0, 0.1)
    return math.ceil(seconds) if seconds > SHORT_SECONDS else math.ceil(seconds * 10) / 10
