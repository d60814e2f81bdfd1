"""Runs the checks over traces, and takes each new finding through the replayer for as long as there is time."""

from collections import Counter
from collections.abc import Awaitable, Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import combinations

from orchestrator.browsers import Browser
from orchestrator.verify.checks import differences, errors, unfinished_steps
from orchestrator.verify.checks.all import CHECKS
from orchestrator.verify.checks.check import Check, Finding, Level, Probe, Runs, no_probes
from orchestrator.verify.checks.support.made_up import minding_what_is_made_up, plain_keys
from orchestrator.verify.compare.values import Mismatch
from orchestrator.verify.confirm.case import Case, as_replay
from orchestrator.verify.confirm.replayer import OutOfTime, Replayer, all_or_first_failure
from orchestrator.verify.record.own_actions import UpdateTo
from orchestrator.verify.record.trace import Conditions, Tasks, Trace
from orchestrator.verify.result import Difference, Run

_MOST_AT_ONE_PLACE = 2


class Cases:
    def __init__(self, replayer: Replayer, settle: float, of_use: Iterable[Check] = ()) -> None:
        """`of_use` are the silent checks that judge each replay too."""
        self.all: list[Case] = []
        self.passed_over: list[Case] = []
        """Differences that were not replayed, since enough had been confirmed at the same place."""
        self._with_no_probes = [
            minding_what_is_made_up(check) for check in (*CHECKS, *of_use) if check.probes is no_probes
        ]
        self._replayer = replayer
        self._settle = settle
        self._is_certain: dict[Hashable, bool] = {}
        self._replays_judged = 0

    def know_what_was_found(self, runs: Sequence[Run], differing: Iterable[Difference] = ()) -> None:
        """So that it is not reported again."""
        for run in runs:
            for note in run.all_errors:
                self._know(errors.CHECK, [run.browser], [errors.cause_of(note)], is_certain=not note.doubt)
            usual = Runs({run.browser: [run.recorded]} if run.recorded else {})
            for check in self._with_no_probes:
                for found in check.findings(usual):
                    self._know(check, [run.browser], found.keys, is_certain=_is_certain(found))
        for one in differing:
            keys = differences.keys_of(Mismatch(one.where, *list(one.by_browser.values())[:2]))
            for pair in combinations((run.browser for run in runs), 2):
                self._know(differences.CHECK, pair, keys, is_certain=True)

    def _know(self, check: Check, browsers: Iterable[Browser], keys: Iterable[Hashable], *, is_certain: bool) -> bool:
        """Returns whether it is news. A certain finding is news after one in doubt with the same key."""
        names = [(check.name, frozenset(browsers), key) for key in keys]
        is_news = any(self._is_certain.get(name, -1) < is_certain for name in names)
        self._is_certain |= {name: is_certain or self._is_certain.get(name, False) for name in names}
        return is_news

    def _is_news(self, check: Check, found: Finding) -> bool:
        browsers = [trace.browser for trace in found.traces]
        return self._know(check, browsers, found.keys, is_certain=_is_certain(found))

    async def judge(
        self, traces: Mapping[Browser, Trace], checks: Iterable[Check], *, merges: bool = True, is_replay: bool = False
    ) -> None:
        """`merges`: findings that share a key are one."""
        for check in checks:
            wanted = {browser: Probe(trace.tasks, trace.conditions) for browser, trace in traces.items()}
            runs = Runs({browser: [trace] for browser, trace in traces.items()})
            if any(any(check.probes(trace)) for trace in traces.values()):
                runs = await self._replayer.runs_for(check, wanted)
            for found in sorted(check.findings(runs), key=lambda one: merges and not _is_certain(one)):
                if _is_of_the_old_version(found) or self._is_known_without_its_route(check, found):
                    continue
                # The replayer has already played such a trace's steps twice.
                if check.name == unfinished_steps.CHECK.name and is_replay:
                    found = replace(found, runs_needed=0)
                if self._is_news(check, found) or not merges:
                    self.all.append(Case(check, found, self._replayer, self._settle, is_experiment=False))

    def _is_known_without_its_route(self, check: Check, found: Finding) -> bool:
        browsers = frozenset(trace.browser for trace in found.traces)
        return any((check.name, browsers, key) in self._is_certain for key in plain_keys(found))

    async def experiment(self, check: Check, explored: Trace, tasks: Tasks) -> bool:
        """On a new installation that starts as `explored` did. Returns whether it found something new."""
        probe = Probe((*explored.tasks[: explored.exploring_starts_at], *as_replay(check, tasks)))
        found = check.findings(await self._replayer.runs_for(check, {explored.browser: probe}))
        new = [one for one in found if self._is_news(check, one)]
        self.all += (Case(check, one, self._replayer, self._settle, is_experiment=True) for one in new)
        return bool(new)

    async def confirm(self) -> None:
        """Those of one browser come first, side by side. What a replay shows by the way is a finding too."""
        handled = 0
        with suppress(OutOfTime):
            await self._judge_replays()
            # An error stands without a replay. What only a check has seen is lost or a warning if the time runs out.
            while new := sorted(self.all[handled:], key=lambda case: not case.check.finds):
                handled = len(self.all)
                for thoroughly in (False, True):
                    await self._for_each(partial(Case.confirm, thoroughly=thoroughly), new)
                    await self._for_each(Case.shorten, new)
                await self._judge_replays()
        await self._judge_replays()

    async def _judge_replays(self) -> None:
        replays, self._replays_judged = self._replayer.replays[self._replays_judged :], len(self._replayer.replays)
        for trace in replays:
            if trace.conditions == Conditions(trace.conditions.is_old_version):
                await self.judge({trace.browser: trace}, self._with_no_probes, is_replay=True)

    async def _for_each(self, work: Callable[[Case], Awaitable[None]], cases: Sequence[Case]) -> None:
        async def in_turn(own: Iterable[Case]) -> None:
            for case in own:
                if not self._is_needless(case):
                    await work(case)

        browsers = dict.fromkeys(case.browsers for case in cases if len(case.browsers) == 1)
        await all_or_first_failure(in_turn([case for case in cases if case.browsers == one]) for one in browsers)
        await in_turn(case for case in cases if len(case.browsers) > 1)

    def _is_needless(self, case: Case) -> bool:
        confirmed = Counter(one.found.where for one in self.all if one.comes_again)
        if case.comes_again is None and case.found.where and confirmed[case.found.where] >= _MOST_AT_ONE_PLACE:
            case.comes_again = False
            self.passed_over.append(case)
        return case.comes_again is False


def _is_of_the_old_version(found: Finding) -> bool:
    trace = found.traces[0]
    has_updated = any(isinstance(step.action, UpdateTo) for step in trace.steps[: found.length])
    return trace.conditions.is_old_version and not has_updated


def _is_certain(found: Finding) -> bool:
    return not found.note.doubt and found.level is not Level.WARNING
