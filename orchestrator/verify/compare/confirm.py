"""A mismatch counts only when running both sides again repeats it."""

import time
from collections.abc import Awaitable, Callable, Sequence

from orchestrator.json_values import ABSENT
from orchestrator.verify.compare.values import Mismatch, mismatches
from orchestrator.verify.result import Observed

# One more run exposes a clock or a random id. A random choice of two repeats one time in four, so it takes several.
_RERUNS_WITH_RANDOMNESS = 5
# No further rerun begins after this long.
_RERUN_SECONDS = 15


def candidates(left: Sequence[Observed], right: Sequence[Observed]) -> list[Mismatch]:
    found = [
        one
        for one in mismatches(left, right)
        # A surface that only one side opens is reported elsewhere, and so is a line that only one side runs.
        if one.where.startswith("storage.") or ABSENT not in (one.left, one.right)
    ]
    text_differs = any(one.where == "surfaces.content.text" for one in found)
    return [one for one in found if not (text_differs and one.where == "surfaces.content.markup")]


async def confirmed(
    is_random: bool,
    left: Observed,
    right: Observed,
    again: Callable[[], Awaitable[tuple[Observed, Observed] | None]],
) -> list[Mismatch]:
    """`again` runs both sides afresh. It gives None when one of them failed, which outweighs any mismatch."""
    lefts, rights = [left], [right]
    found = candidates(lefts, rights)
    end = time.monotonic() + _RERUN_SECONDS
    for _ in range(_RERUNS_WITH_RANDOMNESS if is_random else 1):
        if time.monotonic() > end:
            break
        if not found or (runs := await again()) is None:
            return []
        lefts.append(runs[0])
        rights.append(runs[1])
        found = candidates(lefts, rights)
    return found
