"""What a check is given, and what it finds. A check uses no browser, clock or disk."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from orchestrator.browsers import Browser
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.notes import Note
from orchestrator.verify.record.trace import Conditions, Look, Tasks, Trace

# One more run exposes a clock or a random id. A random choice of two repeats one time in four, so it takes several.
_RUNS, _RUNS_WITH_RANDOMNESS = 2, 6


class Level(Enum):
    ERROR = auto()
    ERROR_IF_STRICT = auto()
    """A warning, which `--strict` makes an error."""
    WARNING = auto()
    """One that no setting makes an error."""


@dataclass(frozen=True)
class Probe:
    """A further run that a check wants, on a new installation in the same browser."""

    tasks: Tasks
    conditions: Conditions = field(default_factory=Conditions)
    title: str = field(default="", compare=False)
    """With one, the report shows this run beside the finding's own: "Without the extension"."""


@dataclass(frozen=True)
class Runs:
    """Each browser's traces of the same steps, and of each probe. There are several when steps were run again."""

    traces: Mapping[Browser, Sequence[Trace]]
    probed: Mapping[tuple[Browser, Probe], Sequence[Trace]] = field(default_factory=dict)

    @property
    def first_traces(self) -> Iterator[Trace]:
        return (own[0] for own in self.traces.values())


@dataclass(frozen=True)
class Finding:
    """It showed after the first `length` steps of the first of `traces`, which has one for each browser concerned."""

    note: Note
    traces: tuple[Trace, ...]
    length: int
    keys: frozenset[Hashable]
    """Two findings of one check are the same if they share a key."""
    level: Level = Level.ERROR
    runs_needed: int = 0
    """How many runs must show it. With 0 it stands even if it does not come again, since the browser has said so."""
    doubt_tests: tuple[Conditions, ...] = ()
    """If it comes under each of these too, the note's doubt is settled."""
    last_line: Action[Outcome] | None = None
    """What makes its steps fail as a scenario, when it throws nothing."""
    where: str | None = None
    values: Mapping[Browser, Any] = field(default_factory=dict)
    """For a difference: what each browser has at `where`."""
    guesses: tuple[Tasks, ...] = ()
    """For an experiment's: lists to replay in place of all its tasks. One must show it. A short one is kept whole."""


def no_probes(_trace: Trace) -> Iterable[Probe]:
    return ()


def no_experiments(_explored: Sequence[Trace]) -> Iterable[Tasks]:
    return ()


@dataclass(frozen=True)
class Check:
    name: str
    findings: Callable[[Runs], Iterable[Finding]]
    probes: Callable[[Trace], Iterable[Probe]] = no_probes
    look: Look = Look.PRESENCE
    """What it needs to have read at the end of a replay."""
    compares_browsers: bool = False
    # The rest is for the checks of faults that throw nothing.
    finds: Mapping[Level, str] = field(default_factory=dict, compare=False)
    """What `orchestrator checks` says of it, for each level that it has by default."""
    each_step: Look = Look.NOTHING
    """What it needs to have read after each step that it judges."""
    experiments: Callable[[Sequence[Trace]], Iterable[Tasks]] = no_experiments
    """From one browser's traces of exploring: steps to try on a new installation, the most promising first."""
    judges_all_use: bool = False
    """It judges the steps of exploring and of scenarios, and not only those of its own experiments."""


def runs_to_rule_out_chance(*traces: Trace) -> int:
    return _RUNS_WITH_RANDOMNESS if any(trace.steps[-1].seen.has_used_randomness for trace in traces) else _RUNS
