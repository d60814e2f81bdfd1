"""A list of actions to do in each browser."""

from collections.abc import Sequence
from dataclasses import dataclass

from orchestrator.browsers import Browser, EngineChoice
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.outcomes import Outcome


@dataclass(frozen=True)
class Line:
    """`engine` is its own `--engine`."""

    number: int
    action: Action[Outcome]
    engine: EngineChoice = "both"


@dataclass(frozen=True)
class Scenario:
    """`name` is the file as the user wrote it. One that `is_from_suite` was named by the settings, not by a flag."""

    name: str
    lines: tuple[Line, ...]
    is_from_suite: bool = False

    def lines_for(self, browser: Browser) -> list[Line]:
        return [line for line in self.lines if line.engine in ("both", browser.family)]


Part = Scenario | None
"""What one installation plays before the usual visit."""


def parts_of(scenarios: Sequence[Scenario]) -> tuple[Part, ...]:
    """What a scenario stores can hide a fault of the first run, so a suite adds to the plain verdict."""
    is_given = any(not one.is_from_suite for one in scenarios)
    return (*scenarios,) if is_given else (*scenarios, None)
