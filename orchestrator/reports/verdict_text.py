"""Verdicts as text: the engines side by side, then only what needs reading."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from itertools import groupby

from orchestrator.browsers import Browser
from orchestrator.notes import RUNGS, Verdict, worst
from orchestrator.reports.coverage import map_advice
from orchestrator.reports.labels import (
    RUNG_LABELS,
    UNJUDGED_MEANS,
    browser_title,
    coverage_cell,
    explored_cell,
    rung_cell,
    verdict_cell,
)
from orchestrator.reports.remarks import FAULTS
from orchestrator.reports.rows import Row, commands_for_the_rest, of_kinds, rows_of
from orchestrator.text import columns, hanging, indent, one_line
from orchestrator.verify.result import ExtensionResult, Run

_ROWS_SHOWN = 10
TO_RUN_MORE = "Some of its functions never ran. `verify --explore` uses its controls and events too."
ADAPTED_PASS = "A pass that needed changes holds for the package from `download`, not for your unchanged folder."
_WHY_FAIL = "Only a PASS counts as success, so the last line says FAIL. The exit status is 3, where a fault gives 1."


def verdicts_text(results: Sequence[ExtensionResult]) -> str:
    blocks = [extension_text(result) for result in results]
    if len(results) > 1:
        blocks.append(_summary(results))
    return "\n\n".join([*blocks, closing(results, worst(result.verdict for result in results))])


def closing(results: Sequence[ExtensionResult], verdict: Verdict) -> str:
    lines = [ADAPTED_PASS] if has_adapted_pass(results) else []
    runs = [run for result in results for run in result.runs]
    if not any(run.explored for run in runs) and any(one.ran != one.functions for run in runs if (one := run.coverage)):
        lines.append(TO_RUN_MORE)
    if advice := map_advice(run.coverage for run in runs if run.coverage):
        lines.append(advice)
    if verdict == "UNJUDGED":
        lines += [UNJUDGED_MEANS, _WHY_FAIL]
    return "\n".join([*lines, "PASS" if verdict == "PASS" else "FAIL"])


def extension_text(result: ExtensionResult, first_rows: Sequence[Sequence[str]] = ()) -> str:
    runs = result.runs
    table = [
        ["", *(browser_title(run) for run in runs)],
        *first_rows,
        *([["judged", *(one_line(run.found_at or ".") for run in runs)]] if any(run.found_at for run in runs) else []),
        *(
            [RUNG_LABELS[rung], *(rung_cell(run, rung) for run in runs)]
            for rung in RUNGS
            if any(run.rungs[rung] for run in runs)
        ),
        *scenario_rows(runs),
        *(
            [["coverage", *map(coverage_cell, runs)]]
            if any(run.coverage and run.coverage.functions for run in runs)
            else []
        ),
        *([["explored", *map(explored_cell, runs)]] if any(run.explored for run in runs) else []),
        ["verdict", *map(verdict_cell, runs)],
    ]
    heading = one_line(result.path) + (f"  (build {result.build})" if result.build else "")
    details = "\n".join(_details(runs))
    return f"{heading}\n{indent(columns(table))}" + (f"\n\n{indent(details)}" if details else "")


def scenario_rows(runs: Sequence[Run]) -> Iterator[list[str]]:
    for played in zip(*(run.scenarios for run in runs), strict=True):
        yield [f"scenario {one_line(played[0].file)}", *(one.run.verdict for one in played)]


def _details(runs: Sequence[Run]) -> Iterator[str]:
    rows = rows_of(runs)
    advised = {row.note.advice for row in of_kinds(rows, FAULTS)}

    def line(browsers: Sequence[Browser], label: str, text: str) -> str:
        name = ",".join(browser.id for browser in browsers)
        if len(browsers) == len(runs) > 1:
            name = "both" if len(runs) == 2 else "all"
        return hanging(f"{name:8} {label:8} ", text)

    for (kind, browsers), group in groupby(rows, lambda row: (row.kind, row.browsers)):
        alike = list(group)
        shown = alike[:_ROWS_SHOWN] if kind in (*FAULTS, "warning") else alike
        for row in shown:
            yield line(browsers, "changed" if kind == "reduced" else kind, _row_text(row, advised))
            if row.note.command:
                yield line(browsers, "again", row.note.command)
        if len(alike) > len(shown):
            yield line(browsers, kind, f"and {len(alike) - len(shown)} more; --json lists them all")
    for command, whose in commands_for_the_rest(runs, rows).items():
        yield line(whose, "again", command)


def _row_text(row: Row, advised: Container[str | None]) -> str:
    """A warning does not repeat the advice that an error has given."""
    note = row.note
    if row.kind == "refused":
        place = [f"{note.location} | {code.strip()}" for number, code in note.source if number == note.line]
        return "\n".join(filter(None, [note.message, *place, note.advice]))
    if row.is_message_alone:
        return f"(reduced) {row.text}" if row.kind == "reduced" else row.text
    return note.told(also=row.also, with_source=True, with_advice=row.kind != "warning" or note.advice not in advised)


def _summary(results: Sequence[ExtensionResult]) -> str:
    table = [
        ["", *(run.browser.title for run in results[0].runs)],
        *([one_line(result.path), *map(verdict_cell, result.runs)] for result in results),
    ]
    return f"{columns(table)}\n{len(results)} extensions: {tally(results)}."


def tally(results: Sequence[ExtensionResult]) -> str:
    counts = Counter(result.verdict for result in results)
    return f"{counts['PASS']} passed, {counts['FAIL']} failed, {counts['UNJUDGED']} unjudged"


def has_adapted_pass(results: Sequence[ExtensionResult]) -> bool:
    runs = (run for result in results for run in result.runs)
    return any((run.adaptations or run.compiled) and run.verdict == "PASS" for run in runs)
