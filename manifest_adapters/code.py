"""Searching an extension's scripts. Property names survive bundling, minifying and aliases, so words are sought."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from manifest_adapters.paths import url_path
from manifest_adapters.records import Files

_SCRIPTS = (".js", ".mjs", ".cjs")
_GENERATED = re.compile(r"(firefox|chromium)-(stand-ins|imports)(-\d+)?/")
_NAME_END = re.compile(rb"""\.[cm]?js(?=["'`?])""")
_LONGEST_NAME = 300


@dataclass(frozen=True)
class Code:
    files: Files
    paths: tuple[str, ...]

    @classmethod
    def of(cls, files: Files) -> "Code":
        """The author's own scripts."""
        return cls(files, tuple(path for path in files if path.endswith(_SCRIPTS) and not _GENERATED.match(path)))

    @cached_property
    def _texts(self) -> dict[str, bytes]:
        return {path: self.files[path] for path in self.paths}

    def mentioning(self, *words: str) -> "Code":
        """The scripts that hold any of the words."""
        found = [path for path, text in self._texts.items() if any(word.encode() in text for word in words)]
        return Code(self.files, tuple(found))

    def has(self, pattern: str) -> bool:
        return any(re.search(pattern.encode(), text) for text in self._texts.values())

    def captures(self, pattern: str) -> set[str]:
        """What the pattern's one group matches."""
        return {found.decode() for text in self._texts.values() for found in re.findall(pattern.encode(), text)}

    def reached_from(self, entries: Iterable[str]) -> "Code":
        """The entries, and each script that they name, directly or not."""
        known, reached = set(self.paths), dict.fromkeys(entries)
        folders = {"", *map(posixpath.dirname, reached)}
        pending = [path for path in reached if path in known]
        while pending:
            path = pending.pop()
            for name in _script_names(self.files[path]):
                for folder in {*folders, posixpath.dirname(path)}:
                    target = url_path(posixpath.join(folder, name.decode(errors="replace")))
                    if target in known and target not in reached:
                        reached[target] = None
                        pending.append(target)
        return Code(self.files, tuple(path for path in reached if path in known))

    def __bool__(self) -> bool:
        return bool(self.paths)


def _script_names(text: bytes) -> set[bytes]:
    """Sought from their ends, which are far fewer than the quotes."""
    tails = (text[max(found.end() - _LONGEST_NAME, 0) : found.end()] for found in _NAME_END.finditer(text))
    return {re.split(rb"""["'`]""", tail)[-1] for tail in tails}
