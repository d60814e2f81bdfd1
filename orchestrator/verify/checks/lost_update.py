"""Events in a burst must store what the same events store one by one, and no old copy may undo a choice."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.bursts import Burst, Events
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.expecting import ExpectStorage
from orchestrator.harness.actions.interacting import Click
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.actions.showing import Navigate, UseTabs
from orchestrator.harness.network.site import HOME, anywhere_on
from orchestrator.harness.stored_values import amount_of, parts_of
from orchestrator.notes import Note
from orchestrator.verify.checks.check import Check, Finding, Level, Probe, Runs, runs_to_rule_out_chance
from orchestrator.verify.checks.saving import stale_copies
from orchestrator.verify.checks.support.ways import main_page, tasks_up_to, uses, way_to
from orchestrator.verify.record.storage_calls import STORAGE_CALL, StorageCall, StorageCalls
from orchestrator.verify.record.trace import Look, Step, Tasks, Trace, exploring_tasks

NAME = "lost-update"

_SIZES: Mapping[Events, int] = {"requests": 9, "frames": 6, "tabs": 6, "closings": 4}
_SAID = {
    "requests": "a page makes {} requests at once",
    "frames": "a page loads {} frames at once",
    "tabs": "{} tabs open at once",
    "closings": "{} tabs close at once",
}
_WAIT = PassTime(2)
# The presses of a user's double click are this far apart. Ours are closer, so they prove nothing of a shorter gap.
_BETWEEN_PRESSES = 0.2
_FEWEST_GAINS = 3
# Two runs do not bring quite the same number of a tab's updates.
_SHARE_OF_WRITES = 0.75
_MOST_BUTTONS = 3
_VARYING = re.compile(r"[0-9a-f]{8}[0-9a-f-]*|\d+")
_LAST_WRITER_WINS = re.compile(
    r"(?i:last|latest|current|active|previous|index|position)|(^|[a-z_])(I[dD]|Tab|At)$|(^|_)(id|tab|at)$"
)
_LARGEST_STEP = 1000
_ADVICE = (
    "Each event reads the stored value, changes it and writes it back, so one write undoes another. "
    "Do that for one event at a time, in the background with a chain of promises, or give each entry a key of its own."
)

Place = tuple[str, str]
"""An area, and a dotted path in it with `*` for each number."""


def experiments(explored: Sequence[Trace]) -> Iterator[Tasks]:
    main = main_page(explored[0])
    for events in _bursts_that_it_may_store(explored):
        bursts = (Burst(one, _SIZES[one], None if main == HOME else main) for one in events)
        yield exploring_tasks((Navigate(anywhere_on(main)), *(action for one in bursts for action in (one, _WAIT))))
    yield from stale_copies.experiments(explored)
    presses = {
        action: (*way_to(trace.steps, at), replace(action, double=True), _WAIT)
        for trace in explored
        for at, steps in reversed(list(uses(trace)))
        if isinstance(action := steps[0].action, Click) and not (action.double or action.right) and _may_be_slow(steps)
    }
    yield from map(exploring_tasks, islice(presses.values(), _MOST_BUTTONS))


def _bursts_that_it_may_store(explored: Sequence[Trace]) -> Iterator[tuple[Events, ...]]:
    steps = [step for trace in explored for step in trace.steps]
    heard = {event for step in steps if step.seen.offers for event in step.seen.offers.events}
    apis, scripts = {event.partition(".")[0] for event in heard}, (visits := steps[0].seen.visits) and visits.scripts
    used = (one for trace in explored for _, one in ((0, trace.steps[:1]), *uses(trace)))
    storing = [one[0] for one in used if _storage_calls(one) == {"get", "set"}]
    visiting = [step for step in storing if isinstance(step.action, Navigate | UseTabs)]
    # The first step installs it too, and most extensions store their defaults then.
    on_visits = visiting or (scripts and any(not step.is_use for step in storing))
    # No page of exploring's asks another site for anything, so it may not have stored a request yet.
    if "webRequest" in apis and _storage_calls(steps):
        yield ("requests",)
    if on_visits and ("webNavigation" in apis or any(one.all_frames for one in scripts or ())):
        yield ("frames",)
    if "tabs.onRemoved" in heard and any(step.action == UseTabs("close") for step in visiting):
        yield ("tabs", "closings")
    elif on_visits and (scripts or heard & {"tabs.onCreated", "tabs.onUpdated"} or "webNavigation" in apis):
        yield ("tabs",)


def _storage_calls(steps: Sequence[Step]) -> set[str]:
    return {named[2] for step in steps for call in step.seen.calls if (named := STORAGE_CALL.fullmatch(call))}


def _may_be_slow(steps: Sequence[Step]) -> bool:
    has_asked = any(step.seen.requests for step in steps)
    return _has_timer_before_its_write(steps) or (has_asked and _storage_calls(steps) == {"get", "set"})


def _has_timer_before_its_write(steps: Sequence[Step]) -> bool:
    press, *waits = steps
    is_waiting = any(one.age is None and (one.delay or 0) >= _BETWEEN_PRESSES for one in press.seen.timers)
    return is_waiting and _storage_calls([press]) == {"get"} and "set" in _storage_calls(waits)


@dataclass(frozen=True)
class _BurstStep:
    """The step at `at`, which a wait follows."""

    trace: Trace
    at: int

    @property
    def action(self) -> Action[Outcome]:
        return self.trace.steps[self.at].action

    @property
    def singles(self) -> list[Action[Outcome]]:
        if isinstance(action := self.action, Burst):
            return [replace(action, count=1)] * action.count
        return [replace(action, double=False)] * 2 if isinstance(action, Click) and action.double else []

    @property
    def one_by_one(self) -> Probe:
        burst, wait = self.trace.tasks[self.at : self.at + 2]
        singles = (task for action in self.singles for task in (replace(burst, action=action), wait))
        return Probe((*self.trace.tasks[: self.at], *singles), self.trace.conditions, "One by one")

    @property
    def overwrites(self) -> list[StorageCall]:
        """The writes that followed another with no read between the two, though there had been a read for each."""
        calls, found = _calls_between(self.trace.steps[self.at - 1], self.trace.steps[self.at + 1]), []
        for area in dict.fromkeys(call.area for call in calls):
            reads = [call.began for call in calls if call.area == area and not call.is_write]
            writes = [call for call in calls if call.area == area and call.is_write]
            for first, second in pairwise(writes):
                if len(reads) > 1 and not any(first.ended < read < second.began for read in reads):
                    found.append(second)
        return found


def _calls_between(before: Step, after: Step) -> list[StorageCall]:
    earlier = set((before.seen.storage_calls or StorageCalls()).latest)
    return [call for call in (after.seen.storage_calls or StorageCalls()).latest if call not in earlier]


def _bursts(trace: Trace) -> Iterator[_BurstStep]:
    """Those in which two writes overlapped."""
    for at, steps in uses(trace):
        burst = _BurstStep(trace, at)
        if burst.singles and _has_finished(steps[:2]) and burst.overwrites:
            yield burst


def _has_finished(steps: Sequence[Step]) -> bool:
    """Its events and their wait."""
    is_done = len(steps) > 1 and all(step.is_done and not step.unfinished_work for step in steps)
    return is_done and steps[-1].action == _WAIT


def probes(trace: Trace) -> Iterator[Probe]:
    yield from (burst.one_by_one for burst in _bursts(trace))
    yield from stale_copies.probes(trace)


def findings(runs: Runs) -> Iterator[Finding]:
    yield from stale_copies.findings(runs, NAME)
    for browser, traces in runs.traces.items():
        said: set[Place] = set()
        for burst in _bursts(traces[0]):
            pairs = zip(traces, runs.probed[browser, burst.one_by_one], strict=True)
            first, *others = (_losses(replace(burst, trace=trace), singly) for trace, singly in pairs)
            lost = {place: amount for place, amount in first.items() if all(place in other for other in others)}
            if lost and said.isdisjoint(lost):
                said |= lost.keys()
                yield _finding(burst, lost)


def _losses(burst: _BurstStep, singly: Trace) -> dict[Place, int]:
    """Each list, object or counter that the burst has left short, with what it should hold at least."""
    at, count = burst.at, len(burst.singles)
    at_once, one_by_one = burst.trace.steps[at - 1 : at + 2], singly.steps[at - 1 :]
    if len(one_by_one) != 1 + 2 * count or not (_has_finished(at_once[1:]) and _has_finished(one_by_one[1:])):
        return {}
    if isinstance(burst.action, Click) and not _is_slow(one_by_one[:3]):
        return {}
    # One that skips or gathers quick events writes less often. That is its choice, and no write is undone.
    if _writes_in(at_once) < _writes_in(one_by_one) * _SHARE_OF_WRITES:
        return {}
    before, after = _amounts(at_once[0]), _amounts(at_once[-1])
    series = [_amounts(step) for step in one_by_one[::2]]
    areas, lost = {call.area for call in burst.overwrites}, {}
    for place, (is_counter, final) in series[-1].items():
        amounts = [one.get(place, (is_counter, 0))[1] for one in series]
        if place[0] in areas and _adds_up(place, amounts, is_counter):
            expected = min(before.get(place, (False, 0))[1] + final - amounts[0], final)
            if after.get(place, (False, 0))[1] < expected:
                lost[place] = expected
    return lost


def _is_slow(steps: Sequence[Step]) -> bool:
    """Whether a timer or a request lies between the read and the write of a single press."""
    calls = _calls_between(steps[0], steps[-1])
    reads, writes = ([call for call in calls if call.is_write is wanted] for wanted in (False, True))
    if not (reads and writes):
        return False
    times = [request.time for step in steps[1:] for request in step.seen.requests]
    last_read = max((call.began for call in reads if call.began <= writes[0].began), default=writes[0].began)
    return _has_timer_before_its_write(steps[1:]) or any(last_read < time < writes[0].began for time in times)


def _writes_in(steps: Sequence[Step]) -> int:
    first, last = (step.seen.storage_calls or StorageCalls() for step in (steps[0], steps[-1]))
    return last.writes - first.writes


def _amounts(step: Step) -> dict[Place, tuple[bool, int]]:
    """Whether each is a counter, and its amount. Of keys that differ only in a number, such as a tab's, the largest."""
    found: dict[Place, tuple[bool, int]] = {}
    for path, value in parts_of(step.seen.storage or {}):
        if len(path) > 1 and isinstance(amount := amount_of(value), int):
            place = path[0], _VARYING.sub("*", ".".join(path[1:]))
            found[place] = max((isinstance(value, int), amount), found.get(place, (False, 0)))
    return found


def _adds_up(place: Place, amounts: Sequence[int], is_counter: bool) -> bool:
    """Whether single events add to it. A time, or the id of the latest tab, rises too, but is only replaced."""
    gains = [later - earlier for earlier, later in pairwise(amounts) if later != earlier]
    if len(gains) < min(_FEWEST_GAINS, len(amounts) - 1) or min(gains) < 0:
        return False
    is_steady = len(set(gains)) == 1 and gains[0] < _LARGEST_STEP
    return not is_counter or (is_steady and not _LAST_WRITER_WINS.search(place[1].rpartition(".")[2]))


def _finding(burst: _BurstStep, lost: Mapping[Place, int]) -> Finding:
    area, path = place = min(lost, key=lambda one: (one[1].count("."), one))
    action = burst.action
    when = _SAID[action.events].format(action.count) if isinstance(action, Burst) else None
    when = when or f"{vars(action)['target']} is clicked twice in quick succession"
    message = f"Updates are lost when {when}: storage.{area}.{path} then holds less than when they come one by one."
    write = next(call for call in burst.overwrites if call.area == area)
    return Finding(
        Note(message, "hands", file=write.file, line=write.line, explanation=_ADVICE, kind=NAME),
        (burst.trace,),
        burst.at + 2,
        frozenset((area, path.partition(".")[0]) for area, path in lost),
        runs_needed=runs_to_rule_out_chance(burst.trace),
        # One way to mend it gives each entry a key of its own, and then this key is gone.
        last_line=ExpectStorage(area, path, at_least=lost[place], if_set=True),
        guesses=(tasks_up_to(burst.trace, burst.at + 2),),
    )


CHECK = Check(
    NAME,
    findings,
    probes,
    finds={Level.ERROR: "Overlapping writes drop data."},
    each_step=Look.STORAGE | Look.STORAGE_CALLS,
    experiments=experiments,
)
