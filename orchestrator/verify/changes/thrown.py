"""The errors that one of the two has in every run, and the other in none."""

import re
from collections.abc import Iterator, Sequence

from orchestrator.notes import Note
from orchestrator.verify.baseline.entries import Entry
from orchestrator.verify.record.trace import Trace, identity_of


def errors_only_in(own: Sequence[Trace], others: Sequence[Trace]) -> Iterator[tuple[str, Note, int]]:
    """Each one's message with `*` for what varies, its note, and the number of steps after which it came."""
    by_run = [_errors_of(trace) for trace in own]
    elsewhere = {message for trace in others for message in _errors_of(trace)}
    shortest = min(len(trace.steps) for trace in others)
    for message, (note, length) in by_run[0].items():
        if message not in elsewhere and length <= shortest and all(message in errors for errors in by_run):
            yield message, note, length


def _errors_of(trace: Trace) -> dict[str, tuple[Note, int]]:
    """By message alone, since an edit moves an error to another line or file."""
    came_at = {identity_of(note): at for at, step in enumerate(trace.steps, 1) for note in step.seen.errors}
    errors: dict[str, tuple[Note, int]] = {}
    for note in trace.problems.errors:
        message = re.sub(r"^Uncaught( \(in promise\))? ", "", Entry.of(note).message.partition("\n")[0])
        errors.setdefault(message, (note, came_at.get(identity_of(note), len(trace.steps))))
    return errors
