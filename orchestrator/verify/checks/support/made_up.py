"""What follows an answer or stored data that we made up. No user may ever meet it, so it is at most a warning."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

from orchestrator.harness.actions.filling import FillSync
from orchestrator.harness.actions.showing import AddRoute
from orchestrator.verify.checks.check import Check, Finding, Level, Runs
from orchestrator.verify.record.trace import Step

_MADE_UP = "after a made-up answer"
_EXPLANATION = "It came only with the answer that its steps make up. Check `response.ok`, and catch what fails."


def is_made_up_route(step: Step) -> bool:
    """One in the user's scenario is how the user says that the service answers."""
    return step.is_exploring and isinstance(step.action, AddRoute)


def minding_what_is_made_up(check: Check) -> Check:
    """The same check. What it finds after a made-up route has keys of its own, so it is never taken for the rest."""

    def findings(runs: Runs) -> Iterator[Finding]:
        for found in check.findings(runs):
            steps = found.traces[0].steps[: found.length]
            if any(step.is_exploring and isinstance(step.action, FillSync) for step in steps):
                continue  # Our copies of its entries may break rules that it keeps.
            if not any(map(is_made_up_route, steps)):
                yield found
            # To log a failed request is to handle it.
            elif not found.note.message.startswith("console.error: "):
                yield _lowered(found)

    return replace(check, findings=findings)


def plain_keys(found: Finding) -> frozenset[Hashable]:
    """Those that it would have had without the made-up route. Empty if there was none."""
    return frozenset(key[1] for key in found.keys if isinstance(key, tuple) and key[:1] == (_MADE_UP,))


def _lowered(found: Finding) -> Finding:
    explanation = " ".join(filter(None, [found.note.explanation, _EXPLANATION]))
    return replace(
        found,
        note=replace(found.note, explanation=explanation),
        keys=frozenset((_MADE_UP, key) for key in found.keys),
        level=Level.WARNING if found.level is Level.WARNING else Level.ERROR_IF_STRICT,
    )
