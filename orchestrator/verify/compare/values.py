"""Two JSON values, each from one run or several. Only what each side repeats can differ."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from orchestrator.json_values import ABSENT
from orchestrator.verify.compare.texts import VARIES, differing_lines


@dataclass(frozen=True)
class Mismatch:
    where: str
    left: Any
    right: Any


def mismatches(left: Sequence[Any], right: Sequence[Any], where: str = "") -> Iterator[Mismatch]:
    shapes = [{_shape(run) for run in runs} for runs in (left, right)]
    first = left[0]
    if any(len(seen) > 1 for seen in shapes):
        if set(map(_kind, left)).isdisjoint(map(_kind, right)):
            yield Mismatch(where, _steady(left), _steady(right))
    elif shapes[0] != shapes[1]:
        yield Mismatch(where, _steady(left), _steady(right))
    elif isinstance(first, dict):
        numbered = (
            _patterns_of_varying_keys(left) | _patterns_of_varying_keys(right) | _patterns_of_ids(first, right[0])
        )
        for key in sorted(key for key in first.keys() | right[0].keys() if _pattern(key) not in numbered):
            yield from mismatches(_under(left, key), _under(right, key), f"{where}.{key}" if where else key)
    elif isinstance(first, list):
        for index in range(len(first)):
            yield from mismatches([run[index] for run in left], [run[index] for run in right], f"{where}[{index}]")
    elif isinstance(first, str):
        if lines := differing_lines(left, right):
            yield Mismatch(where, *lines)
    elif len(set(left)) == len(set(right)) == 1 and first != right[0]:
        yield Mismatch(where, first, right[0])


def _pattern(key: str) -> str:
    return re.sub(r"\d+", "\0", key)


def _patterns_of_varying_keys(runs: Sequence[dict[str, Any]]) -> set[str]:
    """Keys such as `tab-17`, whose number changes from run to run. Firefox gives a tab the same id each time."""
    unsteady = {key for run in runs for key in run if any(key not in other for other in runs)}
    return {_pattern(key) for key in unsteady if _pattern(key) != key}


def _patterns_of_ids(left: dict[str, Any], right: dict[str, Any]) -> set[str]:
    """Keys that only one side has, with a number as long as Chromium's for a tab, which no run would repeat."""
    return {_pattern(key) for key in left.keys() ^ right.keys() if re.search(r"\d{6}", key)}


def _kind(value: Any) -> type:
    return float if type(value) is int else type(value)


def _shape(value: Any) -> tuple[type, int]:
    return _kind(value), len(value) if isinstance(value, list) else 0


def _under(runs: Sequence[dict[str, Any]], key: str) -> list[Any]:
    return [run.get(key, ABSENT) for run in runs]


def _steady(runs: Sequence[Any]) -> Any:
    """The value, with `…` for each part that varies, so that a report is the same each time."""
    first = runs[0]
    if all(run == first for run in runs):
        return first
    if len(set(map(_shape, runs))) > 1:
        return VARIES
    if isinstance(first, dict):
        return {key: _steady(_under(runs, key)) for key in first if all(key in run for run in runs)}
    return [_steady(items) for items in zip(*runs, strict=True)] if isinstance(first, list) else VARIES
