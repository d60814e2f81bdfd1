"""A list of actions to do in each browser."""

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
    """`name` is the file as the user wrote it."""

    name: str
    lines: tuple[Line, ...]

    def lines_for(self, browser: Browser) -> list[Line]:
        return [line for line in self.lines if line.engine in ("both", browser.family)]
