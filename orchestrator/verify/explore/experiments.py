"""The further runs that the checks ask for, once exploring has shown what the extension has."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from engines.errors import EngineError
from orchestrator.errors import Refusal
from orchestrator.text import counted
from orchestrator.verify.checks.check import Check
from orchestrator.verify.confirm.cases import Cases
from orchestrator.verify.confirm.replayer import OutOfTime, all_or_first_failure
from orchestrator.verify.explore.walk import OUT_OF_TIME, Walk
from orchestrator.verify.record.trace import Tasks, Trace
from orchestrator.verify.result import NotReached

_STEPS_OF_A_SHORT_RUN = 24


@dataclass(frozen=True)
class _Experiment:
    check: Check
    tasks: Tasks
    name: tuple[str, int]
    """Its check and its number, which mean much the same steps in every browser."""


async def run_experiments(walks: Sequence[Walk], cases: Cases) -> list[list[NotReached]]:
    """Returns, for each walk, the runs that could not be made.

    Most of these faults show in every browser, and the time may not suffice for all runs. So each browser first
    repeats what has found something in another, and then makes the runs that no other has begun.
    """
    left = {walk: _wanted_after(walk) for walk in walks}
    begun: set[tuple[str, int]] = set()
    with_findings: set[tuple[str, int]] = set()

    async def run_all(walk: Walk) -> list[NotReached]:
        own, failed = left[walk], []
        while own:
            experiment = min(own, key=lambda one: (one.name not in with_findings, one.name in begun))
            begun.add(experiment.name)
            try:
                if await cases.experiment(experiment.check, _explored(walk)[0], experiment.tasks):
                    with_findings.add(experiment.name)
            except OutOfTime:
                break
            except (EngineError, Refusal) as error:
                failed.append(NotReached(f"A run of the check {experiment.check.name}", str(error)))
            own.remove(experiment)
        counts = Counter(one.check.name for one in own)
        late = (f"{counted(count, 'run')} of the check {name}" for name, count in counts.items())
        return [*failed, *(NotReached(what, OUT_OF_TIME) for what in late)]

    return await all_or_first_failure(map(run_all, walks))


def _explored(walk: Walk) -> list[Trace]:
    return [trace for trace in walk.traces if trace.exploring_starts_at < len(trace.steps)]


def _wanted_after(walk: Walk) -> list[_Experiment]:
    """The checks take turns. In each turn the short runs come first, since one long run may take all the time."""
    explored = _explored(walk)
    wanted = (
        [
            _Experiment(check, tasks, (check.name, number))
            for number, tasks in enumerate(dict.fromkeys(check.experiments(explored)))
        ]
        for check in (walk.setup.checks if explored else ())
    )
    turns = (filter(None, turn) for turn in zip_longest(*wanted))
    return [one for turn in turns for one in sorted(turn, key=lambda one: len(one.tasks) > _STEPS_OF_A_SHORT_RUN)]
