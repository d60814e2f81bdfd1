"""`orchestrator terminal` on a real pseudo-terminal, with the screen that a user would see."""

import time

import pexpect
import pyte

from tests.support import PROGRAM, environment

CTRL_C, CTRL_D, CTRL_U, TAB, UP = "\x03", "\x04", "\x15", "\t", "\x1b[A"


class Terminal:
    def __init__(self, folder, rows=300, columns=110, **variables):
        self.screen = pyte.Screen(columns, rows)
        self._stream = pyte.ByteStream(self.screen)
        self.received = b""
        self.child = pexpect.spawn(
            PROGRAM[0],
            [*PROGRAM[1:], "-C", str(folder), "terminal"],
            env=environment(**{"TERM": "xterm", "NO_COLOR": "", **variables}),
            dimensions=(rows, columns),
        )
        self.child.delaybeforesend = None
        self.screen.write_process_input = self.child.send
        self.press = self.child.send

    def __enter__(self):
        self.until(self.at_prompt)
        return self

    def __exit__(self, *_):
        self.child.close(force=True)
        assert b"Traceback" not in self.received, self.text

    @property
    def rows(self):
        return [self._row(y).rstrip() for y in range(self.screen.lines)]

    def _row(self, y, end=None):
        """pyte's own `display` measures every cell of the screen, which costs more than the terminal under test."""
        cells = self.screen.buffer[y]
        return "".join(cells[x].data for x in range(max(cells, default=-1) + 1 if end is None else end))

    @property
    def text(self):
        return "\n".join(self.rows).rstrip()

    @property
    def typed(self):
        """The cursor's row up to the cursor, which leaves out a grey suggestion."""
        return self._row(self.screen.cursor.y, self.screen.cursor.x)

    def at_prompt(self):
        return self.typed == "> "

    def colour_of(self, text):
        y, row = next((y, row) for y, row in reversed(list(enumerate(self.rows))) if text in row)
        return self.screen.buffer[y][row.index(text)].fg

    def until(self, check, seconds=90):
        """The limit is a guard against hanging, not a measure of speed."""
        end = time.monotonic() + seconds
        while not check():
            assert time.monotonic() < end, f"The screen stayed as:\n{self.text}"
            try:
                chunk = self.child.read_nonblocking(65536, 0.1)
            except pexpect.TIMEOUT:
                continue
            except pexpect.EOF:
                raise AssertionError(f"The terminal ended at:\n{self.text}") from None
            self.received += chunk
            self._stream.feed(chunk)

    def shows(self, text):
        self.until(lambda: text in self.text)

    def enter(self, line):
        """What is new on the screen once the prompt is back."""
        self.press(f"{line}\r")
        self.until(lambda: f"> {line}".rstrip() in self.rows[: self.screen.cursor.y][self._mark :] and self.at_prompt())
        start = self.rows.index(f"> {line}".rstrip(), self._mark) + 1
        self._mark = start
        return "\n".join(self.rows[start : self.screen.cursor.y])

    _mark = 0

    def exit_status(self):
        self.child.expect(pexpect.EOF, timeout=60)
        self.received += self.child.before
        return self.child.wait()
