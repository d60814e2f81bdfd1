"""The steps done on one installation, and the shorter lists of them that may bring a finding about."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.lifecycle import Suspend
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.actions.showing import Navigate, Open
from orchestrator.verify.explore.moves import Steps


@dataclass(frozen=True)
class Done:
    action: Action[Outcome]
    way_there: Steps
    """What shows, on a new installation, the page that it was done on."""
    has_stored: bool = False
    placeholder: str | None = None
    """The host page's address, if a generic page stands in there and the extension has asked something of it."""


def shortcuts(trail: Sequence[Done]) -> Iterator[Steps]:
    """The shortest first, and at last the whole trail."""
    starts = [index for index, done in enumerate(trail) if isinstance(done.action, Navigate | Open)]
    visit = len(trail) - (starts[-1] if starts else 0)
    for length in sorted({1, 2, 4, min(visit, 12), visit}):
        yield _from(trail, len(trail) - length)
    last = _from(trail, len(trail) - min(visit, 4))
    stored = storing_steps(trail[: len(trail) - min(visit, 4)])
    if any(isinstance(done.action, Suspend) for done in trail):
        yield (Suspend(), *last)
    yield (*stored, *last)
    yield (*stored, Suspend(), *last)
    yield tuple(done.action for done in trail)


def _from(trail: Sequence[Done], start: int) -> Steps:
    rest = trail[max(start, 0) :]
    return (*rest[0].way_there, *(done.action for done in rest)) if rest else ()


def storing_steps(trail: Sequence[Done]) -> Steps:
    """The steps that stored something, each with the fields that were filled before it."""
    kept: list[Action[Outcome]] = []
    pending: list[Action[Outcome]] = []
    here: Steps | None = None
    for done in trail:
        if done.way_there != here:
            here, pending = done.way_there, list(done.way_there)
        if done.has_stored:
            kept += [*pending, done.action]
            pending = []
        elif done.action.command == "preview-type":
            pending.append(done.action)
    return tuple(kept)
