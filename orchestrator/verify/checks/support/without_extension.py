"""The same steps with no extension, for the checks that must tell its doing from the host page's own."""

from collections.abc import Iterator, Mapping

from orchestrator.harness.actions.showing import AddRoute, Navigate
from orchestrator.verify.checks.check import Probe
from orchestrator.verify.record.measuring import Linger, TimeScripts
from orchestrator.verify.record.trace import Conditions, Source, Task, Trace


def without_extension(trace: Trace, lingering: Mapping[int, int] | None = None) -> Probe:
    """`lingering` gives the seconds to wait after some of the steps, by their index."""

    def tasks() -> Iterator[Task]:
        for index, task in enumerate(trace.tasks):
            # Any other line of a scenario may need the extension, and would end the run.
            is_possible = task.source is not Source.SCENARIO or isinstance(task.action, Navigate | AddRoute)
            if is_possible:
                yield Task(Linger(), look=task.look) if isinstance(task.action, TimeScripts) else task
            if lingering and index in lingering:
                yield Task(Linger(lingering[index]), look=task.look)

    return Probe(tuple(tasks()), Conditions(is_without_extension=True), "Without the extension")


def counterparts(trace: Trace, without: Trace) -> dict[int, int]:
    """The index of each of exploring's steps in the other run, if both were then at one address."""
    indexes = ([index for index, step in enumerate(one.steps) if step.is_exploring] for one in (trace, without))
    return {
        own: other
        for own, other in zip(*indexes, strict=False)
        if trace.steps[own].seen.host_url == without.steps[other].seen.host_url
    }
