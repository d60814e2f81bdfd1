"""A list of actions to do in each browser."""

from dataclasses import dataclass

from orchestrator.browsers import Browser, EngineChoice
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.workspace.settings import Settings


@dataclass(frozen=True)
class Line:
    """`settings` are those that it would have as a command. `engine` is its own `--engine`."""

    number: int
    action: Action[Outcome]
    settings: Settings
    engine: EngineChoice = "both"


@dataclass(frozen=True)
class Scenario:
    """`name` is the file as the user wrote it."""

    name: str
    lines: tuple[Line, ...]

    def lines_for(self, browser: Browser) -> list[Line]:
        return [line for line in self.lines if line.engine in ("both", browser.family)]
