"""Adds what exploring finds to an extension's verdict."""

import asyncio
import logging
import time
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from engines.errors import EngineError
from orchestrator.browsers import Browser
from orchestrator.errors import BuildError, Refusal, unexpected
from orchestrator.harness.coverage import Coverage
from orchestrator.notes import Note, distinct
from orchestrator.verify.differences import with_difference
from orchestrator.verify.explore.effects import expectation_for
from orchestrator.verify.explore.findings import error_found, scenario_lines, steps_of_a_plain_error
from orchestrator.verify.explore.moves import Move, Steps
from orchestrator.verify.explore.replay import OutOfTime, Replayer
from orchestrator.verify.explore.side import Side
from orchestrator.verify.explore.unreached import not_reached
from orchestrator.verify.explore.walk import ErrorSeen, MismatchSeen, Walk, cause_of
from orchestrator.verify.judge import Judge
from orchestrator.verify.result import Explored, ExtensionResult, Run
from orchestrator.verify.rungs.step import Plan
from orchestrator.verify.trace import Tracer

_MOST_TRACED, _BRIEF_WAIT_SECONDS = 6, 0.2
_NO_REPLAY = "It came once while exploring, and did not come again on a new installation."
_NO_TIME = "The time was up before it could be confirmed on a new installation. Give a longer --budget."


async def explored(result: ExtensionResult, plan: Plan, judges: Mapping[Browser, Judge]) -> ExtensionResult:
    result = _with_plain_steps(result, plan)
    usable = [run for run in result.runs if can_be_explored(run)]
    if not usable:
        return result
    compares = [run for run in usable if run.verdict == "PASS"]
    sides = {Side(judges[run.browser], plan, compares=len(compares) > 1 and run in compares): run for run in usable}
    return await walked(result, plan, sides, lambda _: True)


async def walked(
    result: ExtensionResult,
    plan: Plan,
    sides: Mapping[Side, Run],
    is_wanted: Callable[[Move], bool],
    further: Iterable[Move] = (),
) -> ExtensionResult:
    """With what a walk finds in these browsers, beyond what their runs have found."""
    known: dict[Side, set[Hashable]] = {
        side: {(cause_of(note), doubted) for note in run.all_errors for doubted in (True, bool(note.doubt))}
        for side, run in sides.items()
    }
    walk = Walk(list(sides), plan, known, {one.where for one in result.differences}, is_wanted)
    walk.agenda.add(further)
    report, began = _Report(result, plan), time.monotonic()
    try:
        await walk.run(plan.settings.budget)
        await report.confirm(walk, Replayer(plan.settings.budget))
        if plan.screenshots:
            await report.add_traces(walk.sides)
    except Exception as error:
        # What was found so far stands, and the other extensions still get their verdicts.
        if not isinstance(error, EngineError | Refusal | BuildError):
            logging.exception("Exploring failed")
            error = unexpected(error)
        for side in sides:
            side.breakdown = str(error)
            cut_short = Note(f"Exploring was cut short: {error}", "hands", doubt="Run it again.", kind="unfinished")
            report.add(side, errors=[cut_short])
    await asyncio.gather(*(side.finish() for side in sides))
    for side in sides:
        report.add_what_ran(side, walk, time.monotonic() - began)
    return report.result


def can_be_explored(run: Run) -> bool:
    return run.install == "applied" and not (run.hung or run.stopped_by or run.failed_step)


def _with_plain_steps(result: ExtensionResult, plan: Plan) -> ExtensionResult:
    def with_steps(run: Run, note: Note) -> Note:
        is_in_use = note.rung in ("errors", "eyes", "hands") and note.kind is None
        return replace(note, steps=steps_of_a_plain_error(note, plan, run.browser)) if is_in_use else note

    runs = (replace(run, errors=tuple(with_steps(run, note) for note in run.errors)) for run in result.runs)
    differences = (
        replace(one, steps=steps_of_a_plain_error(Note("", surface=one.surface), plan, result.runs[0].browser))
        for one in result.differences
    )
    return replace(result, runs=tuple(runs), differences=tuple(differences))


class _Report:
    def __init__(self, result: ExtensionResult, plan: Plan) -> None:
        self.result = result
        self._plan = plan
        self._found: dict[tuple[str, ...], Steps] = {}

    async def confirm(self, walk: Walk, replayer: Replayer) -> None:
        """Every finding is confirmed before any is cut down, and the errors come first."""
        self._plan.on_stage("confirming what exploring found")
        errors = await asyncio.gather(*(self._confirmed_errors(side, walk, replayer) for side in walk.sides))
        await asyncio.gather(*(self._add_errors(found, replayer) for found in errors))
        for seen in walk.mismatches:
            try:
                await self._add_difference(seen, replayer)
            except OutOfTime:
                walk.leave_unconfirmed(seen)

    async def _confirmed_errors(self, side: Side, walk: Walk, replayer: Replayer) -> list[tuple[ErrorSeen, Steps]]:
        confirmed = []
        own = [seen for seen in walk.errors if seen.side is side]
        certain = {cause_of(seen.note) for seen in own if not seen.note.doubt}
        for seen in sorted(own, key=lambda seen: bool(seen.note.doubt)):
            if seen.note.doubt and cause_of(seen.note) in certain:
                continue
            whole = tuple(done.action for done in seen.trail)
            lines = scenario_lines(whole, side, answers_dialogs=True)
            try:
                steps = await replayer.confirm_error(seen)
            except OutOfTime:
                self.add(side, errors=[replace(seen.note, doubt=seen.note.doubt or _NO_TIME, steps=lines)])
                continue
            if steps is None:
                self.add(side, warnings=[replace(seen.note, explanation=_NO_REPLAY, doubt=None)])
            else:
                confirmed.append((seen, steps))
        return confirmed

    async def _add_errors(self, confirmed: list[tuple[ErrorSeen, Steps]], replayer: Replayer) -> None:
        for seen, found in confirmed:
            steps = await replayer.shortened(found, partial(replayer.brings_error, seen))
            note = error_found(seen, steps, replayer.opens_a_dialog(steps))
            self._found[note.steps] = steps
            self.add(seen.side, errors=[note])

    async def _add_difference(self, seen: MismatchSeen, replayer: Replayer) -> None:
        if not (confirmed := await replayer.confirm_mismatch(seen)):
            return
        found, mismatch = confirmed
        steps = await replayer.shortened(found, partial(replayer.brings_mismatch, seen, mismatch))
        expected = (*steps, *filter(None, [expectation_for(mismatch)]))
        lines = scenario_lines(expected, seen.sides[0], answers_dialogs=replayer.opens_a_dialog(steps))
        self._found[lines] = steps
        values = dict(zip((side.browser for side in seen.sides), (mismatch.left, mismatch.right), strict=True))
        self.result = with_difference(self.result, mismatch.where, values, self._plan.settings.strict, lines)

    async def add_traces(self, sides: Sequence[Side]) -> None:
        """Each finding's steps once more in every browser, with a picture after each."""

        async def trace(side: Side) -> None:
            for lines, steps in list(self._found.items())[:_MOST_TRACED]:
                await side.install_anew()
                tracer = Tracer(side.harness, self._plan.settings)
                await tracer.begin()
                for number, step in enumerate(steps, 1):
                    refusal = await side.do(step)
                    await side.wait_for_timers(None if number == len(steps) else _BRIEF_WAIT_SECONDS)
                    await tracer.after(step, refusal)
                    if refusal:
                        break
                run = self._run_of(side)
                self._change(side, replace(run, finding_traces={**run.finding_traces, lines: tuple(tracer.steps)}))

        self._plan.on_stage("taking pictures of what exploring found")
        await asyncio.gather(*map(trace, sides))

    def add(self, side: Side, errors: list[Note] | None = None, warnings: list[Note] | None = None) -> None:
        self._change(side, self._run_of(side).with_notes(errors or (), warnings or ()))

    def add_what_ran(self, side: Side, walk: Walk, seconds: float) -> None:
        run = self._run_of(side)
        coverage = (run.coverage or Coverage()) | side.coverage
        earlier = run.explored or Explored(0, complete=True)
        missed = tuple(dict.fromkeys([*earlier.not_reached, *not_reached(walk, side, coverage)]))
        is_complete = earlier.complete and walk.is_complete
        so_far = Explored(earlier.actions + walk.actions[side], is_complete, missed)
        said = {(note.location, note.message) for note in (*run.warnings, *run.errors)}
        self._change(
            side,
            replace(
                run,
                warnings=(*run.warnings, *distinct(n for n in side.warnings if (n.location, n.message) not in said)),
                coverage=coverage,
                explored=so_far if self._plan.settings.explore else None,
                rung_seconds={**run.rung_seconds, "hands": run.rung_seconds.get("hands", 0) + seconds},
                seconds=run.seconds + seconds,
            ),
        )

    def _run_of(self, side: Side) -> Run:
        return next(run for run in self.result.runs if run.browser == side.browser)

    def _change(self, side: Side, changed: Run) -> None:
        runs = tuple(changed if run.browser == side.browser else run for run in self.result.runs)
        self.result = replace(self.result, runs=runs)
