"""The person's side of the terminal: the prompt, a question, and the keys pressed while something runs."""

import asyncio
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import Completer, ThreadedCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import History
from prompt_toolkit.input.typeahead import get_typeahead, store_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPress, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.styles import Style

from orchestrator.commands.registry import Invocation
from orchestrator.commands.syntax.lines import read_line
from orchestrator.frontends.catalog import commands
from orchestrator.frontends.colour import takes_colour
from orchestrator.frontends.terminal.status import Status
from orchestrator.text import printable

_STYLE = Style.from_dict(
    {"refusal": "ansired", "note": "ansibrightblack", "marks": "ansiyellow", "sign": "bold", "command": "ansicyan"}
)


class _CommandLexer(Lexer):
    """Colours a line that would run as a command, so that the choice shows before Enter."""

    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        style = "class:command" if isinstance(read_line(document.text, self._workspace, commands()), Invocation) else ""
        return lambda row: [(style, document.lines[row])]


class Keyboard:
    def __init__(self, workspace: Path, status: Status, recall: History, completer: Completer) -> None:
        self._status = status
        bindings = KeyBindings()

        @bindings.add("escape", "enter")
        def _(event: KeyPressEvent) -> None:
            event.current_buffer.insert_text("\n")

        self._prompt: PromptSession[str] = PromptSession(
            self._message,
            history=recall,
            auto_suggest=AutoSuggestFromHistory(),
            completer=ThreadedCompleter(completer),
            complete_while_typing=False,
            lexer=_CommandLexer(workspace),
            key_bindings=bindings,
            style=_STYLE,
            color_depth=None if takes_colour(sys.stdout) else ColorDepth.MONOCHROME,
            enable_suspend=True,
            interrupt_exception=InterruptedError,
        )

    async def line(self) -> str | None:
        """None on Ctrl-D."""
        following = asyncio.create_task(self._status.follow(self._prompt.app.invalidate))
        try:
            return await self._prompt.prompt_async(handle_sigint=False, set_exception_handler=False)
        except InterruptedError:
            return ""
        except EOFError:
            return None
        finally:
            following.cancel()

    def _message(self) -> StyleAndTextTuples:
        """The status goes once a line is entered, so that none is left in the scrollback to be taken for news."""
        app = self._prompt.app
        size = app.output.get_size()
        rows = [
            (f"class:{row.kind}", f"{part}\n")
            for row in ([] if app.is_done else self._status.rows)
            for line in printable(row.text).split("\n")
            for part in textwrap.wrap(line, max(size.columns - 1, 20), break_on_hyphens=False)
        ]
        most = max(size.rows // 2, 4)
        if len(rows) > most:
            rows[most - 1 :] = [("class:note", "(`preview-firefox` shows the rest)\n")]
        return [*rows, ("class:sign", "> ")]

    @contextmanager
    def held(self, interrupt: Callable[[], None]) -> Iterator[None]:
        """Ctrl-C comes as a key, since the signal would also reach our children, Playwright's driver among them.

        Other keys wait for the next prompt, and can never answer a question that had yet to be asked.
        """
        keys = self._prompt.input
        ahead: list[KeyPress] = []

        def take(presses: list[KeyPress]) -> None:
            for press in presses:
                if press.key == Keys.ControlC:
                    ahead.clear()
                    interrupt()
                elif press.key != Keys.CPRResponse:
                    ahead.append(press)

        take(get_typeahead(keys))
        try:
            with keys.raw_mode(), keys.attach(lambda: take(keys.read_keys())):
                yield
        finally:
            store_typeahead(keys, ahead)
