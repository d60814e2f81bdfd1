"""What a verdict consists of."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from engines.base import BrowserInfo
from manifest_adapters.records import Adaptation
from orchestrator.browsers import Browser
from orchestrator.build.functions import Function
from orchestrator.build.package import Build
from orchestrator.errors import BuildError, NotBuilt, Refusal
from orchestrator.harness.coverage import Coverage
from orchestrator.harness.pages import Layout, View
from orchestrator.harness.process import BrowserProcess
from orchestrator.notes import RUNGS, Note, Rung, Verdict, build_errors, worst
from orchestrator.verify.baseline.entries import Entry
from orchestrator.verify.record.trace import Trace

SourceLines = tuple[tuple[int, str], ...]
"""Each with its number."""


@dataclass(frozen=True)
class Difference:
    """What the browsers stored or showed at `where`, such as `storage.local.kind`, by their ids. None for nothing."""

    where: str
    by_browser: Mapping[str, Any]
    steps: tuple[str, ...] = ()
    absent_in: frozenset[str] = frozenset()
    """The browsers whose None stands for no value, and not for null."""
    command: str | None = field(default=None, compare=False)
    """What to type to see it again."""

    @property
    def surface(self) -> str | None:
        return self.where.split(".")[1] if self.where.startswith("surfaces.") else None


@dataclass(frozen=True)
class NotReached:
    what: str
    why: str
    is_main: bool = False
    """It is what the extension is mainly for, and `why` says what would reach it."""


@dataclass(frozen=True)
class Explored:
    """`complete`: it ended because nothing was left to do, and not because its time was up."""

    actions: int
    complete: bool
    not_reached: tuple[NotReached, ...] = ()
    left: int = 0
    """The planned moves that were not made."""
    made: int = 0
    """The moves that were made. A move is one or more actions."""
    script_seconds: float | None = None
    """What the extension's scripts took in one load of the main host page, where that was measured."""


@dataclass(frozen=True)
class Known:
    """What a baseline hid, its entries that were tried and did not come, and how many were not tried."""

    hidden: tuple[Note, ...] = ()
    gone: tuple[Entry, ...] = ()
    untried: int = 0


@dataclass(frozen=True)
class FailedStep:
    """The moment at which a scenario's line failed. A page that has closed or hung gives no tree."""

    line: str
    tree: str = ""


@dataclass(frozen=True)
class Change:
    """Either side is empty where there was nothing."""

    what: str
    before: str
    after: str
    is_error: bool = False


@dataclass(frozen=True)
class StepSeen:
    """`number` is its line in the scenario's file."""

    line: str
    number: int | None = None
    failure: str | None = None
    screenshot: bytes | None = None
    changes: tuple[Change, ...] = ()
    other_run: "tuple[str, StepSeen] | None" = None
    """The same step in the run that a check compares it with, under that run's title."""
    layout: Layout | None = None
    comparison: tuple[tuple[str, bytes], ...] = ()
    """As a `Step` has it, and so is `is_in_doubt`."""
    is_in_doubt: bool = False
    was_run: bool = True
    was_read: bool = True
    """Otherwise `changes` has only its errors."""

    @property
    def has_error(self) -> bool:
        return any(change.is_error for change in self.changes)


@dataclass(frozen=True)
class ScenarioRun:
    """`run` is all that was found on the installation that played it."""

    file: str
    run: "Run"
    is_from_suite: bool = False


@dataclass(frozen=True)
class Run:
    """One extension, judged in one browser. `stopped_by` is what ended it early, other than the browser's refusal."""

    browser: Browser
    build: str | None = None
    info: BrowserInfo | None = None
    alive: bool = False
    adaptations: tuple[Adaptation, ...] = ()
    install: Literal["applied", "refused"] | None = None
    refusal: str | None = None
    refusal_note: Note | None = None
    """The refusal with its place in the manifest, once that has been sought."""
    background: str | None = None
    errors: tuple[Note, ...] = ()
    warnings: tuple[Note, ...] = ()
    ignored: int = 0
    unsettled: str | None = None
    storage: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    surfaces: Mapping[str, View] = field(default_factory=dict)
    scenarios: tuple[ScenarioRun, ...] = ()
    plain: "Run | None" = None
    """Beside a suite's scenarios: what was found on the installation that played none."""
    failed_step: FailedStep | None = None
    trace: tuple[StepSeen, ...] = ()
    """The scenario's steps. Only a run for a report keeps them."""
    finding_traces: Mapping[tuple[str, ...], tuple[StepSeen, ...]] = field(default_factory=dict)
    """The same for what exploring found, by each finding's lines."""
    command: str | None = None
    """What to type to meet its faults again."""
    finished: tuple[Rung, ...] = ()
    """The rungs whose every step ran to its end."""
    hung: bool = False
    stopped_by: Refusal | None = None
    compiled: bool = False
    package: str | None = None
    """The digest of the files that ship. `build` covers only the sources beside the manifest."""
    name: str | None = None
    found_at: str | None = None
    """The output folder, or the manifest, that was judged, when the path that was given is not that."""
    seconds: float = 0.0
    rung_seconds: Mapping[Rung, float] = field(default_factory=dict)
    recorded: Trace | None = None
    """The usual steps, which later checks compare and run again."""
    coverage: Coverage | None = None
    """None when nothing was installed."""
    explored: Explored | None = None
    baseline: Known | None = None
    updated_from: str | None = None
    """The older version, if the update from it was judged."""

    @classmethod
    def not_built(cls, browser: Browser, error: BuildError) -> "Run":
        return cls(browser, errors=() if isinstance(error, NotBuilt) else build_errors(error), stopped_by=error)

    @classmethod
    def built(cls, process: BrowserProcess, build: Build) -> "Run":
        """The first rung, which needs no browser."""
        findings = (
            Note(found.message, "build", file=(found.file and build.source_file(found.file)) or None, line=found.line)
            for found in build.findings
        )
        return cls(
            process.browser,
            build.source.digest,
            process.info,
            process.engine.alive,
            build.adaptations,
            warnings=tuple(findings),
            finished=("build",),
            compiled=build.is_compiled,
            package=build.files.digest,
            name=build.name,
            found_at=build.source.found_at,
        )

    def with_notes(self, errors: Iterable[Note] = (), warnings: Iterable[Note] = ()) -> "Run":
        return replace(self, errors=(*self.errors, *errors), warnings=(*self.warnings, *warnings))

    @property
    def rungs(self) -> dict[Rung, Verdict | None]:
        """None for a rung that found nothing wrong, but did not finish."""
        found: dict[Rung, Verdict | None] = {}
        for rung in RUNGS:
            faults = [error.verdict for error in self.errors if error.rung == rung]
            found[rung] = worst(faults) if faults or rung in self.finished else None
        if self.install == "refused":
            found["install"] = "FAIL"
        return found

    @property
    def all_errors(self) -> tuple[Note, ...]:
        """With those that a baseline hid."""
        return (*self.errors, *(self.baseline.hidden if self.baseline else ()))

    @property
    def has_lost_function(self) -> bool:
        return self.verdict == "PASS" and any(change.effect == "reduced" for change in self.adaptations)

    @property
    def settled(self) -> bool:
        return self.unsettled is None and self.finished == RUNGS

    @property
    def verdict(self) -> Verdict:
        return worst(verdict or "UNJUDGED" for verdict in self.rungs.values())


@dataclass(frozen=True)
class ExtensionResult:
    path: str
    runs: tuple[Run, ...]
    differences: tuple[Difference, ...] = ()
    function_sources: Mapping[Function, SourceLines] = field(default_factory=dict)
    """How those begin that did not run. Only a run for a report has them."""

    @property
    def name(self) -> str | None:
        return next((run.name for run in self.runs if run.name), None)

    @property
    def build(self) -> str | None:
        return next((run.build for run in self.runs if run.build), None)

    @property
    def verdict(self) -> Verdict:
        return worst(run.verdict for run in self.runs)
