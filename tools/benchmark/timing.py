"""Medians, taken in turn so that a machine's drift falls on every side of a ratio alike."""

import statistics
import time
from collections.abc import Callable

Measure = Callable[[], float]


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def medians(*measures: Measure, runs: int = 7) -> list[float]:
    """The first round warms up, and is not counted."""
    rounds = [[measure() for measure in measures] for _ in range(runs + 1)]
    return [statistics.median(column) for column in zip(*rounds[1:], strict=True)]
