"""What exploring can do next, and where."""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import Enum, auto

from engines.page_controls import WHOLE_PAGE, PageControl
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.lifecycle import Suspend
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.actions.showing import Navigate
from orchestrator.verify.record.trace import Actions

# A move of a later round waits for those of earlier ones. From `AGAIN` on, it repeats an earlier move in another state.
AHEAD, FIRST, AFTER_THE_OTHERS, AGAIN, LAST = -0.5, 0.0, 0.5, 2.5, 3.5


class Variation(Enum):
    """The first part of the key of a move that varies another."""

    DIALOG_ACCEPTED = auto()
    BACKGROUND_STOPPED = auto()
    REPEATED = auto()
    CONTINUED = auto()
    RETRIED = auto()


@dataclass(frozen=True)
class Location:
    """`site` shows the host page: None is the one that a scenario starts on. `page` then opens or chooses a page."""

    site: Navigate | None = None
    page: Action[Outcome] | None = None


@dataclass(frozen=True, eq=False)
class Move:
    """No two moves with one `key` are made."""

    key: Hashable
    actions: Actions
    location: Location = Location()
    round: float = FIRST
    needs: tuple[str, Hashable] | None = None
    """The control, tab, menu item, alarm or notification that must be on offer."""
    times: int = 1
    """How often the last action is done, while it can be."""
    control: PageControl | None = None
    """As it was when the actions were written."""
    writes_seen: int | None = None
    """For a repeat: it is made only if another location has stored something, beyond this many writes."""
    cause: "Move | None" = None
    """The move after which it was first on offer."""

    @property
    def name(self) -> str:
        return "; ".join(action.line for action in (self.location.site, self.location.page, *self.actions) if action)

    @property
    def variation(self) -> Variation | None:
        first = self.key[0] if isinstance(self.key, tuple) else None
        return first if isinstance(first, Variation) else None

    @property
    def way_in(self) -> Hashable:
        """A page, a site, the menu, or a kind of event. Exploring takes turns among these."""
        if self.control and self.control.selector == WHOLE_PAGE and not self.location.page:
            return "host pages as a whole"
        if self.needs:
            return self.needs[0]
        kinds = (type(action) for action in self.actions if not isinstance(action, Suspend))
        return next(kinds, None) or self.location.page or "host pages"
