"""The further runs that the checks ask for, once exploring has shown what the extension has."""

from collections.abc import Sequence
from itertools import zip_longest

from engines.errors import EngineError
from orchestrator.errors import Refusal
from orchestrator.text import counted
from orchestrator.verify.confirm.cases import Cases
from orchestrator.verify.confirm.replayer import OutOfTime
from orchestrator.verify.explore.walk import OUT_OF_TIME, Walk
from orchestrator.verify.result import NotReached


async def run_experiments(walk: Walk, cases: Cases) -> Sequence[NotReached]:
    """The checks take turns. Returns the runs that could not be made."""
    explored = [trace for trace in walk.traces if trace.exploring_starts_at < len(trace.steps)]
    checks = walk.setup.checks if explored else ()
    wanted = ([(check, tasks) for tasks in dict.fromkeys(check.experiments(explored))] for check in checks)
    left = [one for turn in zip_longest(*wanted) for one in turn if one]
    failed = []
    while left:
        check, tasks = left[0]
        try:
            await cases.experiment(check, explored[0], tasks)
        except OutOfTime:
            break
        except (EngineError, Refusal) as error:
            failed.append(NotReached(f"A run of the check {check.name}", str(error)))
        left.pop(0)
    counts = {check.name: sum(one is check for one, _ in left) for check, _ in left}
    late = (NotReached(f"{counted(count, 'run')} of the check {name}", OUT_OF_TIME) for name, count in counts.items())
    return [*failed, *late]
