"""What the terminal prints. Text from an extension or a model passes through `printable` on the way."""

import json
import sys
from collections.abc import Callable

from orchestrator.agent.events import Event, Notice, Text, ToolCall, ToolResult
from orchestrator.agent.printing import Printer
from orchestrator.commands.syntax.folding import folded
from orchestrator.frontends.colour import CYAN, DIM, RED, YELLOW, painted, takes_colour, with_verdicts_painted, write
from orchestrator.reply import Reply
from orchestrator.text import counted, one_line, printable
from orchestrator.workspace.context import Context

_ROWS_OF_A_RESULT = {True: 3, False: 10}
_LONGEST_ROW = 300
_ERASE_ROW = "\r\x1b[K"


class Screen:
    """For a pipe: what the command line would print."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._printer = Printer(context.stream, context.progress)

    def say(self, text: str, colour: str | None = None) -> None:
        self.end_line()
        self._context.stream(text)

    def aside(self, text: str, colour: str | None = DIM) -> None:
        self.end_line()
        self._context.progress(text)

    def event(self, event: Event) -> None:
        self._printer.show(event)

    def end_line(self) -> None:
        self._printer.flush()

    def waiting(self, text: str) -> None:
        """A note that the next output replaces."""

    def clear(self) -> None:
        pass

    def reply(self, reply: Reply, *, as_json: bool = False) -> None:
        for notice in reply.notices:
            self.aside(notice, RED if "error" in reply.data else YELLOW)
        if as_json:
            self.say(json.dumps(reply.document, indent=2))
        elif reply.text:
            self.say(reply.text)


class LiveScreen(Screen):
    """For a person: colour, and each piece as it comes."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._colourful = takes_colour(sys.stdout)
        self._moves_cursor = context.env.get("TERM") != "dumb"
        self._owed = ""
        """What ends the row that the cursor is on."""

    def say(self, text: str, colour: str | None = None) -> None:
        paint: Callable[[str], str] = (lambda row: painted(row, colour)) if colour else with_verdicts_painted
        self.end_line()
        write(sys.stdout, (paint(printable(text)) if self._colourful else printable(text)) + "\n")

    def aside(self, text: str, colour: str | None = DIM) -> None:
        self.say(text, colour)

    def event(self, event: Event) -> None:
        match event:
            case Text(text):
                self._piece(text.replace("\r", ""))
            case ToolCall(_, written):
                self.aside(f"* {shortened(one_line(written), _LONGEST_ROW)}", CYAN)
                self.waiting("Running")
            case ToolResult(_, text, ok):
                self.aside(folded(_excerpt(text, _ROWS_OF_A_RESULT[ok])), DIM if ok else RED)
                self.waiting("Thinking")
            case Notice(text):
                self.aside(text, YELLOW)
                self.waiting("Thinking")

    def _piece(self, text: str) -> None:
        """Never painted: a model's PASS is only a claim."""
        if text:
            write(sys.stdout, self._owed.removesuffix("\n") + printable(text))
            self._owed = "" if text.endswith("\n") else "\n"

    def end_line(self) -> None:
        write(sys.stdout, self._owed)
        self._owed = ""

    def waiting(self, text: str) -> None:
        if self._moves_cursor:
            self.end_line()
            note = f"{text}... (Ctrl-C stops)"
            write(sys.stdout, painted(note, DIM) if self._colourful else note)
            self._owed = _ERASE_ROW

    def clear(self) -> None:
        if self._moves_cursor:
            write(sys.stdout, "\x1b[2J\x1b[H")


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 3]}..."


def _excerpt(text: str, most: int) -> str:
    """The last row is kept, since a verdict is there."""
    rows = [row for row in text.split("\n") if row.strip()] or ["(no text)"]
    if len(rows) > most + 1:
        rows[most - 1 : -1] = [f"({counted(len(rows) - most, 'more line')})"]
    return "\n".join(f"    {shortened(row, _LONGEST_ROW)}" for row in rows)
