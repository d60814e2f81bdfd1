"""The live extension's state, in the rows that scripts rely on."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from engines.events import UNATTRIBUTED, Call, LogRow
from orchestrator.commands.registry import Reply
from orchestrator.errors import Exit
from orchestrator.preview.traffic import Request
from orchestrator.reports.text import counted, hanging, one_line
from orchestrator.reports.verdict_text import note_text
from orchestrator.verify.result import Note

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


def errors_reply(
    errors: Sequence[Note], warnings: Sequence[Note], ignored: int, refusal: str | None, surface: str, reload: str
) -> Reply:
    lines = [hanging("Refused: ", refusal)] if refusal else []
    lines += [
        f"Errors ({len(errors)}):" if errors else "No runtime errors.",
        *(hanging("  ", note_text(e)) for e in errors),
    ]
    if warnings:
        lines += [f"Warnings ({len(warnings)}):", *(hanging("  ", note_text(warning)) for warning in warnings)]
    if ignored:
        lines.append(f"ignore_errors hid {counted(ignored, 'error')}.")
    data = {
        "errors": [asdict(error) for error in errors],
        "warnings": [asdict(warning) for warning in warnings],
        "ignored": ignored,
        "refusal": refusal,
        "surface": surface,
        "reload": reload,
    }
    text = "\n".join([*lines, f"Surface: {surface}.", f"Reload: {reload}"])
    return Reply(text, data, Exit.FAILED if errors or refusal else Exit.OK)


def logs_reply(background: str, rows: Sequence[LogRow], total: int) -> Reply:
    lines = [f"Background worker: {_BACKGROUND_STATES[background]}", f"Console ({len(rows)} of {total}):"]
    lines += [f"  {log_row(row)}" for row in rows]
    if any(row.place.source == UNATTRIBUTED for row in rows):
        lines.append(_CAUTION)
    return Reply(
        "\n".join(lines), {"background": background, "total": total, "entries": [log_json(row) for row in rows]}
    )


def log_row(row: LogRow) -> str:
    clock = datetime.fromtimestamp(row.time).time().isoformat("milliseconds")
    return f"[{row.place.source}] {row.level} {clock} {one_line(row.text)}"


def log_json(row: LogRow) -> dict[str, Any]:
    place = row.place
    where = {"realm": place.realm, "source": place.source, "file": place.file, "line": place.line}
    return {"level": row.level, "text": row.text, "timestamp": row.time, **where}


def trace_reply(shown: Sequence[Call], kept: Sequence[Call], began: float, any_at_all: bool) -> Reply:
    refused = sum(call.error is not None for call in kept)
    rows = [
        {
            "at_ms": max(round((call.time - began) * 1000), 0),
            "realm": call.place.realm,
            "name": call.name,
            "lane": call.lane,
            "downgraded": call.emulated,
            "refused": call.error is not None,
            "duration_ms": round(call.seconds * 1000),
            "error": call.error,
        }
        for call in shown
    ]
    lines = [f"Trace ({len(shown)} of {len(kept)}; {refused} refused):", *map(_trace_row, rows)]
    return Reply(
        "\n".join(lines if any_at_all else [*lines, _NO_CALLS]), {"total": len(kept), "refused": refused, "calls": rows}
    )


def _trace_row(row: Mapping[str, Any]) -> str:
    refused, error = (
        (" refused=yes", f" error={json.dumps(row['error'], ensure_ascii=False)}") if row["refused"] else ("", "")
    )
    call = f"t+{row['at_ms']}ms {row['realm']} {row['name']} lane={row['lane']}"
    call += " downgraded=yes" if row["downgraded"] else ""
    return f"  {call}{refused} dur={row['duration_ms']}ms{error}"


def counts_reply(counts: Mapping[str, int]) -> Reply:
    ordered = dict(sorted(counts.items()))
    rows = [f"chrome.* calls ({sum(ordered.values())}):", *(f"  {name}: {count}" for name, count in ordered.items())]
    return Reply("\n".join(rows) if ordered else _NO_CALLS, {"calls": ordered})


def request_json(request: Request) -> dict[str, Any]:
    return {
        "url": request.url,
        "method": request.method,
        "status": request.status,
        "blocked": request.blocked,
        "timestamp": request.time,
        "duration_ms": round(request.seconds * 1000, 1),
    }


def storage_reply(areas: Mapping[str, Mapping[str, Any]], key: str | None) -> Reply:
    shown = {name: {k: v for k, v in sorted(items.items()) if key in (None, k)} for name, items in areas.items()}
    lines = []
    for name, items in shown.items():
        if items:
            lines.append(f"{name} ({counted(len(items), 'key')}):")
            lines += [f"  {one_line(k)}: {json.dumps(v, ensure_ascii=False, sort_keys=True)}" for k, v in items.items()]
        else:
            lines.append(f"{name}: no key {json.dumps(key, ensure_ascii=False)}" if areas[name] else f"{name}: empty")
    return Reply("\n".join(lines), {"storage": shown})
