"""What exploring can do next, and where."""

from collections.abc import Hashable
from dataclasses import dataclass

from engines.page_controls import PageControl
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.actions.showing import Navigate

Steps = tuple[Action[Outcome], ...]

# Moves are made in the order of their rounds. A page with many controls puts some of them off to later rounds.
FIRST, AFTER_THE_OTHERS, AGAIN, LAST = 0.0, 0.5, 2.5, 3.5


@dataclass(frozen=True)
class Place:
    """`site` shows the host page: None is the one that a scenario starts on. `page` then opens or chooses a page."""

    site: Navigate | None = None
    page: Action[Outcome] | None = None


@dataclass(frozen=True, eq=False)
class Move:
    """No two moves with one `key` are made."""

    key: Hashable
    steps: Steps
    place: Place = Place()
    round: float = FIRST
    needs: Hashable = None
    """The control, menu item, alarm or notification that must be on offer."""
    twice: bool = False
    """The last step is repeated, if it can be."""
    control: PageControl | None = None
    """As it was when the steps were written."""
    writes_seen: int | None = None
    """For a repeat: it is made only if another place has stored something, beyond this many writes."""
    cause: "Move | None" = None
    """The move after which it was first on offer."""

    @property
    def name(self) -> str:
        lines = [step.line for step in (self.place.site, self.place.page, *self.steps) if step]
        return "; ".join(lines)
