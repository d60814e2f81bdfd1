"""Where two engines both pass an extension, and yet store or show different things."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from orchestrator.build.builder import Builder
from orchestrator.verify.compare.confirm import candidates, confirmed, quoted
from orchestrator.verify.compare.values import ABSENT, Mismatch
from orchestrator.verify.result import Difference, EngineResult, ExtensionResult, Note, Observed
from orchestrator.verify.worker import Worker


def may_differ(lanes: Sequence[EngineResult]) -> bool:
    if len(lanes) < 2 or any(lane.verdict != "PASS" for lane in lanes):
        return False
    return bool(candidates([lanes[0].observed], [lanes[1].observed]))


async def with_differences(
    result: ExtensionResult, builder: Builder, workers: Sequence[Worker], strict: bool
) -> ExtensionResult:
    """`workers` are Chromium's and Firefox's. An error that only a later run meets is an error all the same."""
    lanes = list(result.engines)

    async def again() -> tuple[Observed, Observed] | None:
        chromium, firefox = await asyncio.gather(*(worker.run_again(builder) for worker in workers))
        for index, rerun in enumerate((chromium, firefox)):
            if rerun.verdict != "PASS":
                lanes[index] = replace(rerun, seconds=lanes[index].seconds)
        return (chromium.observed, firefox.observed) if chromium.verdict == firefox.verdict == "PASS" else None

    found = await confirmed(lanes[0].tosses_coins, lanes[0].observed, lanes[1].observed, again)
    notes = tuple(map(_note, found))
    return ExtensionResult(
        result.path,
        tuple(lane.with_notes(errors=notes) if strict else lane.with_notes(warnings=notes) for lane in lanes),
        tuple(
            Difference(one.where, *(None if side is ABSENT else side for side in (one.left, one.right)))
            for one in found
        ),
    )


def _note(found: Mismatch) -> Note:
    message = f"{found.where} differs: {quoted(found.left)} in Chromium, {quoted(found.right)} in Firefox."
    return Note(message, "eyes", kind="difference")
