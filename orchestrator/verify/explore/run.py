"""Adds what exploring finds to an extension's verdict: walk in each browser, judge the traces, confirm the findings."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product

from engines.events import GUEST
from orchestrator.browsers import Browser
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.showing import Navigate, Open
from orchestrator.harness.actions.state import ListErrors
from orchestrator.harness.coverage import Coverage
from orchestrator.notes import Note, distinct
from orchestrator.text import counted
from orchestrator.verify.checks.all import checks_of_use, look_for, silent_checks
from orchestrator.verify.checks.host_page import script_seconds
from orchestrator.verify.confirm.case import Case
from orchestrator.verify.confirm.cases import Cases
from orchestrator.verify.confirm.replayer import Replayer, all_or_first_failure
from orchestrator.verify.confirm.reporting import is_left_open, lines_of, with_cases
from orchestrator.verify.explore.experiments import run_experiments
from orchestrator.verify.explore.unreached import not_reached
from orchestrator.verify.explore.walk import OUT_OF_TIME, MoveQueue, Setup, Walk
from orchestrator.verify.judge import COMPARING, OF_ONE_BROWSER, Judge, cut_short
from orchestrator.verify.plan import Plan
from orchestrator.verify.record.own_actions import OwnAction
from orchestrator.verify.record.trace import Look, Source, Trace
from orchestrator.verify.record.usual_steps import QUICK_START, scenario_tasks
from orchestrator.verify.result import Explored, ExtensionResult, NotReached, Run, StepSeen
from orchestrator.workspace.settings import OPENABLE

_MOST_PICTURED = 6
_FEWEST_MOVES = 5
# On a large extension one run of a check takes ten seconds, and a dozen checks want one.
_BUDGETS_FOR_THE_CHECKS = 2

Timelines = dict[tuple[str, ...], tuple[StepSeen, ...]]
"""By each finding's lines."""


async def explored(result: ExtensionResult, plan: Plan, judges: Mapping[Browser, Judge]) -> ExtensionResult:
    result = _with_plain_steps(result)
    usable = [run for run in result.runs if can_be_explored(run)]
    walks, look = [], Look.OFFERS | Look.EFFECTS | look_for(checks_of_use(plan.settings))
    for run in usable:
        setup = Setup((QUICK_START, *scenario_tasks(plan, run.browser)), look, checks=(*silent_checks(plan.settings),))
        walks.append(Walk(judges[run.browser].installer, plan, setup))
    return await walked(result, plan, judges, walks) if walks else result


def can_be_explored(run: Run) -> bool:
    return run.install == "applied" and not (run.hung or run.stopped_by or run.failed_step)


async def walked(
    result: ExtensionResult,
    plan: Plan,
    judges: Mapping[Browser, Judge],
    walks: Sequence[Walk],
    further: Sequence[Trace] = (),
) -> ExtensionResult:
    """With what these walks and `further` traces show, beyond what the runs have found."""
    began, budget = time.monotonic(), plan.settings.budget
    followers = [MoveQueue() for _ in walks[1:]]
    following = (walk.run(budget, leader=queue) for walk, queue in zip(walks[1:], followers, strict=True))
    endings = await asyncio.gather(walks[0].run(budget, followers=followers), *following, return_exceptions=True)
    for walk, ending in zip(walks, endings, strict=True):
        if isinstance(ending, Exception):
            result = cut_short(result, [walk.browser], "Exploring", ending)

    walked_until = max(time.monotonic(), began + budget)
    replayer = Replayer({walk.browser: judges[walk.browser].installer for walk in walks}, plan, further)
    of_use = [check for check in walks[0].setup.checks if check.judges_all_use]
    cases = Cases(replayer, plan.settings.settle, of_use)
    cases.know_what_was_found(result.runs, result.differences)
    timelines: dict[Browser, Timelines] = {}
    try:
        for trace in (*(trace for walk in walks for trace in walk.traces), *further):
            await cases.judge({trace.browser: trace}, (*OF_ONE_BROWSER, *of_use))
        passed = {run.browser for run in result.runs if run.verdict == "PASS"}
        for one, other in combinations([walk for walk in walks if walk.browser in passed], 2):
            # One browser may have started anew where the other did not. Only moves that both traces hold are compared.
            for pair in product(one.traces, other.traces):
                await cases.judge({trace.browser: trace for trace in pair}, COMPARING)
        plan.on_stage("checking for faults that throw nothing")
        replayer.deadline = walked_until + budget * _BUDGETS_FOR_THE_CHECKS
        untried = await run_experiments(walks, cases)
        for walk, left in zip(walks, untried, strict=True):
            walk.missed += left
            walk.has_finished &= not left
        plan.on_stage("confirming what exploring found")
        replayer.deadline = max(time.monotonic(), walked_until) + budget
        await cases.confirm()
        replayer.deadline = float("inf")
        if plan.screenshots:
            plan.on_stage("taking pictures of what exploring found")
            starts = {walk.browser: walk.traces[0] for walk in walks if walk.traces}
            pictured = await all_or_first_failure(_timelines(cases.all, trace) for trace in starts.values())
            timelines = dict(zip(starts, pictured, strict=True))
    except Exception as error:
        result = cut_short(result, [walk.browser for walk in walks], "Confirming what exploring found", error)
    result = with_cases(result, cases.all, plan.settings, has_steps=True)

    def completed(run: Run) -> Run:
        if not (walk := next((one for one in walks if one.browser == run.browser), None)):
            return run
        left_open = [case for case in cases.all if is_left_open(case) and run.browser in case.browsers]
        further = (f"Further differences in {one.found.where}" for one in cases.passed_over)
        walk.missed += (NotReached(what, "Those that are reported there may cause them.") for what in further)
        seconds = time.monotonic() - began
        return replace(
            _with_what_ran(run, walk, left_open, replayer.replays, counts=plan.settings.explore),
            finding_traces={**run.finding_traces, **timelines.get(run.browser, {})},
            rung_seconds={**run.rung_seconds, "hands": run.rung_seconds.get("hands", 0) + seconds},
            seconds=run.seconds + seconds,
        )

    return replace(result, runs=tuple(map(completed, result.runs)))


async def _timelines(cases: Sequence[Case], started_as: Trace) -> Timelines:
    by_lines = {lines_of(case): case for case in cases if case.comes_again and case.tasks}
    return {lines: await case.timeline(started_as) for lines, case in list(by_lines.items())[:_MOST_PICTURED]}


def _with_what_ran(run: Run, walk: Walk, left_open: Sequence[Case], replays: Sequence[Trace], *, counts: bool) -> Run:
    coverage = run.coverage or Coverage()
    for trace in walk.traces:
        coverage |= trace.coverage or Coverage()
    said = {(note.location, note.message) for note in (*run.warnings, *run.all_errors)}
    warnings = distinct(note for trace in walk.traces for note in trace.problems.warnings)
    run = replace(
        run.with_notes((), (one for one in warnings if (one.location, one.message) not in said)), coverage=coverage
    )
    steps = [step for trace in walk.traces for step in trace.steps[len(walk.setup.tasks) :] if step.is_done]
    left = len(walk.agenda.pending) + sum(one.why == OUT_OF_TIME for one in walk.missed)
    if left > walk.moves_made and walk.moves_made < _FEWEST_MOVES:
        message = (
            f"Exploring made only {counted(walk.moves_made, 'move')} before its time was up, and {left} were left."
        )
        run = run.with_notes([Note(message, "hands", doubt="Give a longer --budget.", kind="unfinished")])
    earlier = run.explored or Explored(0, complete=True)
    unconfirmed = (NotReached(f"Confirming this: {case.found.note.message}", OUT_OF_TIME) for case in left_open)
    so_far = Explored(
        earlier.actions + sum(not isinstance(step.action, PassTime | OwnAction) for step in steps),
        earlier.complete and walk.has_finished and not (left_open or walk.has_lost_moves),
        tuple(dict.fromkeys([*earlier.not_reached, *not_reached(walk, coverage), *unconfirmed])),
        earlier.left + left,
        earlier.made + walk.moves_made,
        earlier.script_seconds or script_seconds(one for one in replays if one.browser == run.browser),
    )
    return replace(run, explored=so_far) if counts else run


def _with_plain_steps(result: ExtensionResult) -> ExtensionResult:
    """A scenario is followed by the usual visit, which meets again what that visit has met."""

    def steps_to(run: Run, realm: str | None, surface: str | None) -> tuple[str, ...]:
        shown = Navigate() if realm == GUEST or surface == "content" else ListErrors()
        trace = run.recorded
        played = (trace.line_of(one) for one in trace.steps if one.task.source is Source.SCENARIO) if trace else ()
        return (*played, (Open(str(surface)) if surface in OPENABLE[1:] else shown).line)

    def with_steps(run: Run, note: Note) -> Note:
        is_in_use = note.rung in ("errors", "eyes", "hands") and note.kind is None
        return replace(note, steps=steps_to(run, note.realm, note.surface)) if is_in_use else note

    runs = (replace(run, errors=tuple(with_steps(run, note) for note in run.errors)) for run in result.runs)
    differences = (replace(one, steps=steps_to(result.runs[0], None, one.surface)) for one in result.differences)
    return replace(result, runs=tuple(runs), differences=tuple(differences))
