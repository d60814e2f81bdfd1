"""What the page's console shows. It lasts as long as the preview, so a reload of the page keeps it."""

from dataclasses import dataclass, replace
from typing import Literal

from orchestrator.agent.events import Event, Notice, Text, ToolCall, ToolResult
from orchestrator.reply import Reply
from orchestrator.text import printable
from orchestrator.web.board import Board

Kind = Literal["line", "output", "notice", "text", "tool", "question", "help", "link", "cleared"]
State = Literal["asking", "ok", "failed"]

_ENTRIES_KEPT = 300
_LONGEST_TEXT = 100_000


@dataclass(frozen=True)
class Entry:
    """`line` is what was typed, `text` what the model said, and `detail` a tool's result."""

    id: int
    kind: Kind
    text: str
    state: State | None = None
    detail: str = ""


class Transcript:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._last = Entry(0, "line", "")
        self._call: Entry | None = None

    def add(self, kind: Kind, text: str, state: State | None = None) -> Entry:
        entry = Entry(self._last.id + 1, kind, _fit(text), state)
        self._board.forget(f"entry {entry.id - _ENTRIES_KEPT}")
        self.put(entry)
        return entry

    def clear(self) -> None:
        self._board.forget_all("entry ")
        self.add("cleared", "")

    @property
    def is_empty(self) -> bool:
        return not self._last.id

    def put(self, entry: Entry) -> None:
        if entry.id >= self._last.id:
            self._last = entry
        self._board.publish(f"entry {entry.id}", entry)

    def reply(self, reply: Reply, kind: Kind = "output") -> None:
        for notice in reply.notices:
            self.add("notice", notice, "failed" if "error" in reply.data else None)
        if reply.text:
            self.add(kind, reply.text)

    def event(self, event: Event) -> None:
        match event:
            case Text(text) if self._last.kind == "text":
                self.put(replace(self._last, text=_fit(self._last.text + text)))
            case Text(text):
                self.add("text", text)
            case ToolCall(_, written):
                self._call = self.add("tool", written)
            case ToolResult(name, text, ok):
                call, self._call = self._call or self.add("tool", name), None
                self.put(replace(call, state="ok" if ok else "failed", detail=_fit(text)))
            case Notice(text):
                self.add("notice", text)


def _fit(text: str) -> str:
    cut = f"\n(Cut at {_LONGEST_TEXT:,} characters.)" if len(text) > _LONGEST_TEXT else ""
    return printable(text[:_LONGEST_TEXT]) + cut
