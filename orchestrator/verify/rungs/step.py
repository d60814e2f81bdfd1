"""What a step is given, and what it finds."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from orchestrator.build.builder import Builder
from orchestrator.harness.harness import Harness
from orchestrator.harness.pages import View
from orchestrator.harness.settle import Settler
from orchestrator.notes import Note, Rung
from orchestrator.verify.baseline.known import Baseline
from orchestrator.verify.result import FailedStep, Observed, SecondVisit, StepSeen
from orchestrator.verify.scenario import Scenario
from orchestrator.workspace.settings import Settings


@dataclass(frozen=True)
class Plan:
    """What was asked for. `on_stage` is told what the run is doing, for a display of progress."""

    settings: Settings
    builder: Builder
    scenario: Scenario | None = None
    screenshots: bool = False
    second_visit: SecondVisit | None = None
    on_stage: Callable[[str], None] = lambda _: None
    baseline: Baseline | None = None


@dataclass(frozen=True)
class Session:
    """What the steps of one run share. `settler` remembers what was left unfinished."""

    harness: Harness
    plan: Plan
    settler: Settler

    @property
    def settings(self) -> Settings:
        return self.plan.settings


@dataclass
class Findings:
    """One step's result. The step adds to it as it goes, so that a hang loses nothing found before it."""

    errors: list[Note] = field(default_factory=list)
    warnings: list[Note] = field(default_factory=list)
    views: dict[str, View] = field(default_factory=dict)
    storage: dict[str, dict[str, Any]] = field(default_factory=dict)
    readings: dict[str, Any] = field(default_factory=dict)
    failed_step: FailedStep | None = None
    trace: list[StepSeen] = field(default_factory=list)
    background: str | None = None
    revisited: Observed | None = None
    restarted: Observed = field(default_factory=dict)
    seconds: dict[Rung, float] = field(default_factory=dict)

    def add(self, later: "Findings") -> None:
        self.errors += later.errors
        self.warnings += later.warnings
        self.trace += later.trace
        self.views |= later.views
        self.storage |= later.storage
        self.readings |= later.readings
        self.failed_step = later.failed_step or self.failed_step
        self.background = later.background or self.background
        self.revisited = later.revisited or self.revisited
        self.restarted = later.restarted or self.restarted


@dataclass(frozen=True)
class Step:
    rung: Rung
    doing: str
    run: Callable[[Session, Findings], Awaitable[None]]
