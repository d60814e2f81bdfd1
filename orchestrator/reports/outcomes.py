"""What an action returned in one browser, in the rows and the JSON that scripts rely on."""

import json
from collections.abc import Mapping
from datetime import datetime
from functools import singledispatch
from typing import Any

from engines.events import UNATTRIBUTED, LogRow
from orchestrator.errors import Exit
from orchestrator.harness.actions.outcomes import (
    CallCounts,
    CallList,
    Done,
    ErrorList,
    LogList,
    Outcome,
    PageText,
    SavedImage,
    StoredValues,
    Value,
)
from orchestrator.notes import note_json, source_label
from orchestrator.reply import Reply
from orchestrator.reports.snapshot import snapshot_reply
from orchestrator.text import counted, hanging, one_line

_BACKGROUND_STATES = {
    "none": "none is declared.",
    "ready": "ready.",
    "stopped": "stopped. An event will wake it.",
    "missing": "declared, but this browser never runs it. See `preview-errors`.",
    "failed": "failed to start. See `preview-errors`.",
    "not responding": "not responding. Its script was stopped.",
}
_CAUTION = "Caution: an [unattributed] row may be the page's own, and not the extension's."
_NO_CALLS = "No chrome.* calls yet. Cause one with `preview-open`, `preview-click` or `preview-action`."


@singledispatch
def outcome_reply(outcome: Outcome) -> Reply:
    raise NotImplementedError(type(outcome))


outcome_reply.register(snapshot_reply)


@outcome_reply.register
def _done(done: Done) -> Reply:
    return Reply(done.sentence, done.facts)


@outcome_reply.register
def _text(found: PageText) -> Reply:
    label = found.shown.label
    text = found.text if found.shown.name else f"Inside the {label}:\n{found.text}"
    return Reply(text, {"page": label, "text": found.text})


@outcome_reply.register
def _value(found: Value) -> Reply:
    notices = (f"Evaluated inside the {found.shown.label}.",) if found.shown and not found.shown.name else ()
    return Reply(json.dumps(found.value, ensure_ascii=False, sort_keys=True), {"result": found.value}, notices=notices)


@outcome_reply.register
def _image(saved: SavedImage) -> Reply:
    data = {"page": saved.shown.label, "file": str(saved.path)}
    return Reply(f"Saved the {saved.shown.label} to {saved.name}.", data)


@outcome_reply.register
def _errors(found: ErrorList) -> Reply:
    lines = [found.failure, "" if found.errors else "No runtime errors."]
    if found.warnings:
        lines += [f"Warnings ({len(found.warnings)}):", *(hanging("  ", one.text) for one in found.warnings)]
    if found.ignored:
        lines.append(f"ignore_errors hid {counted(found.ignored, 'error')}.")
    lines += [f"Extension page: {found.surface}.", f"Reload: {found.reload}"]
    data = {
        "errors": [note_json(error) for error in found.errors],
        "warnings": [note_json(warning) for warning in found.warnings],
        "ignored": found.ignored,
        "refusal": found.refusal,
        "surface": found.surface,
        "reload": found.reload,
    }
    return Reply("\n".join(filter(None, lines)), data, Exit.FAILED if found.failure else Exit.OK)


@outcome_reply.register
def _logs(found: LogList) -> Reply:
    lines = [
        f"Background worker: {_BACKGROUND_STATES[found.background]}",
        f"Console ({len(found.rows)} of {found.total}):",
        *(f"  {log_row(row)}" for row in found.rows),
    ]
    if any(row.place.source == UNATTRIBUTED for row in found.rows):
        lines.append(_CAUTION)
    entries = [log_json(row) for row in found.rows]
    return Reply("\n".join(lines), {"background": found.background, "total": found.total, "entries": entries})


def log_row(row: LogRow) -> str:
    clock = datetime.fromtimestamp(row.time).time().isoformat("milliseconds")
    return f"[{source_label(row.place.source)}] {row.level} {clock} {one_line(row.text)}"


def log_json(row: LogRow) -> dict[str, Any]:
    place = row.place
    where = {"realm": place.realm, "source": place.source, "file": place.file, "line": place.line}
    return {"level": row.level, "text": row.text, "timestamp": row.time, **where}


@outcome_reply.register
def _trace(found: CallList) -> Reply:
    total, refused = len(found.matching), sum(call.error is not None for call in found.matching)
    rows = [
        {
            "at_ms": max(round((call.time - found.began) * 1000), 0),
            "realm": call.place.realm,
            "name": call.name,
            "lane": call.lane,
            "downgraded": call.emulated,
            "refused": call.error is not None,
            "duration_ms": round(call.seconds * 1000),
            "error": call.error,
        }
        for call in found.latest
    ]
    lines = [f"Trace ({len(rows)} of {total}; {refused} refused):", *map(_trace_row, rows)]
    text = "\n".join(lines if found.any_at_all else [*lines, _NO_CALLS])
    return Reply(text, {"total": total, "refused": refused, "calls": rows})


def _trace_row(row: Mapping[str, Any]) -> str:
    refused, error = (
        (" refused=yes", f" error={json.dumps(row['error'], ensure_ascii=False)}") if row["refused"] else ("", "")
    )
    call = f"t+{row['at_ms']}ms {row['realm']} {row['name']} lane={row['lane']}"
    call += " downgraded=yes" if row["downgraded"] else ""
    return f"  {call}{refused} dur={row['duration_ms']}ms{error}"


@outcome_reply.register
def _counts(found: CallCounts) -> Reply:
    ordered = dict(sorted(found.counts.items()))
    rows = [f"chrome.* calls ({sum(ordered.values())}):", *(f"  {name}: {count}" for name, count in ordered.items())]
    return Reply("\n".join(rows) if ordered else _NO_CALLS, {"calls": ordered})


@outcome_reply.register
def _storage(found: StoredValues) -> Reply:
    areas, key = found.areas, found.key
    shown = {name: {k: v for k, v in sorted(items.items()) if key in (None, k)} for name, items in areas.items()}
    lines = []
    for name, items in shown.items():
        if items:
            lines.append(f"{name} ({counted(len(items), 'key')}):")
            lines += [f"  {one_line(k)}: {json.dumps(v, ensure_ascii=False, sort_keys=True)}" for k, v in items.items()]
        else:
            lines.append(f"{name}: no key {json.dumps(key, ensure_ascii=False)}" if areas[name] else f"{name}: empty")
    if names := " and ".join(found.on_host_page):
        lines.append(f"The host page has data in {names}, which a content script shares. --host shows it.")
    return Reply("\n".join(lines), {"storage": shown})
