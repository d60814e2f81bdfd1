"""Text on its way to a terminal. The only escape sequences that get there are these."""

import os
import re
from contextlib import suppress
from typing import TextIO

BOLD, DIM, RED, GREEN, YELLOW, CYAN = "1", "2", "31", "32", "33", "36"

_VERDICT_COLOURS = {"PASS": GREEN, "FAIL": RED, "UNJUDGED": YELLOW}
_VERDICT = re.compile(rf"\b({'|'.join(_VERDICT_COLOURS)})\b")


def takes_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def painted(text: str, colour: str) -> str:
    return f"\x1b[{colour}m{text}\x1b[0m"


def with_verdicts_painted(text: str) -> str:
    return _VERDICT.sub(lambda word: painted(word[0], f"{BOLD};{_VERDICT_COLOURS[word[0]]}"), text)


def write(stream: TextIO, text: str) -> None:
    with suppress(BrokenPipeError):
        stream.buffer.write(text.encode(stream.encoding, "backslashreplace"))
        stream.flush()
