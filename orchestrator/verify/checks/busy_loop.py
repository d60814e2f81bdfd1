"""An extension that keeps working on an idle page, woken by its own changes."""

from collections.abc import Hashable, Iterator, Sequence

from engines.loops import Loop
from orchestrator.harness.actions.expecting_effects import LOOP_SENTENCES, ExpectIdle
from orchestrator.notes import Note
from orchestrator.verify.checks.check import Check, Finding, Level, Runs
from orchestrator.verify.checks.support.ways import leading_to
from orchestrator.verify.confirm.shortening import storing_actions
from orchestrator.verify.record.measuring import FollowLoops
from orchestrator.verify.record.trace import Task, Tasks, Trace, exploring_tasks

NAME = "busy-loop"
_MOST_SUSPECTS = 3
_MOST_STORING_ACTIONS = 12
# A healthy observer often hears its own change once more. Any further round is worth following.
_ROUNDS_OF_A_SUSPECT = {"mutations": 1, "events": 2}
_ADVICE = {
    "mutations": "Change the page only where it differs from what you want, or call takeRecords() after your changes.",
    "events": "Write or send only when the value differs, or have the listener pass over what it has itself caused.",
}


def experiments(explored: Sequence[Trace]) -> Iterator[Tasks]:
    """The steps after which each loop first made rounds, and then the same with what had been stored before."""
    firsts: dict[Loop, tuple[Trace, int]] = {}
    rounds: dict[Loop, int] = {}
    for trace in explored:
        for index, step in enumerate(trace.steps):
            for loop in (one for one in step.seen.loops if one.rounds >= _ROUNDS_OF_A_SUSPECT[one.what]):
                firsts.setdefault(loop.identity, (trace, index))
                rounds[loop.identity] = max(loop.rounds, rounds.get(loop.identity, 0))
    suspects = [firsts[loop] for loop in sorted(rounds, key=rounds.__getitem__, reverse=True)[:_MOST_SUSPECTS]]
    for trace, index in suspects:
        yield (*exploring_tasks(leading_to(trace, index)), Task(FollowLoops()))
    for trace, index in suspects[:1]:
        stored = storing_actions([step for step in trace.steps[:index] if step.is_exploring])
        if len(stored) <= _MOST_STORING_ACTIONS:
            yield (*exploring_tasks((*stored, *leading_to(trace, index))), Task(FollowLoops()))


def findings(runs: Runs) -> Iterator[Finding]:
    for traces in runs.traces.values():
        first, *others = map(_endless_in, traces)
        if first and all(other and _key_of(other[1]) == _key_of(first[1]) for other in others):
            length, loop = first
            message = f"The extension should go idle when nothing happens, but never does. {LOOP_SENTENCES[loop.what]}"
            note = Note(
                message,
                "hands",
                file=loop.file,
                line=loop.line,
                column=loop.column,
                explanation=_ADVICE[loop.what],
                kind=NAME,
            )
            yield Finding(note, (traces[0],), length, frozenset([_key_of(loop)]), runs_needed=2, last_line=ExpectIdle())


def _key_of(loop: Loop) -> Hashable:
    """Each listener that takes part in one loop of events has a place of its own."""
    return loop.identity if loop.what == "mutations" else loop.what


def _endless_in(trace: Trace) -> tuple[int, Loop] | None:
    return next(
        ((length, step.result) for length, step in enumerate(trace.steps, 1) if isinstance(step.result, Loop)), None
    )


CHECK = Check(
    NAME,
    findings,
    finds={Level.ERROR: "It keeps working on an idle page, woken by its own changes."},
    experiments=experiments,
)
