"""State that a stopped background loses: what the same steps find, against a run that left it awake."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, takewhile
from operator import itemgetter
from typing import Any

from orchestrator.harness.actions.expecting import Expectation, ExpectStorage
from orchestrator.harness.actions.expecting_elements import ExpectChecked, ExpectValue
from orchestrator.harness.actions.lifecycle import Suspend
from orchestrator.json_values import ABSENT, quoted
from orchestrator.notes import Note
from orchestrator.verify.checks.check import Check, Finding, Level, Probe, Runs, runs_to_rule_out_chance
from orchestrator.verify.checks.saving import stops
from orchestrator.verify.checks.saving.controls import may_be_a_setting, state_of
from orchestrator.verify.checks.saving.views import has_pending_timer, plain_task
from orchestrator.verify.compare.expectations import expectation_for
from orchestrator.verify.compare.observed import Observed, comparable_mismatches, joined
from orchestrator.verify.compare.stored import leaves
from orchestrator.verify.compare.texts import VARIES
from orchestrator.verify.compare.values import Mismatch, mismatches
from orchestrator.verify.record.own_actions import EndVisit, LastWait, WakeBackground
from orchestrator.verify.record.trace import Look, Step, Task, Trace

NAME = "lost-state"

_ADVICE = (
    "The browser stops an idle background, and its variables go with it. Keep such state in chrome.storage, "
    "and let each listener wait until it has been read."
)
_ONE_MORE_START = Task(Suspend()), Task(WakeBackground(), look=Look.EFFECTS)
_CLOCK_OR_ID = re.compile(
    r"\d{4}-\d\d-\d\dT[\d:.Z+-]+|\d+:\d\d(:\d\d)?|\b[0-9a-f]{8}-[0-9a-f-]{27}|\b(?=[a-z]*\d)[a-z\d]{8,}\b|\d*\.\d{3,}"
    r"|\b[\d.]+ ?(ms|s|secs?|seconds?|mins?|minutes?)\b|\w+-extension://[\w-]+|\b[a-p]{32}\b"
)
_OF_A_CACHE = re.compile(r"cache", re.IGNORECASE)
_A_DURATION = re.compile(r"(?i:elapsed|duration|uptime|took|latency)|Ms$|_ms$")
_LARGEST_COUNT = 10**7


def probes(trace: Trace) -> Iterator[Probe]:
    second = _second_visit(trace)
    # An error after the stop is a finding of its own, and explains whatever follows.
    if second and not (trace.conditions.is_old_version or any(step.seen.errors for step in second)):
        first = takewhile(lambda step: step is not second[0], trace.steps)
        yield Probe(tuple(step.task for step in (*first, *(one for one in second if one.action != Suspend()))))
    elif _stops_in_use(trace):
        awake = (step.task for step in trace.steps if not _is_stop(step))
        yield Probe((*awake, *_ONE_MORE_START), title="With the background left running")


def findings(runs: Runs) -> Iterator[Finding]:
    """A count of visits moves in both runs, and so is no loss."""
    for browser, stopped in runs.traces.items():
        for probe in probes(stopped[0]):
            compare = _after_a_second_visit if _second_visit(stopped[0]) else _in_use
            yield from compare(runs.probed[browser, probe], stopped)


def _after_a_second_visit(awake: Sequence[Trace], stopped: Sequence[Trace]) -> Iterator[Finding]:
    trace = stopped[0]
    left, right = ([_found_by(_second_visit(one)) for one in own] for own in (awake, stopped))
    if not all((*left, *right)):
        return
    woken = _found_by([step for step in trace.steps if isinstance(step.action, WakeBackground)])
    moved_by_a_start = {one.where for one in mismatches([right[0]], [woken])}
    for one in comparable_mismatches(left, right):
        is_gain = _is_gain(one, moved_by_a_start)
        level, runs_needed = Level.WARNING if is_gain else Level.ERROR, runs_to_rule_out_chance(trace)
        yield Finding(_note(one, is_gain), (trace,), len(trace.steps), frozenset([one.where]), level, runs_needed)


def _in_use(awake: Sequence[Trace], stopped: Sequence[Trace]) -> Iterator[Finding]:
    """The first difference, from which the later ones may follow."""
    trace, stops_at = stopped[0], _stops_in_use(stopped[0])
    if any(one.has_ended_early or not one.steps[-1].seen.effects for one in (*awake, *stopped)):
        return
    start, end, woken = (_steady_part(awake[0].steps[at]) for at in (awake[0].exploring_starts_at, -3, -1))
    moved_by_a_start = {one.where for one in mismatches([end], [woken])}
    about_starts = moved_by_a_start - {one.where for one in mismatches([start], [end])}
    kept = [[step for step in one.steps if not _is_stop(step)] for one in (*awake, *stopped)]
    for number, steps in enumerate(zip(*kept, strict=False)):
        length = next(at for at, step in enumerate(trace.steps, 1) if step is steps[len(awake)])
        if len({(step.outcome, bool(step.seen.errors), step.seen.has_work_left) for step in steps}) > 1:
            return
        # While a short timer is pending, one run may only be later than the other.
        if length <= stops_at[0] or any(has_pending_timer(step) or not step.seen.effects for step in steps):
            continue
        values = list(map(_steady_part, steps))
        for one in comparable_mismatches(values[: len(awake)], values[len(awake) :]):
            if _is_an_undone_choice(one, kept[0][:number]):
                return
            if _is_gain(one, moved_by_a_start) or _is_no_state(one, about_starts, bool(moved_by_a_start)):
                continue
            tasks = map(plain_task, trace.steps[trace.exploring_starts_at : length])
            yield Finding(
                _note(one, is_gain=False),
                (trace,),
                length,
                frozenset([NAME]),
                runs_needed=runs_to_rule_out_chance(trace),
                last_line=_expectation(one, values[0], values[len(awake)]),
                guesses=stops.shorter_lists(tuple(task for task in tasks if not isinstance(task.action, LastWait))),
            )
            return


def _stops_in_use(trace: Trace) -> list[int]:
    """Where an experiment has stopped the background. None, unless a browser would have stopped it each time."""
    found = [at for at, step in enumerate(trace.steps) if _is_stop(step)]

    def was_idle(step: Step) -> bool:
        # A background that keeps calling the browser is never stopped.
        is_kept_alive = step.seen.calls and any(one.age is not None for one in step.seen.timers)
        return step.action == stops.IDLE and step.task.move is None and not (step.unfinished_work or is_kept_alive)

    return found if all(trace.steps[at].is_done and was_idle(trace.steps[at - 1]) for at in found) else []


def _is_stop(step: Step) -> bool:
    return step.is_exploring and step.action == Suspend()


def _steady_part(step: Step) -> Observed:
    """Storage, the page and the badge, with no clock or id: the time to see whether those repeat may be lacking."""

    def steady(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: VARIES if _A_DURATION.search(key) else steady(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(steady, value))
        if isinstance(value, str):
            return _CLOCK_OR_ID.sub(VARIES, value)
        return (
            VARIES if isinstance(value, int | float) and (value > _LARGEST_COUNT or round(value, 2) != value) else value
        )

    controls = step.seen.form.controls if step.seen.form else ()
    shown = {"controls": {one.selector: state_of(one) for one in controls if may_be_a_setting(one)}}
    found: Observed = steady(
        {name: step.seen.effects.get(name, {}) for name in ("storage", "surfaces", "badge")} | shown
    )
    return found


def _is_gain(found: Mismatch, moved_by_a_start: set[str]) -> bool:
    """A background may count or log its own starts."""
    awake, stopped = found.left, found.right
    if awake is ABSENT or found.where not in moved_by_a_start:
        return awake is ABSENT
    if type(awake) is type(stopped) is int:
        return bool(stopped > awake)
    return isinstance(awake, list) and isinstance(stopped, list) and len(stopped) > len(awake)


def _is_an_undone_choice(found: Mismatch, earlier: Sequence[Step]) -> bool:
    """Only a page has changed it, and the running background has put it back. `lost-update` reports that."""
    values = ((_stored_at(found.where, step), step.seen.surface) for step in earlier if step.seen.effects)
    changes = [next(same) for value, same in groupby(values, itemgetter(0)) if value is not ABSENT]
    return len(changes) == 2 and [value for value, _ in changes] == [found.left, found.right] and bool(changes[1][1])


def _stored_at(where: str, step: Step) -> Any:
    stored = leaves({"storage": step.seen.effects.get("storage", {})})
    return next((value for path, value in stored.items() if ".".join(path) == where), ABSENT)


def _is_no_state(found: Mismatch, about_starts: set[str], counts_starts: bool) -> bool:
    """What only a start writes, a page's count of the starts, and whether an answer came from a cache."""
    if found.where in about_starts or _OF_A_CACHE.search(f"{found.where} {quoted(found.left)} {quoted(found.right)}"):
        return True
    numbers = [[int(one) for one in re.findall(r"\d{1,9}", str(side))] for side in (found.left, found.right)]
    has_risen = len(numbers[0]) == len(numbers[1]) and numbers[1] > numbers[0]
    return counts_starts and has_risen and not found.where.startswith("storage.")


def _expectation(found: Mismatch, awake: Observed, stopped: Observed) -> Expectation | None:
    kind, _, rest = found.where.partition(".")
    if kind == "controls":
        held = awake[kind][rest]
        if isinstance(held, bool):
            return ExpectChecked(rest, absent=not held)
        return None if VARIES in held else ExpectValue(rest, held)
    if expectation := expectation_for(found):
        return expectation
    # A list whose rows hold clocks: one value of a row will do.
    wanted, had = (leaves(one["storage"], within_lists=True) for one in (awake, stopped))
    for path in {**wanted, **had} if kind == "storage" else ():
        if path not in wanted:
            return ExpectStorage(path[0], ".".join(path[1:]), absent=True)
        if wanted[path] != had.get(path, ABSENT) and VARIES not in str(wanted[path]):
            return ExpectStorage(path[0], ".".join(path[1:]), json.dumps(wanted[path], ensure_ascii=False))
    return None


def _note(found: Mismatch, is_gain: bool) -> Note:
    lead = "Stopping the background adds to what is stored" if is_gain else "State was lost when the background stopped"
    message = f"{lead}: {found.where} is then {quoted(found.right)}, but {quoted(found.left)} if it keeps running."
    return Note(message, realm="background", explanation=None if is_gain else _ADVICE, kind=NAME)


def _second_visit(trace: Trace) -> Sequence[Step]:
    ends = [index + 1 for index, step in enumerate(trace.steps) if isinstance(step.action, EndVisit) and step.is_done]
    return trace.steps[ends[0] : ends[1]] if len(ends) > 1 else ()


def _found_by(steps: Sequence[Step]) -> Observed:
    return joined(step.seen.compared for step in steps)


CHECK = Check(
    NAME,
    findings,
    probes,
    finds={Level.ERROR: "Storage, a page or the badge is different after the background has stopped."},
    each_step=Look.EFFECTS,
    experiments=stops.experiments,
)
