"""A whole comparison: in each browser, play the scenarios and explore, and hand those steps to the search."""

import asyncio
from collections.abc import AsyncIterator, Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field, replace

from engines.errors import EngineError
from engines.selector_uses import Match, Traits
from manifest_adapters.records import Family
from orchestrator.browsers import Browser
from orchestrator.build.builder import Builder
from orchestrator.errors import CannotJudge, Refusal
from orchestrator.harness.actions.expecting import Expectation
from orchestrator.harness.process import Surroundings
from orchestrator.harness.visits import has_content_script_for, plan_visits
from orchestrator.text import counted
from orchestrator.verify.changes.accepted import Accepted
from orchestrator.verify.changes.change import Change, Compared, Shown
from orchestrator.verify.changes.manifests import manifest_changes
from orchestrator.verify.changes.pair import Pair, Variant
from orchestrator.verify.changes.recordings import losses_between
from orchestrator.verify.changes.same_action import StartOn
from orchestrator.verify.changes.search import Method, Search, Sighting
from orchestrator.verify.changes.site_actions import FindNearest, LetPageDraw
from orchestrator.verify.changes.versions import changes_between
from orchestrator.verify.explore.moves import Move
from orchestrator.verify.explore.walk import OUT_OF_TIME, Setup, Walk
from orchestrator.verify.installer import Installer
from orchestrator.verify.plan import Plan
from orchestrator.verify.record.trace import Actions, Look, Source, Task
from orchestrator.verify.record.usual_steps import QUICK_START
from orchestrator.verify.scenario import Scenario

_OF_VERSIONS = Method(changes_between, Look.EFFECTS | Look.OFFERS | Look.PICTURE)
_SITE_LOOK = Look.EFFECTS | Look.OFFERS | Look.SELECTORS
_OF_RECORDINGS = Method(
    losses_between, _SITE_LOOK, pause=(Task(LetPageDraw(), Source.EXPLORING, _SITE_LOOK | Look.PICTURE),)
)
_FEWEST_MOVES = 5
# As shares of the budget, which exploring the old one takes.
_FOR_NEW_MOVES, _FOR_SHORTENING = 0.5, 2


@dataclass(frozen=True)
class Job:
    """`plan` has the new version. `read_steps` parses those of an accepted change."""

    plan: Plan
    surroundings: Surroundings
    scenarios: Sequence[Scenario] = ()
    accepted: Accepted = field(default_factory=Accepted)
    read_steps: Callable[[Sequence[str]], Scenario | None] = lambda _: None


async def compare_versions(job: Job, older: Mapping[Family, Builder]) -> tuple[Compared, ...]:
    async def in_browser(browser: Browser) -> Compared:
        old_plan, new_plan = await asyncio.to_thread(alike_adapted, job.plan, older[browser.family], browser.family)
        installer = Installer(browser, replace(job.surroundings, starts_native_hosts=False))
        pair = Pair(Variant("the old version", installer, old_plan), Variant("the new version", installer, new_plan))
        async with _comparing(job, pair, _OF_VERSIONS) as work:
            await work.between_versions()
        return work.result

    return tuple(await asyncio.gather(*map(in_browser, job.plan.settings.browsers)))


async def compare_recordings(job: Job, old: Surroundings, pages: Mapping[str, bool]) -> tuple[Compared, ...]:
    """`job` has the new recording. `pages` are the old one's, each with whether the new one has it too."""

    async def in_browser(browser: Browser) -> Compared:
        first, second = (
            Installer(browser, replace(one, starts_native_hosts=False, traces_selectors=True))
            for one in (old, job.surroundings)
        )
        second.reused = first.reused
        pair = Pair(Variant("the old recording", first, job.plan), Variant("the new recording", second, job.plan))
        async with _comparing(job, pair, _OF_RECORDINGS) as work:
            await work.between_recordings(pages)
        return work.result

    return tuple(await asyncio.gather(*map(in_browser, job.plan.settings.browsers)))


def alike_adapted(plan: Plan, old: Builder, family: Family) -> tuple[Plan, Plan]:
    """Plans for the old and the new. Were only a folder adapted, and not an archive, that would show as changes."""
    is_adapted = any(builder.build(family, plan.settings.adapt).adapting for builder in (plan.builder, old))
    new = replace(plan, settings=replace(plan.settings, adapt=is_adapted))
    return replace(new, builder=old), new


@asynccontextmanager
async def _comparing(job: Job, pair: Pair, method: Method) -> AsyncIterator["_Work"]:
    """What goes wrong in one browser leaves the others to finish."""
    work = _Work(job, pair, method)
    try:
        yield work
    except (EngineError, Refusal) as error:
        message = error.sentence if isinstance(error, Refusal) else str(error)
        work.result = replace(work.result, stopped_by=CannotJudge(error.code, message))
    finally:
        await pair.old.installer.reused.process.close()


class _Work:
    def __init__(self, job: Job, pair: Pair, method: Method) -> None:
        self.result = Compared(pair.browser)
        self._job = job
        self._pair = pair
        self._method = method
        self._search = Search(pair, method)
        self._budget = job.plan.settings.budget
        self._moves_known: set[Hashable] = set()

    async def between_versions(self) -> None:
        old, new = self._pair.old, self._pair.new
        manifests = [(await one.installer.build(one.plan)).manifest for one in (old, new)]
        self.result = replace(self.result, shown=tuple(map(Shown, manifest_changes(*manifests))))
        old_main, new_main = [await self._main_page_of(one) for one in (old, new)]
        await self._play_scenarios(new_main, lambda _: True)
        await self._explore(old, old_main, self._budget, self._note_move)
        # What the old one has no reason to try, such as a new shortcut.
        known = frozenset(self._moves_known)
        if (await old.installer.build(old.plan)).identity != (await new.installer.build(new.plan)).identity:
            seconds = self._budget * _FOR_NEW_MOVES
            await self._explore(new, new_main, seconds, lambda move: not move.actions or move.key not in known)
        await self._shorten()
        shown = (one.shown(names_start=one.start != StartOn(new_main)) for one in self._search.sightings.values())
        self._finish(shown)

    async def between_recordings(self, pages: Mapping[str, bool]) -> None:
        old, shared = self._pair.old, [url for url, is_in_both in pages.items() if is_in_both]
        manifest = (await old.installer.build(old.plan)).manifest
        await self._main_page_of(old)
        for url in shared:
            self._say(f"visiting {url}")
            await self._search.add(self._search.tasks_for(_start_on(url), ()))
        main = plan_visits(manifest, None, shared).main
        main = main if main in shared else shared[-1]
        # An expectation may name the day's content.
        await self._play_scenarios(main, lambda action: not isinstance(action, Expectation))
        await self._explore(old, main, self._budget, lambda move: _site_of(move) in (None, *shared))
        await self._shorten()
        self._finish(await self._with_nearest_elements())
        if lacking := [url for url in pages if url not in shared and has_content_script_for(manifest, url)]:
            raise Refusal("page-not-recorded", f"The new recording lacks {', '.join(lacking)}. Record it too.")
        if not self._has_worked_on_the_old(any(has_content_script_for(manifest, url) for url in shared)):
            raise Refusal(
                "nothing-to-compare",
                "The extension finds nothing in the old recording's pages, so it could lose nothing. "
                "Record a page that it works on, or give a scenario that uses it there.",
            )

    async def _main_page_of(self, variant: Variant) -> str:
        """It also shows that the browser runs it."""
        self._say(f"starting with {variant.title}")
        with _naming(variant):
            (step,) = (await self._pair.play(variant, (QUICK_START,))).steps
            if not step.seen.visits:
                raise Refusal("not-started", str(step.reason))
        return step.seen.visits.main

    async def _play_scenarios(self, url: str, is_played: Callable[[object], bool]) -> None:
        for scenario in self._job.scenarios:
            self._say(f"playing {scenario.name}")
            actions = tuple(filter(is_played, (line.action for line in scenario.lines_for(self._pair.browser))))
            await self._search.add(self._search.tasks_for(_start_on(url), actions, Source.OLD_SCENARIO))

    def _note_move(self, move: Move) -> bool:
        self._moves_known.add(move.key)
        return True

    async def _explore(self, variant: Variant, url: str, seconds: float, is_wanted: Callable[[Move], bool]) -> None:
        setup = Setup((_start_on(url), *self._method.pause), self._method.look, is_wanted=is_wanted)
        walk = Walk(variant.installer, variant.plan, setup)
        with _naming(variant):
            await walk.run(seconds)
        left = len(walk.agenda.pending) + sum(one.why == OUT_OF_TIME for one in walk.missed)
        made = self.result.moves_made + walk.moves_made
        self.result = replace(self.result, moves_made=made, moves_left=self.result.moves_left + left)
        self._pair.learn_targets(walk.traces)
        self._say("taking the same steps with both")
        for trace in walk.traces:
            await self._search.add(trace.tasks, (variant, trace))

    async def _shorten(self) -> None:
        def steps_for(change: Change) -> Iterator[Actions]:
            for scenario in filter(None, map(self._job.read_steps, self._job.accepted.steps_for(change))):
                yield tuple(line.action for line in scenario.lines)

        self._say("shortening the steps of what changed")
        await self._search.settle_accepted(self._job.accepted.has, steps_for)
        await self._search.shorten(self._budget * _FOR_SHORTENING)

    async def _with_nearest_elements(self) -> list[Shown]:
        by_steps: dict[Hashable, list[Sighting]] = {}
        for one in self._search.sightings.values():
            by_steps.setdefault((one.start, one.actions), []).append(one)
        shown = []
        for group in by_steps.values():
            nearest: dict[Traits | None, Match | None] = {}
            if lost := tuple(one.change.lost for one in group if one.change.lost):
                finding = Task(FindNearest(lost), Source.EXPLORING)
                last = (await self._pair.play(self._pair.new, (*self._search.tasks_like(group[0]), finding))).steps[-1]
                nearest = dict(zip(lost, last.result, strict=True)) if last.task == finding and last.is_done else {}
            shown += [replace(one.shown(names_start=True), nearest=nearest.get(one.change.lost)) for one in group]
        return shown

    def _has_worked_on_the_old(self, has_content_script: bool) -> bool:
        """A script that seeks nothing may still read the page's title or address."""
        steps = (step for played in self._search.first_runs for step in played.olds[0].steps)
        readings = [step.seen.selectors for step in steps if step.seen.selectors]
        if any(one.edits or any(search.found for search in one.searches) for one in readings):
            return True
        return has_content_script and not any(one.searches or one.sheets for one in readings)

    def _finish(self, shown: Iterable[Shown]) -> None:
        result = self.result
        self.result = replace(result, shown=(*result.shown, *shown), steps_left_out=self._search.steps_left_out)
        if reason := self._search.cut_short:
            raise Refusal("unfinished", f"A run ended early, and not every time, so compare again. {reason}")
        if result.moves_left > result.moves_made and result.moves_made < _FEWEST_MOVES:
            made = counted(result.moves_made, "move")
            raise Refusal("unfinished", f"Exploring made only {made} before its time was up. Give a longer --budget.")

    def _say(self, stage: str) -> None:
        self._job.plan.on_stage(f"{self._pair.browser.title}: {stage}")


def _start_on(url: str) -> Task:
    return replace(QUICK_START, action=StartOn(url))


def _site_of(move: Move) -> str | None:
    return move.location.site.fixture if move.location.site else None


@contextmanager
def _naming(variant: Variant) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Refusal(refusal.code, f"With {variant.title}: {refusal.sentence}") from None
