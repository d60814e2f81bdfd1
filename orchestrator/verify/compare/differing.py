"""Adds a difference between browsers to a verdict."""

from collections.abc import Mapping
from os.path import commonprefix
from typing import Any

from orchestrator.browsers import Browser
from orchestrator.json_values import ABSENT, quoted
from orchestrator.notes import Note
from orchestrator.verify.result import Difference, ExtensionResult

_SHARED_START_KEPT = 40


def with_difference(
    result: ExtensionResult,
    where: str,
    values: Mapping[Browser, Any],
    strict: bool,
    steps: tuple[str, ...] = (),
    explanation: str | None = None,
) -> ExtensionResult:
    each = ", ".join(f"{quoted(value)} in {browser.title}" for browser, value in _from_where_they_part(values).items())
    note = Note(f"{where} differs: {each}.", "eyes", explanation=explanation, kind="difference", steps=steps)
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
