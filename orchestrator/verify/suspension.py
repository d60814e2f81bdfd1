"""State that a stopped background loses: what a second visit finds, against a run that was left awake."""

from collections.abc import Awaitable, Callable
from typing import Any

from orchestrator.json_values import ABSENT, quoted
from orchestrator.notes import Note
from orchestrator.verify.compare.confirm import confirmed
from orchestrator.verify.compare.values import Mismatch, mismatches
from orchestrator.verify.result import Observed, Run, SecondVisit

_ADVICE = "The browser stops an idle background, and its variables go with it. Keep such state in chrome.storage."


async def with_lost_state(result: Run, run: Callable[[SecondVisit], Awaitable[Run]]) -> Run:
    """`result` is of a run whose background was stopped. A count of visits moves in both, and so is no loss."""
    failed: list[Run] = []

    async def revisit(how: SecondVisit) -> Observed | None:
        rerun = await run(how)
        if rerun.verdict != "PASS":
            failed.append(rerun)
        return None if failed else rerun.revisited

    async def again() -> tuple[Observed, Observed] | None:
        awake = await revisit("awake")
        stopped = awake and await revisit("stopped")
        return (awake, stopped) if awake and stopped else None

    if result.verdict != "PASS" or result.revisited is None:
        return result
    control = await revisit("awake")
    found = await confirmed(result.uses_randomness, control, result.revisited, again) if control else []
    if failed:
        return failed[0]
    moved_by_a_start = {one.where for one in mismatches([result.revisited], [result.restarted])}
    gains = [
        one for one in found if one.left is ABSENT or (one.where in moved_by_a_start and _grew(one.left, one.right))
    ]
    return result.with_notes(
        errors=[_note("State was lost when the background stopped", one, _ADVICE) for one in found if one not in gains],
        warnings=[_note("Stopping the background adds to what is stored", one, None) for one in gains],
    )


def _grew(awake: Any, stopped: Any) -> bool:
    """A background may count or log its own starts."""
    if type(awake) is type(stopped) is int:
        return bool(stopped == awake + 1)
    return isinstance(awake, list) and isinstance(stopped, list) and len(stopped) > len(awake)


def _note(lead: str, found: Mismatch, advice: str | None) -> Note:
    message = f"{lead}: {found.where} is then {quoted(found.right)}, but {quoted(found.left)} if it keeps running."
    return Note(message, realm="background", explanation=advice, kind="lost-state")
