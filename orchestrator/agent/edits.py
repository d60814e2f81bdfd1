"""A model writes plain line feeds. A file keeps the line ends and the byte order mark that it has."""

import re

from orchestrator.errors import Refusal

_BOM = "\ufeff"


def plain(text: str) -> str:
    return text.removeprefix(_BOM).replace("\r\n", "\n")


def rewritten(before: str, text: str) -> str:
    if not before:
        return text
    return (_BOM if before.startswith(_BOM) else "") + _ended_like(before, text)


def edited(before: str, old: str, new: str, everywhere: bool, name: str) -> tuple[str, int]:
    """The text and the number of replacements. No byte outside a match changes."""
    if not plain(old):
        raise Refusal("bad-arguments", "`old` is empty. To make a file, use write_file.")
    pattern = re.compile(r"\r?\n".join(map(re.escape, plain(old).split("\n"))))
    after, count = pattern.subn(lambda found: _ended_like(found[0] if "\n" in found[0] else before, new), before)
    if not count:
        raise Refusal("no-match", f"{name} does not hold that text. Read it again, and copy the text exactly.")
    if count > 1 and not everywhere:
        raise Refusal("many-matches", f"{name} holds that text {count} times. Give more of it, or set `all`.")
    return after, count


def _ended_like(sample: str, text: str) -> str:
    mostly_crlf = sample.count("\r\n") * 2 > sample.count("\n")
    return plain(text).replace("\n", "\r\n") if mostly_crlf else plain(text)
