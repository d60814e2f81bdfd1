"""The moments of a trace at which it can be compared with another browser's."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import groupby, takewhile

from orchestrator.verify.compare.observed import Observed, joined
from orchestrator.verify.record.offers import PageControls
from orchestrator.verify.record.own_actions import EndVisit
from orchestrator.verify.record.trace import Trace


@dataclass(frozen=True)
class Moment:
    """After the trace's first `length` steps. `is_explained`: what differs here has a cause that is no news."""

    length: int
    values: Observed
    page: PageControls | None = None
    is_explained: bool = False


def moments_of(trace: Trace) -> dict[Hashable, Moment]:
    """The end of the first visit or, with exploring, the end of each move. A replay is one move."""
    start = trace.exploring_starts_at
    if start == len(trace.steps):
        visit = len(list(takewhile(lambda step: not isinstance(step.action, EndVisit), trace.steps))) + 1
        values = joined(step.seen.compared for step in trace.steps[:visit])
        return {"visit": Moment(len(trace.steps), values)} if visit <= len(trace.steps) else {}
    moments: dict[Hashable, Moment] = {}
    for move, grouped in groupby(trace.steps[start:], lambda step: step.task.move):
        steps = list(grouped)
        start, seen = start + len(steps), steps[-1].seen
        is_explained = any(step.seen.errors or not step.is_done or step.seen.is_browsers_own_page for step in steps)
        moments[move] = Moment(start, seen.effects, seen.offers.page if seen.offers else None, is_explained)
    return moments
