"""What the page's console shows: the stored conversation, and between its turns the commands that were typed."""

from dataclasses import dataclass, field, replace
from itertools import count
from typing import Literal

from orchestrator.agent.events import Began, Event, Notice, Retracted, Text, ToolCall, ToolResult
from orchestrator.agent.stored import shown_again
from orchestrator.history.records import Conversation, Turn
from orchestrator.reply import Reply
from orchestrator.text import printable
from orchestrator.web.board import Board

Kind = Literal["line", "output", "notice", "closing", "text", "tool", "question", "help", "link", "summary"]
State = Literal["asking", "ok", "failed"]

_ENTRIES_KEPT = 300
_TURNS_SHOWN = 30
_LONGEST_TEXT = 100_000
_RUNS_ELSEWHERE = "This turn is running in a shell."
_SUMMARISED = "The agent now has only a summary of the earlier turns."


@dataclass(frozen=True)
class Entry:
    """`line` is what was typed, `text` what the model said, and `detail` a tool's result or the summary."""

    id: int
    kind: Kind
    text: str
    state: State | None = None
    detail: str = ""
    forgotten: bool = False


@dataclass(eq=False)
class _Block:
    """The entries of one turn, or of one command.

    `drawn_from` is the stored turn that they show. It is None for a turn that ran here, whose entries are final.
    """

    turn: int | None = None
    drawn_from: Turn | None = None
    entries: list[Entry] = field(default_factory=list)
    streamed: set[int] = field(default_factory=set)
    """The entries of the answer that the model is giving."""


class Transcript:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._ids = count(1)
        self._blocks: list[_Block] = []
        self._open: _Block | None = None
        self._summary: tuple[str, _Block] | None = None
        self._published: list[int] = []

    def begin(self, line: str) -> None:
        """What is added from now until `end` belongs to this line."""
        self._blocks.append(block := _Block())
        self._open = block
        self.add("line", line)

    def end(self) -> None:
        self._open = None

    def add(self, kind: Kind, text: str, state: State | None = None) -> Entry:
        if self._open is None:
            self._blocks.append(_Block())
        entry = self._add(self._open or self._blocks[-1], kind, text, state)
        self._publish()
        return entry

    def put(self, entry: Entry) -> None:
        for block in self._blocks:
            block.entries = [entry if one.id == entry.id else one for one in block.entries]
        self._publish()

    def clear(self) -> None:
        """The turns stay hidden for as long as they are in the conversation."""
        for block in self._blocks:
            block.entries, block.drawn_from = [], None
        self._publish()

    def reply(self, reply: Reply, kind: Kind = "output") -> None:
        for notice in reply.notices:
            self.add("notice", notice, "failed" if "error" in reply.data else None)
        if reply.text:
            self.add(kind, reply.text)

    def event(self, event: Event) -> None:
        if self._open:
            self._show(self._open, event)
            self._publish()

    def show_conversation(self, conversation: Conversation) -> None:
        """Drops the turns that have left it, and draws those that are new, whichever process made them."""
        numbers = [turn.number for turn in conversation.turns]
        self._blocks = [block for block in self._blocks if block.turn in (None, *conversation.compacted, *numbers)]
        for block in self._blocks:
            block.entries = [replace(one, forgotten=block.turn in conversation.compacted) for one in block.entries]
        for turn in conversation.turns[-_TURNS_SHOWN:]:
            block = next((one for one in self._blocks if one.turn == turn.number), None) or self._insert(turn)
            if block.drawn_from not in (None, turn):
                self._draw(block, turn)
        self._show_summary(conversation.summary, numbers)
        self._publish()

    def _insert(self, turn: Turn) -> _Block:
        block = _Block(turn.number)
        later = (one for one in self._blocks if one is self._open or (one.turn or 0) > turn.number)
        self._blocks.insert(next(map(self._blocks.index, later), len(self._blocks)), block)
        self._draw(block, turn)
        return block

    def _draw(self, block: _Block, turn: Turn) -> None:
        """An entry that has not changed keeps its id, so a result that the user has unfolded stays open."""
        before, block.entries, block.drawn_from = block.entries, [], turn
        events, ending = shown_again(turn)
        self._add(block, "line", turn.prompt)
        for event in events:
            self._show(block, event)
        if notice := _RUNS_ELSEWHERE if turn.state == "running" else ending.notice:
            self._add(block, "notice", notice, "failed" if ending.has_failed else None)
        if ending.closing:
            self._add(block, "closing", ending.closing)
        kept = [replace(new, id=old.id) for old, new in zip(before, block.entries, strict=False)]
        block.entries[: len(kept)] = kept

    def _show_summary(self, summary: str | None, remembered: list[int]) -> None:
        if self._summary and self._summary[0] != summary:
            self._summary[1].entries, self._summary = [], None
        if summary and not self._summary:
            block = _Block(entries=[Entry(next(self._ids), "summary", _SUMMARISED, detail=_fit(summary))])
            later = (one for one in self._blocks if one is self._open or one.turn in remembered)
            self._blocks.insert(next(map(self._blocks.index, later), len(self._blocks)), block)
            self._summary = summary, block

    def _show(self, block: _Block, event: Event) -> None:
        last = block.entries[-1] if block.entries else None
        match event:
            case Began(turn):
                block.turn = turn
            case Text(text) if last and last.id in block.streamed:
                block.entries[-1] = replace(last, text=_fit(last.text + text))
            case Text(text) if text.strip():
                block.streamed.add(self._add(block, "text", text).id)
            case Retracted():
                block.entries = [one for one in block.entries if one.id not in block.streamed]
            case ToolCall(_, written):
                block.streamed.clear()
                self._add(block, "tool", written)
            case ToolResult(_, text, ok):
                done: State = "ok" if ok else "failed"
                block.entries = [
                    replace(one, state=done, detail=_fit(text)) if one.kind == "tool" and not one.state else one
                    for one in block.entries
                ]
            case Notice(text):
                self._add(block, "notice", text)

    def _add(self, block: _Block, kind: Kind, text: str, state: State | None = None) -> Entry:
        block.entries.append(entry := Entry(next(self._ids), kind, _fit(text), state))
        return entry

    def _publish(self) -> None:
        excess = sum(len(block.entries) for block in self._blocks) - _ENTRIES_KEPT
        for block in self._blocks:
            excess, block.entries = excess - len(block.entries), block.entries[max(excess, 0) :]
        self._blocks = [block for block in self._blocks if block.entries or block.turn or block is self._open]
        entries = {entry.id: entry for block in self._blocks for entry in block.entries}
        for gone in set(self._published) - entries.keys():
            self._board.forget(f"entry {gone}")
        for entry in entries.values():
            self._board.publish(f"entry {entry.id}", entry)
        self._published = list(entries)
        self._board.publish("entries", self._published)


def _fit(text: str) -> str:
    cut = f"\n(Cut at {_LONGEST_TEXT:,} characters.)" if len(text) > _LONGEST_TEXT else ""
    return printable(text[:_LONGEST_TEXT]) + cut
