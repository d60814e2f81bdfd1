"""Runs a check's experiments on an extension that is written as a function from an action to what is seen."""

from orchestrator.browsers import BROWSERS
from orchestrator.harness.visits import plan_visits
from orchestrator.verify.checks.check import Runs
from orchestrator.verify.confirm.case import as_replay
from orchestrator.verify.record.own_actions import StartQuickly
from orchestrator.verify.record.trace import Observation, Source, Step, Task, Trace

BROWSER = BROWSERS[0]
START = Task(StartQuickly())


def played(new_extension, tasks):
    """`new_extension()` gives the function, which returns the fields of an `Observation`, or `result`."""
    act, steps = new_extension(), []
    for task in tasks:
        seen = act(task.action)
        of_step = {name: seen.pop(name) for name in ("result", "unfinished_work") if name in seen}
        steps.append(Step(task, seen=Observation(visits=plan_visits({}), **seen), **of_step))
    return Trace(BROWSER, tuple(steps))


def experiments_after(check, new_extension, *walk):
    """Each action of `walk` is a move of its own, on the page that the first shows."""
    tasks = (Task(one, Source.EXPLORING, move=at, way_there=walk[: min(at, 1)]) for at, one in enumerate(walk))
    return list(check.experiments([played(new_extension, (START, *tasks))]))


def found_by(check, new_extension, tasks):
    trace = played(new_extension, (START, *as_replay(check, tasks)))
    probed = {(BROWSER, probe): [played(new_extension, probe.tasks)] for probe in check.probes(trace)}
    return list(check.findings(Runs({BROWSER: [trace]}, probed)))


def found_after(check, new_extension, *walk):
    wanted = experiments_after(check, new_extension, *walk)
    return [found for tasks in wanted for found in found_by(check, new_extension, tasks)]


def lines_of(found):
    return [*(task.action.line for task in found.guesses[0] if hasattr(task.action, "command")), found.last_line.line]
