"""The editor knows only \\n. A saved file gets back the endings that it had, line by line."""

import re
from collections import Counter
from difflib import SequenceMatcher

_ENDING = re.compile(r"\r\n|\r|\n")
_NAMES = {"\n": "LF", "\r\n": "CRLF", "\r": "CR"}
# Matching can take the square of this.
_MOST_LINES_MATCHED = 5000


def with_newlines(text: str) -> str:
    return _ENDING.sub("\n", text)


def ending_name(text: str) -> str:
    endings = set(_ENDING.findall(text)) or {"\n"}
    return _NAMES[endings.pop()] if len(endings) == 1 else "mixed line endings"


def with_endings_of(original: str, edited: str) -> str:
    """A new line takes the ending that `original` uses most."""
    endings: list[str] = _ENDING.findall(original)
    usual = Counter(endings or ["\n"]).most_common(1)[0][0]
    *lines, last = _ENDING.split(edited)
    kept = _matches(_ENDING.split(original)[:-1], lines) if len(set(endings)) > 1 else {}
    written: list[str] = []
    for at, line in enumerate(lines):
        whole = line + (endings[kept[at]] if at in kept else usual)
        # After a CR, a bare LF would be read as part of the same ending.
        written.append("\r\n" if whole == "\n" and written and written[-1].endswith("\r") else whole)
    return "".join(written) + last


def _matches(old: list[str], new: list[str]) -> dict[int, int]:
    """For each of the new lines that is an old one, or stands in its place, where that was."""
    shorter = min(len(old), len(new))
    head = next((at for at in range(shorter) if old[at] != new[at]), shorter)
    tail = next((at for at in range(shorter - head) if old[-1 - at] != new[-1 - at]), shorter - head)
    found = {at: at for at in range(head)} | {len(new) - 1 - at: len(old) - 1 - at for at in range(tail)}
    was, now = old[head : len(old) - tail], new[head : len(new) - tail]
    matcher = SequenceMatcher(None, was, now, autojunk=len(was) > _MOST_LINES_MATCHED)
    for _, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        found.update(zip(range(head + new_from, head + new_to), range(head + old_from, head + old_to), strict=False))
    return found
