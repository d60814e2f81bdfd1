"""Verdicts as text: the engines side by side, then only what needs reading."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from orchestrator.reports.text import ENGINE_TITLES, columns, counted, hanging, indent, one_line
from orchestrator.verify.result import RUNGS, EngineResult, ExtensionResult, Note, Rung, Verdict, worst

_ROWS_SHOWN = 10
ADAPTED_PASS = "A pass that needed changes holds for the package from `download`, not for the folder as it stands."


def verdicts_text(results: Sequence[ExtensionResult]) -> str:
    blocks = [extension_text(result) for result in results]
    if len(results) > 1:
        blocks.append(_summary(results))
    return "\n\n".join([*blocks, closing(results, worst(result.verdict for result in results))])


def closing(results: Sequence[ExtensionResult], verdict: Verdict) -> str:
    lines = [ADAPTED_PASS] if has_adapted_pass(results) else []
    if verdict == "UNJUDGED":
        lines.append("UNJUDGED: nothing was proved wrong, but that is never a pass.")
    return "\n".join([*lines, "PASS" if verdict == "PASS" else "FAIL"])


def extension_text(result: ExtensionResult, first_rows: Sequence[Sequence[str]] = ()) -> str:
    lanes = result.engines
    table = [
        ["", *(f"{ENGINE_TITLES[lane.engine]} {lane.browser.version if lane.browser else ''}" for lane in lanes)],
        *first_rows,
        *(
            [rung, *(rung_cell(lane, rung) for lane in lanes)]
            for rung in RUNGS
            if any(lane.rungs[rung] for lane in lanes)
        ),
        ["verdict", *(lane.verdict for lane in lanes)],
    ]
    heading = one_line(result.path) + (f"  (build {result.build})" if result.build else "")
    details = "\n".join(_details(lanes))
    return f"{heading}\n{indent(columns(table))}" + (f"\n\n{indent(details)}" if details else "")


def note_text(note: Note) -> str:
    source = note.surface or note.realm
    lead = " ".join(filter(None, [source and f"[{source}]", note.location and f"{one_line(note.location)}:"]))
    return "\n".join(filter(None, [f"{lead} {note.message}".strip(), note.explanation, note.doubt]))


def rung_cell(lane: EngineResult, rung: Rung) -> str:
    verdict = lane.rungs[rung]
    if rung == "install" and lane.install:
        return lane.install
    if verdict is None:
        return "-"
    if verdict != "PASS":
        return f"{verdict}, {counted(sum(error.rung == rung for error in lane.errors), 'error')}"
    opened = [name for name in lane.surfaces if name != "content"]
    return {
        "build": f"ok, {counted(len(lane.adaptations), 'change')}" if lane.adaptations else "ok",
        "errors": "none" + (f", background {lane.background}" if lane.background != "none" else ""),
        "eyes": ", ".join(name + " (closed itself)" * view.closed for name, view in lane.surfaces.items())
        or "nothing to see",
        "hands": f"opened {', '.join(opened)}" if opened else "nothing to open",
        "handoff": "adapted package" if lane.adaptations else "compiled package" if lane.compiled else "as it stands",
    }[rung]


def _details(lanes: Sequence[EngineResult]) -> Iterator[str]:
    kinds: dict[str, Callable[[EngineResult], list[str]]] = {
        "refused": lambda lane: [lane.refusal] if lane.refusal else [],
        "error": lambda lane: [note_text(note) for note in lane.errors if not note.doubt],
        "unjudged": _unjudged,
        "warning": _warnings,
        "changed": _changes,
        "note": asides,
    }
    for kind, rows_of in kinds.items():
        rows = {lane.engine: rows_of(lane) for lane in lanes}
        first, *others = rows.values()
        shared = set(first).intersection(*others) if others else set()
        groups = {"both": [row for row in first if row in shared]}
        groups |= {name: [row for row in own if row not in shared] for name, own in rows.items()}
        for name, group in groups.items():
            shown = group if kind == "changed" else group[:_ROWS_SHOWN]
            more = [f"and {len(group) - len(shown)} more; --json lists them all"] if shown != group else []
            yield from (hanging(f"{name:8} {kind:8} ", row) for row in [*shown, *more])


def _unjudged(lane: EngineResult) -> list[str]:
    stopped = [lane.stopped_by.message] if lane.stopped_by and not lane.errors else []
    return [*stopped, *(note_text(note) for note in lane.errors if note.doubt)]


def _warnings(lane: EngineResult) -> list[str]:
    listed_as_changes = {change.message for change in lane.adaptations}
    return [note_text(note) for note in lane.warnings if note.message not in listed_as_changes]


def _changes(lane: EngineResult) -> list[str]:
    return [("(reduced) " if change.effect == "reduced" else "") + change.message for change in lane.adaptations]


def asides(lane: EngineResult) -> list[str]:
    remarks = [f"ignore_errors hid {counted(lane.ignored, 'error')}."] if lane.ignored else []
    if lane.unsettled:
        remarks.append(f"Not settled: {lane.unsettled}. A longer --settle would see what follows.")
    return remarks


def _summary(results: Sequence[ExtensionResult]) -> str:
    table = [
        ["", *(ENGINE_TITLES[lane.engine] for lane in results[0].engines)],
        *([one_line(result.path), *(lane.verdict for lane in result.engines)] for result in results),
    ]
    return f"{columns(table)}\n{len(results)} extensions: {tally(results)}."


def tally(results: Sequence[ExtensionResult]) -> str:
    counts = Counter(result.verdict for result in results)
    return f"{counts['PASS']} passed, {counts['FAIL']} failed, {counts['UNJUDGED']} unjudged"


def has_adapted_pass(results: Sequence[ExtensionResult]) -> bool:
    lanes = (lane for result in results for lane in result.engines)
    return any((lane.adaptations or lane.compiled) and lane.verdict == "PASS" for lane in lanes)
