"""Errors for the files that a running extension asked for, and that its package leaves out."""

import re
from collections.abc import Iterable, Iterator

from engines.base import file_of
from engines.events import Journal, Place
from orchestrator.build.contents.choice import remedy_for
from orchestrator.build.package import Build
from orchestrator.notes import Note
from orchestrator.text import shown

_MOST_NAMED = 10
# As the browsers quote a file that an API was given and could not read.
_FILE_IN_A_MESSAGE = re.compile(
    r"""\w+-extension://[^\s"'”)]+|(?<=['"“])[^'"“”\n]+\.\w+(?=['"”])|(?<=importScripts cannot load )\S+(?=:)"""
)


def left_out_errors(journal: Journal, opened: Iterable[str], build: Build) -> list[Note]:
    """An error even when the extension catches the failure, since it works differently from its folder."""
    notes: dict[str, Note] = {}
    for name, place in _asked_for(journal, opened):
        if name not in notes and name not in build.files and (reason := build.source.left_out(name)):
            notes[name] = Note(
                f"The extension asked for {shown(name)}, which is left out of packages because {reason}.",
                realm=place.realm if place else None,
                surface=place.source if place and place.realm == "surface" else None,
                explanation=f"If it needs the file, {remedy_for(reason)}.",
            )
    return list(notes.values())[:_MOST_NAMED]


def _asked_for(journal: Journal, opened: Iterable[str]) -> Iterator[tuple[str, Place | None]]:
    yield from journal.files_asked.items()
    failures = [(call.error, call.place) for call in journal.calls if call.error]
    failures += [(one.message, one.place) for one in journal.problems if one.kind in ("load", "last-error", "uncaught")]
    for message, place in failures:
        yield from ((file_of(written), place) for written in _FILE_IN_A_MESSAGE.findall(message))
    yield from ((name, None) for name in opened)
