"""Plays the same steps with the old and with the new, by turns in one browser.

Since they take turns, a clock cannot be steady in each and yet differ between them.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from orchestrator.verify.changes.same_action import Targets, as_written, for_either
from orchestrator.verify.checks.check import Probe
from orchestrator.verify.confirm.replayer import Replayer
from orchestrator.verify.installer import Installer
from orchestrator.verify.plan import Plan
from orchestrator.verify.record.trace import Step, Tasks, Trace


@dataclass(frozen=True)
class Variant:
    """The old or the new: a build in its surroundings. `title` names it in a sentence."""

    title: str
    installer: Installer
    plan: Plan


@dataclass(frozen=True, eq=False)
class Played:
    """The runs of one list of tasks. A later run may leave out the list's end."""

    tasks: Tasks
    olds: tuple[Trace, ...]
    news: tuple[Trace, ...]

    @property
    def first_steps(self) -> list[tuple[Step, Step]]:
        return list(zip(self.olds[0].steps, self.news[0].steps, strict=False))

    @property
    def chance_ending(self) -> str | None:
        """Why a run ended where another of the same version went on. The later steps have then not been compared."""
        for runs in (self.olds, self.news):
            for trace in (one for one in runs if one.has_ended_early):
                if any(len(other.steps) > len(trace.steps) for other in runs):
                    return trace.steps[-1].reason
        return None


class Pair:
    def __init__(self, old: Variant, new: Variant) -> None:
        self.old, self.new = old, new
        self.browser = old.installer.browser
        self._replayers = {one.title: Replayer({self.browser: one.installer}, one.plan) for one in (old, new)}
        self._targets = Targets()

    def learn_targets(self, traces: Iterable[Trace]) -> None:
        for trace in traces:
            self._targets.learn(trace)

    def stop_at(self, deadline: float) -> None:
        """A play that would go on past it raises `OutOfTime`."""
        for replayer in self._replayers.values():
            replayer.deadline = deadline

    async def play(self, variant: Variant, tasks: Tasks, attempt: int = 0) -> Trace:
        probe = Probe(for_either(tasks, self._targets))
        return as_written(await self._replayers[variant.title].play(self.browser, probe, attempt))

    async def first(self, tasks: Tasks, explored: tuple[Variant, Trace] | None = None) -> Played:
        """`explored` is the run in which one of them has chosen these tasks."""
        known = {explored[0].title: explored[1]} if explored else {}
        old, new = [known.get(one.title) or await self.play(one, tasks) for one in (self.old, self.new)]
        return Played(tasks, (old,), (new,))

    async def once_more(self, played: Played, length: int | None = None) -> Played:
        part, attempt = played.tasks[:length], len(played.olds)
        old, new = [await self.play(one, part, attempt) for one in (self.old, self.new)]
        return replace(played, olds=(*played.olds, old), news=(*played.news, new))
