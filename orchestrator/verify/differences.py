"""Where browsers pass an extension, and yet store or show different things."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from os.path import commonprefix
from typing import Any

from orchestrator.browsers import Browser
from orchestrator.json_values import ABSENT, quoted
from orchestrator.notes import Note
from orchestrator.verify.compare.confirm import candidates, confirmed
from orchestrator.verify.judge import Judge
from orchestrator.verify.result import Difference, ExtensionResult, Observed, Run
from orchestrator.verify.rungs.step import Plan

_SHARED_START_KEPT = 40


def may_differ(runs: Sequence[Run]) -> bool:
    passed = [run for run in runs if run.verdict == "PASS"]
    return any(candidates([left.observed], [right.observed]) for left, right in combinations(passed, 2))


async def with_differences(result: ExtensionResult, plan: Plan, judges: Mapping[Browser, Judge]) -> ExtensionResult:
    """Each pair of browsers that passed is compared. An error that only a later run meets is an error all the same."""
    runs = {run.browser: run for run in result.runs}

    async def again(*pair: Browser) -> tuple[Observed, Observed] | None:
        comparing = replace(plan, on_stage=lambda stage: plan.on_stage(f"again, to confirm a difference. {stage}"))
        left, right = await asyncio.gather(*(judges[browser].run(comparing) for browser in pair))
        for rerun in (left, right):
            if rerun.verdict != "PASS":
                runs[rerun.browser] = replace(rerun, seconds=runs[rerun.browser].seconds)
        return (left.observed, right.observed) if left.verdict == right.verdict == "PASS" else None

    found: dict[str, dict[Browser, Any]] = {}
    for pair in combinations(runs, 2):
        left, right = (runs[browser] for browser in pair)
        if left.verdict == right.verdict == "PASS":
            for one in await confirmed(
                left.uses_randomness or right.uses_randomness, left.observed, right.observed, partial(again, *pair)
            ):
                found.setdefault(one.where, {}).update(zip(pair, (one.left, one.right), strict=True))
    result = ExtensionResult(result.path, tuple(runs.values()))
    for where, unordered in found.items():
        values = {browser: unordered[browser] for browser in runs if browser in unordered}
        result = with_difference(result, where, values, plan.settings.strict)
    return result


def with_difference(
    result: ExtensionResult, where: str, values: Mapping[Browser, Any], strict: bool, steps: tuple[str, ...] = ()
) -> ExtensionResult:
    each = ", ".join(f"{quoted(value)} in {browser.title}" for browser, value in _from_where_they_part(values).items())
    note = Note(f"{where} differs: {each}.", "eyes", kind="difference", steps=steps)
    notes = {"errors" if strict else "warnings": [note]}
    runs = tuple(run.with_notes(**notes) if run.browser in values else run for run in result.runs)
    by_id = {browser.id: None if value is ABSENT else value for browser, value in values.items()}
    absent_in = frozenset(browser.id for browser, value in values.items() if value is ABSENT)
    return ExtensionResult(result.path, runs, (*result.differences, Difference(where, by_id, steps, absent_in)))


def _from_where_they_part(values: Mapping[Browser, Any]) -> Mapping[Browser, Any]:
    """A quote has a limit, which a long start that all share would use up."""
    are_texts = all(isinstance(value, str) for value in values.values())
    shared = len(commonprefix(list(values.values()))) if are_texts else 0  # noqa: RUF071
    if shared <= 2 * _SHARED_START_KEPT:
        return values
    return {browser: f"…{value[shared - _SHARED_START_KEPT :]}" for browser, value in values.items()}
