"""The file of `--accept`: the changes that the author has seen and meant."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from orchestrator.errors import UsageError
from orchestrator.verify.changes.change import KINDS, Change, Comparison, Kind
from orchestrator.verify.compare.texts import VARIES
from orchestrator.workspace.out import rewrite_source

FORMAT = 1
_SIZE_LIMIT = 10_000_000
_LONGEST_VALUE = 500
# These are the same in all of today's runs, and not in tomorrow's.
_MOMENT = re.compile(
    r"\d{4}-\d\d-\d\d(T[\d:.]+Z?)?|\b\d\d?[/.]\d\d?[/.]\d{4}\b|\b\d\d?:\d\d(:\d\d)?(\s[AP]M)?\b|\b1\d{9}(\d{3})?\b"
)


@dataclass(frozen=True, order=True)
class Entry:
    """It has no line, so it outlasts edits."""

    kind: Kind
    where: str
    old: str
    new: str

    @classmethod
    def of(cls, change: Change) -> "Entry":
        return cls(change.kind, change.where, _lasting(change.old), _lasting(change.new))

    @property
    def subject(self) -> object:
        return Change(self.kind, self.where, self.old, self.new).subject


@dataclass(frozen=True)
class Seen:
    """In which engines an entry was seen, and after which steps."""

    engines: tuple[str, ...]
    steps: tuple[str, ...] = ()


@dataclass(frozen=True)
class Accepted:
    """`since` is the version that the entries are changes from. It is empty for recordings."""

    since: str = ""
    entries: Mapping[Entry, Seen] = field(default_factory=dict)

    @classmethod
    def read(cls, file: Path, written: str, *, updating: bool) -> "Accepted":
        if updating and not file.exists():
            return cls()
        if not file.is_file():
            raise UsageError(
                "bad-accepted", f"--accept names {written}, which is no file. --update-accepted writes one."
            )
        if file.stat().st_size > _SIZE_LIMIT:
            raise UsageError("limit-exceeded", f"{written} is larger than the limit of 10 MB.")
        try:
            if updating and not file.stat().st_size:
                return cls()
            content = json.loads(file.read_bytes())
            if content["accepted_format"] > FORMAT:
                raise UsageError("bad-accepted", f"A newer orchestrator wrote {written}: upgrade.")
            return cls(_text(content.get("since", "")), dict(map(_read_row, _list(content["changes"]))))
        except json.JSONDecodeError as error:
            cause = f"line {error.lineno}: {error.msg}"
        except (ValueError, LookupError, TypeError, AttributeError, OSError, RecursionError):
            cause = "it is no list of accepted changes"
        raise UsageError("bad-accepted", f"{written} cannot be read ({cause}), and was left as it is.")

    def has(self, change: Change) -> bool:
        return Entry.of(change) in self.entries

    def steps_for(self, change: Change) -> Iterator[tuple[str, ...]]:
        """Those of each entry that may be the same change, with the values that other steps gave."""
        return (seen.steps for entry, seen in self.entries.items() if entry.subject == Entry.of(change).subject)

    def updated(self, comparison: Comparison) -> "Accepted":
        """An entry that did not come is dropped only if each of its engines was explored to the end."""
        complete = {run.browser.id for run in comparison.runs if not (run.stopped_by or run.moves_left)}
        entries = {
            entry: Seen(left, seen.steps)
            for entry, seen in self.entries.items()
            if (left := tuple(engine for engine in seen.engines if engine not in complete))
        }
        for one in comparison.listed:
            entry = Entry.of(one.change)
            engines = {*(browser.id for browser in one.by_browser), *entries.get(entry, Seen(())).engines}
            steps = self.entries[entry].steps if entry in self.entries else one.best.steps or ()
            entries[entry] = Seen(tuple(sorted(engines)), steps)
        return Accepted(self.since, entries)

    def write(self, file: Path) -> None:
        rows = [{**asdict(entry), **asdict(seen)} for entry, seen in sorted(self.entries.items())]
        changes = [{key: value for key, value in row.items() if value} for row in rows]
        content = {"accepted_format": FORMAT, **({"since": self.since} if self.since else {}), "changes": changes}
        rewrite_source(file, f"{json.dumps(content, indent=2, ensure_ascii=False)}\n".encode(errors="backslashreplace"))


def _lasting(value: str) -> str:
    value = _MOMENT.sub(VARIES, value)
    if len(value) <= _LONGEST_VALUE:
        return value
    return f"{value[:_LONGEST_VALUE]}{VARIES} {hashlib.sha256(ascii(value).encode()).hexdigest()[:12]}"


def _read_row(row: Mapping[str, Any]) -> tuple[Entry, Seen]:
    if row["kind"] not in KINDS:
        raise ValueError
    entry = Entry(row["kind"], *(_text(row.get(key, "")) for key in ("where", "old", "new")))
    return entry, Seen(*(tuple(map(_text, _list(row.get(key, [])))) for key in ("engines", "steps")))


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value


def _list(value: object) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError
    return value
