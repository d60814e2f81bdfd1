"""Plain-text building blocks. Text from an extension stays text."""

import re
from collections.abc import Sequence

# Control characters, direction overrides, and halves of surrogate pairs, which cannot be encoded, and the two
# further code points that XML forbids.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def shown(name: object) -> str:
    """A name made fit for a one-line message, whatever bytes it holds."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(name))


def one_line(text: str) -> str:
    return text.replace("\n", "\\n")


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}… ({len(text) - longest:,} more characters)"


def indent(text: str, by: int = 2) -> str:
    return "\n".join(" " * by + line if line else line for line in text.split("\n"))


def hanging(label: str, text: str) -> str:
    """Later lines stand under the first, so that none can pass for a row of ours."""
    return label + text.replace("\n", "\n" + " " * len(label))


def columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
