"""Verdicts as text: the engines side by side, then only what needs reading."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from manifest_adapters.records import FAMILY_TITLES
from orchestrator.notes import RUNGS, Rung, Verdict, worst
from orchestrator.reports.coverage import coverage_phrase, map_advice
from orchestrator.text import columns, counted, hanging, indent, one_line
from orchestrator.verify.result import ExtensionResult, Run

_ROWS_SHOWN = 10
_UNREACHED_SHOWN = 4
TO_RUN_MORE = "Some of its functions never ran. `verify --explore` uses its controls and events too."
ADAPTED_PASS = "A pass that needed changes holds for the package from `download`, not for the folder as it stands."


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
        lines.append("UNJUDGED: nothing was proved wrong, but that is never a pass.")
    return "\n".join([*lines, "PASS" if verdict == "PASS" else "FAIL"])


def extension_text(result: ExtensionResult, first_rows: Sequence[Sequence[str]] = ()) -> str:
    runs = result.runs
    table = [
        ["", *(browser_title(run) for run in runs)],
        *first_rows,
        *([["judged", *(one_line(run.found_at or ".") for run in runs)]] if any(run.found_at for run in runs) else []),
        *([rung, *(rung_cell(run, rung) for run in runs)] for rung in RUNGS if any(run.rungs[rung] for run in runs)),
        *scenario_rows(runs),
        *([["coverage", *map(coverage_cell, runs)]] if any(map(_has_functions, runs)) else []),
        *([["explored", *map(explored_cell, runs)]] if any(run.explored for run in runs) else []),
        ["verdict", *(run.verdict for run in runs)],
    ]
    heading = one_line(result.path) + (f"  (build {result.build})" if result.build else "")
    details = "\n".join(_details(runs))
    return f"{heading}\n{indent(columns(table))}" + (f"\n\n{indent(details)}" if details else "")


def scenario_rows(runs: Sequence[Run]) -> Iterator[list[str]]:
    for played in zip(*(run.scenarios for run in runs), strict=True):
        yield [f"scenario {one_line(played[0].file)}", *(one.run.verdict for one in played)]


def browser_title(run: Run) -> str:
    return f"{FAMILY_TITLES[run.browser.family]} {run.info.version}" if run.info else run.browser.title


def _has_functions(run: Run) -> bool:
    return bool(run.coverage and run.coverage.functions)


def coverage_cell(run: Run) -> str:
    return coverage_phrase(run.coverage) if run.coverage else "-"


def explored_cell(run: Run) -> str:
    if not run.explored:
        return "-"
    return counted(run.explored.actions, "action") + ("" if run.explored.complete else ", out of time")


def rung_cell(run: Run, rung: Rung) -> str:
    verdict = run.rungs[rung]
    if rung == "install" and run.install:
        return run.install
    if verdict is None:
        return "-"
    if verdict != "PASS":
        return f"{verdict}, {counted(sum(error.rung == rung for error in run.errors), 'error')}"
    opened = [name for name in run.surfaces if name != "content"]
    return {
        "build": f"ok, {counted(len(run.adaptations), 'change')}" if run.adaptations else "ok",
        "errors": "none" + (f", background {run.background}" if run.background != "none" else ""),
        "eyes": ", ".join(name + " (closed itself)" * view.closed for name, view in run.surfaces.items())
        or "nothing to see",
        "hands": f"opened {', '.join(opened)}" if opened else "nothing to open",
        "handoff": "adapted package" if run.adaptations else "compiled package" if run.compiled else "as it stands",
    }.get(rung, "ok")


def _details(runs: Sequence[Run]) -> Iterator[str]:
    kinds: dict[str, Callable[[Run], list[str]]] = {
        "refused": _refused,
        "error": lambda run: [note.text_with_source for note in run.errors if not note.doubt],
        "unjudged": _unjudged,
        "warning": _warnings,
        "changed": _changes,
        "note": asides,
        "again": lambda run: [run.command] if run.command else [],
    }
    for kind, rows_of in kinds.items():
        rows = {run.browser.id: rows_of(run) for run in runs}
        first, *others = rows.values()
        shared = set(first).intersection(*others) if others else set()
        groups = {"both" if len(rows) == 2 else "all": [row for row in first if row in shared]}
        groups |= {name: [row for row in own if row not in shared] for name, own in rows.items()}
        for name, group in groups.items():
            shown = group if kind == "changed" else group[:_ROWS_SHOWN]
            more = [f"and {len(group) - len(shown)} more; --json lists them all"] if shown != group else []
            yield from (hanging(f"{name:8} {kind:8} ", row) for row in [*shown, *more])


def _refused(run: Run) -> list[str]:
    if not (note := run.refusal_note):
        return [run.refusal] if run.refusal else []
    place = [f"{note.location} | {code.strip()}" for number, code in note.source if number == note.line]
    return ["\n".join(filter(None, [note.message, *place, note.advice]))]


def _unjudged(run: Run) -> list[str]:
    stopped = [run.stopped_by.message] if run.stopped_by and not run.errors else []
    return [*stopped, *(note.text_with_source for note in run.errors if note.doubt)]


def _warnings(run: Run) -> list[str]:
    listed_as_changes = {change.message for change in run.adaptations}
    advised = {note.advice for note in run.errors if note.advice}
    return [
        note.text.replace(f"\n{note.advice}", "") if note.advice in advised else note.text
        for note in run.warnings
        if note.message not in listed_as_changes
    ]


def _changes(run: Run) -> list[str]:
    return [("(reduced) " if change.effect == "reduced" else "") + change.message for change in run.adaptations]


def asides(run: Run) -> list[str]:
    remarks = [f"ignore_errors hid {counted(run.ignored, 'error')}."] if run.ignored else []
    if (known := run.baseline) and (known.hidden or known.gone or known.untried):
        gone = f" {len(known.gone)} in it no longer occur; --update-baseline drops them." if known.gone else ""
        untried = f" {known.untried} in it were not tried by this run, and are kept." if known.untried else ""
        remarks.append(f"The baseline hid {counted(len(known.hidden), 'known finding')}.{gone}{untried}")
    if run.updated_from:
        remarks.append(f"The update from version {run.updated_from} was judged too.")
    if run.unsettled:
        remarks.append(f"Not settled: {run.unsettled}. A longer --settle would see what follows.")
    return [*remarks, *_unreached(run)]


def _unreached(run: Run) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for one in run.explored.not_reached if run.explored else ():
        by_reason.setdefault(one.why, []).append(one.what)
    for why, (first, *others) in list(by_reason.items())[:_UNREACHED_SHOWN]:
        yield f"Not reached: {first}{f', and {len(others)} more' * bool(others)}. {why}"


def _summary(results: Sequence[ExtensionResult]) -> str:
    table = [
        ["", *(run.browser.title for run in results[0].runs)],
        *([one_line(result.path), *(run.verdict for run in result.runs)] for result in results),
    ]
    return f"{columns(table)}\n{len(results)} extensions: {tally(results)}."


def tally(results: Sequence[ExtensionResult]) -> str:
    counts = Counter(result.verdict for result in results)
    return f"{counts['PASS']} passed, {counts['FAIL']} failed, {counts['UNJUDGED']} unjudged"


def has_adapted_pass(results: Sequence[ExtensionResult]) -> bool:
    runs = (run for result in results for run in result.runs)
    return any((run.adaptations or run.compiled) and run.verdict == "PASS" for run in runs)
