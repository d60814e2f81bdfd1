"""The agent and its allowance, as plain text for a script's output."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from orchestrator.agent.allowance import TOKEN_CEILING, TURN_CALL_CAP, Period, Standing
from orchestrator.agent.events import Event, Notice, Text, ToolCall, ToolResult
from orchestrator.reply import Reply
from orchestrator.text import columns, indent

_MOST_RESULT_LINES = 12


class Printer:
    """The model's words go to `say`, a line at a time. Its work goes to `note`."""

    def __init__(self, say: Callable[[str], None], note: Callable[[str], None]) -> None:
        self._say = say
        self._note = note
        self._line = ""

    def show(self, event: Event) -> None:
        if not isinstance(event, Text):
            self.flush()
        match event:
            case Text(text):
                *whole, self._line = (self._line + text).split("\n")
                for line in whole:
                    self._say(line.removesuffix("\r"))
            case ToolCall(_, written):
                self._note(f"> {written}")
            case ToolResult(_, text, ok):
                lines = text.split("\n")
                kept = lines[: 1 if ok else _MOST_RESULT_LINES]
                self._note(indent("\n".join(kept) + (f" [+{len(lines) - len(kept)} lines]" if kept != lines else "")))
            case Notice(text):
                self._note(text)

    def flush(self) -> None:
        if self._line:
            self._say(self._line)
        self._line = ""


def usage_reply(standing: Standing, model: str | None) -> Reply:
    day, month, lock = standing.day, standing.month, standing.lock
    rows = [
        ["", "Today", "This month"],
        ["Model calls", *(f"{one.spent.calls:,} of {one.call_limit:,}" for one in (day, month))],
        [
            "Generated tokens",
            f"{day.spent.generated_tokens:,} of {TOKEN_CEILING:,}",
            f"{month.spent.generated_tokens:,}",
        ],
        ["Input tokens", *(f"{one.spent.input_tokens:,}" for one in (day, month))],
        ["Resets", day.reset_time, month.reset_time],
    ]
    lines = [f"Model: {model or 'none is set'}", "", columns(rows), "", f"A turn may make {TURN_CALL_CAP} model calls."]
    data = {
        "model": model,
        "day": {**_period(day), "token_limit": TOKEN_CEILING},
        "month": _period(month),
        "turn_call_limit": TURN_CALL_CAP,
        "locked": lock and lock.code,
    }
    return Reply("\n".join([*lines, f"{lock.code}: {lock.sentence}"] if lock else lines), data)


def _period(period: Period) -> dict[str, Any]:
    return {**asdict(period.spent), "call_limit": period.call_limit, "resets": f"{period.resets}T00:00:00Z"}
