"""A stored turn, as its user was shown it. This module must import without the `agent` extra."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from orchestrator.agent.events import Event, Text, ToolCall, ToolResult
from orchestrator.history.records import Turn

STOPPED, NO_ANSWER = "Stopped.", "The model gave no answer."
_CUT_SHORT = "This turn ended early."
_ENDING = "ending"


@dataclass(frozen=True)
class Ending:
    """What the messages lack. `unfinished` is the text of an answer that broke off, and `closing` our verdict."""

    unfinished: str = ""
    notice: str = ""
    has_failed: bool = False
    closing: str = ""

    @property
    def metadata(self) -> dict[str, Any]:
        """For the turn's first message. A message's metadata is never sent to the model."""
        return {_ENDING: asdict(self)}


def call_metadata(written: str, ok: bool) -> dict[str, Any]:
    """For a tool's result."""
    return {"written": written, "ok": ok}


def shown_again(turn: Turn) -> tuple[list[Event], Ending]:
    messages = _messages(turn)
    if stored := messages and (messages[0].get("metadata") or {}).get(_ENDING):
        ending = Ending(**stored)
        return [*_events(messages), Text(ending.unfinished)], ending
    # It is running, its process was killed, or an older release stored it.
    notice = {"running": "", "interrupted": _CUT_SHORT, "done": "" if turn.answer else NO_ANSWER}[turn.state]
    events: list[Event] = [Text(turn.answer)] if turn.answer else list(_events(messages))
    return events, Ending(notice=notice, has_failed=turn.state == "interrupted")


def _messages(turn: Turn) -> list[dict[str, Any]]:
    try:
        messages = json.loads(turn.messages)
    except ValueError:  # It was killed before its first save.
        return []
    return messages if isinstance(messages, list) else []


def _events(messages: list[dict[str, Any]]) -> Iterator[Event]:
    for message in messages:
        for part in message.get("parts", ()):
            match part:
                # We write a response ourselves, with no model's name, to close a turn that ended early.
                case {"part_kind": "text", "content": text} if message.get("model_name") is not None:
                    yield Text(text)
                case {"part_kind": "tool-return", "tool_name": name, "content": text}:
                    # A call that never gave a result has no metadata.
                    about = part.get("metadata") or call_metadata(name, ok=False)
                    yield ToolCall(name, about["written"])
                    yield ToolResult(name, text, about["ok"])
