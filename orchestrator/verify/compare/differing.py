"""Adds a difference between browsers to a verdict."""

from collections.abc import Iterator, Mapping
from typing import Any

from orchestrator.browsers import Browser
from orchestrator.json_values import ABSENT, quoted_apart
from orchestrator.notes import Note
from orchestrator.verify.result import Difference, ExtensionResult


def with_difference(
    result: ExtensionResult,
    where: str,
    values: Mapping[Browser, Any],
    strict: bool,
    steps: tuple[str, ...] = (),
    explanation: str | None = None,
) -> ExtensionResult:
    each = ", ".join(_quotes(values))
    note = Note(f"{where} differs: {each}.", "eyes", explanation=explanation, kind="difference", steps=steps)
    notes = {"errors" if strict else "warnings": [note]}
    runs = tuple(run.with_notes(**notes) if run.browser in values else run for run in result.runs)
    by_id = {browser.id: None if value is ABSENT else value for browser, value in values.items()}
    absent_in = frozenset(browser.id for browser, value in values.items() if value is ABSENT)
    return ExtensionResult(result.path, runs, (*result.differences, Difference(where, by_id, steps, absent_in)))


def _quotes(values: Mapping[Browser, Any]) -> Iterator[str]:
    for browser, value in values.items():
        other = next((one for one in values.values() if one != value), value)
        yield f"{quoted_apart(value, other)[0]} in {browser.title}"
