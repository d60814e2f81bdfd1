"""State that a stopped background loses: what a second visit finds, against a run that left it awake."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from orchestrator.harness.actions.lifecycle import Suspend
from orchestrator.json_values import ABSENT, quoted
from orchestrator.notes import Note
from orchestrator.verify.checks.check import Check, Finding, Level, Probe, Runs, runs_to_rule_out_chance
from orchestrator.verify.compare.observed import Observed, comparable_mismatches, joined
from orchestrator.verify.compare.values import mismatches
from orchestrator.verify.record.own_actions import EndVisit, WakeBackground
from orchestrator.verify.record.trace import Step, Trace

_ADVICE = "The browser stops an idle background, and its variables go with it. Keep such state in chrome.storage."


def probes(trace: Trace) -> Iterator[Probe]:
    second = _second_visit(trace)
    # An error after the stop is a finding of its own, and explains whatever follows.
    if second and not (trace.conditions.is_old_version or any(step.seen.errors for step in second)):
        first = takewhile(lambda step: step is not second[0], trace.steps)
        yield Probe(tuple(step.task for step in (*first, *(one for one in second if one.action != Suspend()))))


def findings(runs: Runs) -> Iterator[Finding]:
    """A count of visits moves in both runs, and so is no loss."""
    for browser, stopped in runs.traces.items():
        trace = stopped[0]
        for probe in probes(trace):
            left, right = (
                [_found_by(_second_visit(one)) for one in own] for own in (runs.probed[browser, probe], stopped)
            )
            if not all((*left, *right)):
                continue
            woken = _found_by([step for step in trace.steps if isinstance(step.action, WakeBackground)])
            moved_by_a_start = {one.where for one in mismatches([right[0]], [woken])}
            for one in comparable_mismatches(left, right):
                is_gain = one.left is ABSENT or (one.where in moved_by_a_start and _grew(one.left, one.right))
                lead = (
                    "Stopping the background adds to what is stored"
                    if is_gain
                    else "State was lost when the background stopped"
                )
                message = (
                    f"{lead}: {one.where} is then {quoted(one.right)}, but {quoted(one.left)} if it keeps running."
                )
                note = Note(message, realm="background", explanation=None if is_gain else _ADVICE, kind="lost-state")
                level, runs_needed = Level.WARNING if is_gain else Level.ERROR, runs_to_rule_out_chance(trace)
                yield Finding(note, (trace,), len(trace.steps), frozenset([one.where]), level, runs_needed)


def _second_visit(trace: Trace) -> Sequence[Step]:
    ends = [index + 1 for index, step in enumerate(trace.steps) if isinstance(step.action, EndVisit) and step.is_done]
    return trace.steps[ends[0] : ends[1]] if len(ends) > 1 else ()


def _found_by(steps: Sequence[Step]) -> Observed:
    return joined(step.seen.compared for step in steps)


def _grew(awake: Any, stopped: Any) -> bool:
    """A background may count or log its own starts."""
    if type(awake) is type(stopped) is int:
        return bool(stopped == awake + 1)
    return isinstance(awake, list) and isinstance(stopped, list) and len(stopped) > len(awake)


CHECK = Check("lost-state", findings, probes)
