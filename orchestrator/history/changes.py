"""What the agent has not seen of the author's work, and the author of the agent's."""

from collections.abc import Iterable, Sequence

from orchestrator.errors import Refusal
from orchestrator.history import diffs
from orchestrator.history.checkpoints import files_at, named, newest
from orchestrator.history.files import Entry, Files, differing
from orchestrator.history.position import present
from orchestrator.history.records import Changes, Mark
from orchestrator.history.store import Store
from orchestrator.text import shown

HEADING = "# Changes since your last turn"
NO_CHANGES = "No edits outside the terminal since your last turn."


def _known_to_agent(store: Store) -> Files:
    position = present(store)
    return {path: entry for path, entry in {**files_at(store, position.looked), **position.written}.items() if entry}


def unread(store: Store, files: Files) -> Changes:
    known = _known_to_agent(store) if newest(store) else files
    paths = differing(known, files)
    if not paths:
        return Changes(NO_CHANGES, ())
    return Changes(f"{HEADING}\n\n{_diff(store, paths, known, files) or _list(paths, known, files)}", tuple(paths))


def _diff(store: Store, paths: Sequence[str], old: Files, new: Files) -> str | None:
    parts, lines, characters = [], 0, 0
    for path in paths:
        if (part := diffs.diff(store, path, old.get(path), new.get(path))) is None:
            return None
        parts.append(part)
        lines, characters = lines + part.count("\n") + 1, characters + len(part)
        if not diffs.fits(lines, characters):
            return None
    return "\n".join(parts)


def _list(paths: Sequence[str], old: Files, new: Files) -> str:
    rows = [f"- {shown(path)} ({diffs.status_of(old.get(path), new.get(path))})" for path in paths]
    why = f"The diff is over {diffs.MOST_LINES:,} lines, or its files are too large to compare."
    return "\n".join([f"{why} Read these files whole:", "", *rows])


def within(paths: Iterable[str], places: Iterable[str]) -> list[str]:
    """The paths that are one of the places, or inside one."""
    prefixes = tuple(f"{place}/" for place in places)
    return [path for path in paths if f"{path}/".startswith(prefixes)]


def require_read(store: Store, files: Files, places: Sequence[str]) -> None:
    if edited := within(differing(_known_to_agent(store), files), places):
        raise Refusal(
            "unread-changes",
            f"The author has edited {named(edited)} since you last looked: read CHANGES.md, or run `changes`, first.",
        )


def marks(store: Store, files: Files) -> list[Mark]:
    found = []
    for path, (saw, left) in sorted(present(store).marks_on(files).items()):
        status = diffs.status_of(saw, left)
        diff = diffs.diff(store, path, saw, left) or f"File {shown(path)} was {status}: the diff is too long to show."
        found.append(Mark(path, status, diff, version_of(left)))
    return found


def version_of(entry: Entry | None) -> str:
    return entry.digest if entry else ""
