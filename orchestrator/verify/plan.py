"""What the user has asked to have judged."""

from collections.abc import Callable
from dataclasses import dataclass

from orchestrator.build.builder import Builder
from orchestrator.build.package import Build
from orchestrator.verify.baseline.known import Baseline
from orchestrator.verify.scenario import Scenario
from orchestrator.workspace.settings import Settings


@dataclass(frozen=True)
class Plan:
    """`on_stage` is told what the run is doing, for a display of progress."""

    settings: Settings
    builder: Builder
    scenario: Scenario | None = None
    screenshots: bool = False
    on_stage: Callable[[str], None] = lambda _: None
    baseline: Baseline | None = None
    old: Build | None = None
    """The version from which an update is judged."""
    replays_the_suite: bool = False
    """Its caller plays the suite's scenarios itself, with no `scenario` here."""

    @property
    def plays_the_suite(self) -> bool:
        return self.replays_the_suite or (self.scenario is not None and self.scenario.is_from_suite)
