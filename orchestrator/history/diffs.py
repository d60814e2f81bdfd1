"""Unified diffs, short enough for a person or a model to read."""

import difflib
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from orchestrator.history.files import Entry
from orchestrator.history.records import Status
from orchestrator.history.store import Store
from orchestrator.text import shown
from orchestrator.workspace.exclusions import is_named_as_credentials

MOST_LINES = 4_000
# A minified file has few lines.
MOST_CHARACTERS = 400_000
_MOST_COMPARED_LINES = 50_000
_MOST_COMPARED_BYTES = 10_000_000
_MOST_STEPS = 30_000_000


def status_of(old: Entry | None, new: Entry | None) -> Status:
    return "added" if old is None else "deleted" if new is None else "changed"


def fits(lines: int, characters: int) -> bool:
    return lines <= MOST_LINES and characters <= MOST_CHARACTERS


def diff(store: Store, path: str, old: Entry | None, new: Entry | None) -> str | None:
    """None when it is too long."""
    name, status = shown(path), status_of(old, new)
    before, after = (store.content(entry.digest) if entry else b"" for entry in (old, new))
    if b"\0" in before or b"\0" in after:
        lines = [f"Binary file {name} was {status}."] if before != after else []
    elif is_named_as_credentials(path):
        # The agent reads these diffs too.
        lines = [f"File {name} was {status}. It is named as credentials, so its text is not shown."]
    elif max(len(before), len(after)) > _MOST_COMPARED_BYTES:
        return None
    else:
        old_lines, new_lines = _lines(before, old), _lines(after, new)
        if _surely_too_long(old_lines, new_lines):
            return None
        sides = f"a/{name}" if old else "/dev/null", f"b/{name}" if new else "/dev/null"
        lines = [
            line[:-1] if line.endswith("\n") else f"{line}\n\\ No newline at end of file"
            for line in difflib.unified_diff(old_lines, new_lines, *sides)
        ]
    if old and new and old.mode != new.mode and not (old.is_link or new.is_link):
        lines.insert(0, f"The mode of {name} went from {old.mode & 0o777:o} to {new.mode & 0o777:o}.")
    if not lines:
        unseen = "changed only in its line endings or encoding" if old and new else f"was {status}, empty"
        lines = [f"File {name} {unseen}."]
    text = "\n".join(lines)
    return text if fits(len(lines), len(text)) else None


def _lines(content: bytes, entry: Entry | None) -> list[str]:
    text = content.decode("utf-8-sig", "backslashreplace").replace("\r\n", "\n")
    *whole, last = (f"(a link to {text})\n" if entry and entry.is_link else text).split("\n")
    return [f"{line}\n" for line in whole] + ([last] if last else [])


def _surely_too_long(old: list[str], new: list[str]) -> bool:
    """Found without difflib, which may go through the whole file again for each place that differs."""
    length = max(len(old), len(new))
    return (
        length > _MOST_COMPARED_LINES
        or _unmatched(old, new) > MOST_LINES
        or _unmatched(pairwise(old), pairwise(new)) * length > _MOST_STEPS
    )


def _unmatched(old: Iterable[object], new: Iterable[object]) -> int:
    surplus = Counter(old)
    surplus.subtract(new)
    return sum(map(abs, surplus.values()))
