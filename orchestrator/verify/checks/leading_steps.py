"""The few actions that are likely to bring a step of exploring about again, on a new installation."""

from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.showing import Navigate, Open
from orchestrator.verify.record.own_actions import LastWait
from orchestrator.verify.record.trace import Actions, Tasks, Trace

_MOST_STEPS = 6


def leading_to(trace: Trace, index: int) -> Actions:
    """They end with that step's own action. There are none for a step ahead of exploring."""
    steps = [step for step in trace.steps[: index + 1] if step.is_exploring and step.is_done][-_MOST_STEPS:]
    entries = [at for at, step in enumerate(steps) if isinstance(step.action, Navigate | Open)]
    steps = steps[max(entries, default=0) :]
    actions = (step.action for step in steps if step.action != PassTime(0))
    return (*steps[0].task.way_there, *actions) if steps else ()


def tasks_up_to(trace: Trace, length: int) -> Tasks:
    """Those of an experiment that a finding needs. Later ones would leave the state that its last line is about."""
    return tuple(one for one in trace.tasks[trace.exploring_starts_at : length] if not isinstance(one.action, LastWait))
