"""Two browsers that do the same steps, and then store or show different things."""

import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations

from orchestrator.notes import Note
from orchestrator.verify.checks.check import Check, Finding, Level, Runs, runs_to_rule_out_chance
from orchestrator.verify.compare.expectations import by_whole_rows, expectation_for
from orchestrator.verify.compare.moments import moments_of
from orchestrator.verify.compare.observed import comparable_mismatches
from orchestrator.verify.compare.texts import VARIES
from orchestrator.verify.compare.values import Mismatch
from orchestrator.verify.record.trace import Look, Trace

_WORD_WITH_A_NUMBER = re.compile(rf"\S*[\d{VARIES}]\S*")


def findings(runs: Runs) -> Iterator[Finding]:
    for lefts, rights in combinations(runs.traces.values(), 2):
        yield from _between(lefts, rights)


def _between(lefts: Sequence[Trace], rights: Sequence[Trace]) -> Iterator[Finding]:
    """Only what each browser repeats from run to run can differ. It is found at the first moment that shows it."""
    pair, known = (lefts[0], rights[0]), set[Hashable]()
    by_run = [moments_of(trace) for trace in (*lefts, *rights)]
    compared_last: object = None
    for name, first in by_run[0].items():
        moments = [moments[name] for moments in by_run if name in moments]
        values = [moment.values for moment in moments]
        if len(moments) < len(by_run) or not all(values) or values == compared_last:
            continue
        left, right, compared_last = values[: len(lefts)], values[len(lefts) :], values
        for mismatch in comparable_mismatches(left, right):
            one = by_whole_rows(mismatch, left, right)
            keys = keys_of(one) - known
            known |= keys
            # An error, a step that only one browser could do, or a page that is the browser's own explains it.
            if keys and not any(moment.is_explained for moment in moments):
                yield Finding(
                    Note(f"{one.where} differs", "eyes", kind="difference"),
                    pair,
                    first.length,
                    keys,
                    Level.ERROR_IF_STRICT,
                    runs_to_rule_out_chance(*pair),
                    last_line=expectation_for(one),
                    where=one.where,
                    values={pair[0].browser: one.left, pair[1].browser: one.right},
                )


def keys_of(found: Mismatch) -> frozenset[Hashable]:
    """A page's text has one for each line, so that a clock in it hides no later difference."""
    if not found.where.endswith(".text"):
        return frozenset([re.sub(r"\[\d+]", "[]", found.where)])
    lines = (line for side in (found.left, found.right) for line in str(side).split("\n") if line)
    return frozenset((found.where, _WORD_WITH_A_NUMBER.sub("0", line)) for line in lines)


CHECK = Check("difference", findings, look=Look.EFFECTS, compares_browsers=True)
