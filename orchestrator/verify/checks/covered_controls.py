"""A control that a user can reach in one browser, and that something covers in another."""

from collections.abc import Iterator
from itertools import combinations

from orchestrator.harness.actions.interacting import Hover
from orchestrator.notes import Note
from orchestrator.verify.checks.check import Check, Finding, Level, Runs, runs_to_rule_out_chance
from orchestrator.verify.compare.moments import moments_of
from orchestrator.verify.record.trace import Look


def findings(runs: Runs) -> Iterator[Finding]:
    """One for each page, at its first such control."""
    for lefts, rights in combinations(runs.traces.values(), 2):
        pair, by_run = (lefts[0], rights[0]), [moments_of(trace) for trace in (*lefts, *rights)]
        for name, first in by_run[0].items():
            moments = [moments[name] for moments in by_run if name in moments and not moments[name].is_explained]
            if len(moments) < len(by_run) or not first.page:
                continue
            covered = [
                {one.path: one.covered for one in moment.page.controls} if moment.page else {} for moment in moments
            ]
            for control in first.page.controls:
                wanted = [control.covered] * len(lefts) + [not control.covered] * len(rights)
                if control.selector and [own.get(control.path) for own in covered] == wanted:
                    where = f"controls.{first.page.name} {control.selector}"
                    states = ("covered by another element", "usable")[:: 1 if control.covered else -1]
                    yield Finding(
                        Note(f"{where} differs", "eyes", kind="difference"),
                        pair,
                        first.length,
                        frozenset([first.page.name]),
                        Level.ERROR_IF_STRICT,
                        runs_to_rule_out_chance(*pair),
                        last_line=Hover(control.selector),
                        where=where,
                        values=dict(zip((trace.browser for trace in pair), states, strict=True)),
                    )
                    break


CHECK = Check("covered-control", findings, look=Look.OFFERS, compares_browsers=True)
