"""The files that can bear on a run.

Logs, reports and screenshots get saved into an extension's folder. They are no reason to reload it,
or to doubt a verdict.
"""

import re
from collections.abc import Mapping, Set

from orchestrator.build.blobs import Blob
from orchestrator.build.kinds import is_code, suffix_of

# As in `language + ".json"`, which may name any file of that kind.
_COMPUTED_SUFFIX = re.compile(rb"""(\.(?<=["'`}*]\.)\w+)["'`]""")


def computed_suffixes(code: bytes) -> frozenset[str]:
    return frozenset(suffix.decode() for suffix in _COMPUTED_SUFFIX.findall(code))


def essential(blobs: Mapping[str, Blob]) -> dict[str, Blob]:
    """All code counts. Another file counts when some code mentions its name, its top folder or just its suffix."""
    code = {name: blob for name, blob in blobs.items() if is_code(name)}
    unmentioned = {name.partition("/")[0] for name in blobs if name not in code} - {"_locales"}
    suffixes: set[str] = set()
    for blob in code.values():
        if unmentioned:
            unmentioned -= blob.fact(Words).among(unmentioned)
            suffixes |= blob.fact(computed_suffixes)
    return {
        name: blob
        for name, blob in blobs.items()
        if name in code or name.partition("/")[0] not in unmentioned or (suffixes and suffix_of(name) in suffixes)
    }


class Words:
    """Looks for each word in a text only once."""

    def __init__(self, text: bytes) -> None:
        self._text = text
        self._tried: set[str] = set()
        self._found: set[str] = set()

    def among(self, words: Set[str]) -> set[str]:
        if not words <= self._tried:
            self._found.update([word for word in words - self._tried if word.encode() in self._text])
            self._tried.update(words)
        return self._found.intersection(words)
