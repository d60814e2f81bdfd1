"""Known errors and differences, which do not fail. An entry has no line, so it outlasts edits and new bundles."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from orchestrator.errors import UsageError
from orchestrator.notes import Note
from orchestrator.verify.result import ExtensionResult, Known, Run
from orchestrator.workspace.out import rewrite_source

FORMAT = 1
_SIZE_LIMIT = 10_000_000
_HASH_IN_A_NAME = re.compile(r"(?<=[.-])(?=[\w-]*?[0-9A-Z])[\w-]{8}(?:[0-9a-f]{1,24})?(?=\.[cm]?js\b)")
# The extension's address, long numbers and ids, a place, and a minifier's names.
_VARYING = re.compile(
    r"\w+-extension://[\w-]+|\b[0-9a-f-]{16,}\b|\d{3,}|(?<=\.js):\d+(:\d+)?|(?<=ID: )\d+"
    r"|(?<![\w$'\".])[A-Za-z_$][\w$]?(?=(\.[\w$.]+|\(\.*\))? is (not|undefined|null))"
)


@dataclass(frozen=True, order=True)
class Entry:
    """`extension` is its name, and is empty in a file that was written for one."""

    extension: str
    file: str
    message: str

    @classmethod
    def of(cls, note: Note, extension: str = "") -> "Entry":
        message = note.message.partition(" differs: ")[0] + " differs" if note.kind == "difference" else note.message
        steady = _VARYING.sub("*", _HASH_IN_A_NAME.sub("*", message))
        return cls(extension, _HASH_IN_A_NAME.sub("*", note.file or ""), steady)


@dataclass(frozen=True)
class Baseline:
    """`entries` are by browser, with how often each is known. One that `takes_all` is being written anew."""

    file: Path
    entries: Mapping[str, Counter[Entry]]
    takes_all: bool = False

    @classmethod
    def read(cls, file: Path, written: str, *, updating: bool) -> "Baseline":
        if not file.exists() and updating:
            return cls(file, {}, takes_all=True)
        if not file.is_file():
            raise UsageError("bad-baseline", f"The baseline {written} is no file. --update-baseline writes one.")
        if file.stat().st_size > _SIZE_LIMIT:
            raise UsageError("limit-exceeded", f"The baseline {written} is larger than the limit of 10 MB.")
        try:
            content = json.loads(file.read_bytes())
            if content["baseline_format"] > FORMAT:
                raise UsageError("bad-baseline", f"A newer orchestrator wrote the baseline {written}: upgrade.")
            entries = {browser: Counter(dict(map(_entry_in, rows))) for browser, rows in content["engines"].items()}
        except (ValueError, LookupError, TypeError, AttributeError, OSError, RecursionError) as error:
            cause = (
                f"line {error.lineno}: {error.msg}" if isinstance(error, json.JSONDecodeError) else "it is no baseline"
            )
            raise UsageError(
                "bad-baseline", f"The baseline {written} cannot be read ({cause}), and was left as it is."
            ) from None
        return cls(file, entries, updating)

    def hiding(self, run: Run) -> Run:
        """It may be applied again, after the run has gained findings."""
        # No list of known errors makes up for an extension that does not run.
        if run.install != "applied" or run.background in ("missing", "failed"):
            return run
        left = Counter[Entry]()
        for entry, count in self.entries.get(run.browser.id, {}).items():
            if entry.extension in ("", run.name):
                left[replace(entry, extension="")] += count
        hidden = list(run.baseline.hidden if run.baseline else ())
        left -= Counter(map(Entry.of, hidden))
        differences = [note for note in run.warnings if note.kind == "difference"]
        for note in filter(_can_be_hidden, (*run.errors, *differences)):
            if self.takes_all or left[Entry.of(note)] > 0:
                left[Entry.of(note)] -= 1
                hidden.append(note)
        errors, warnings = (tuple(note for note in notes if note not in hidden) for notes in (run.errors, run.warnings))
        gone = () if self.takes_all else tuple(entry.message for entry in left.elements())
        return replace(run, errors=errors, warnings=warnings, baseline=Known(tuple(hidden), gone))

    def applied_to(self, result: ExtensionResult) -> ExtensionResult:
        runs = tuple(map(self.hiding, result.runs))
        shown = [note.message for run in runs for note in (*run.errors, *run.warnings) if note.kind == "difference"]
        kept = (
            one for one in result.differences if any(message.startswith(f"{one.where} differs") for message in shown)
        )
        return ExtensionResult(result.path, runs, tuple(kept))

    def write(self, results: Sequence[ExtensionResult]) -> int:
        """Browsers and extensions that were not judged keep their entries. Returns how many the file holds."""
        entries = {browser: Counter(known) for browser, known in self.entries.items()}
        by_name = len(results) > 1 or any(entry.extension for known in entries.values() for entry in known)
        judged = [
            (run, (run.name or "") * by_name, run.baseline) for one in results for run in one.runs if run.baseline
        ]
        for run, name, _ in judged:
            known = entries.get(run.browser.id, Counter())
            entries[run.browser.id] = Counter({one: n for one, n in known.items() if one.extension not in ("", name)})
        for run, name, found in judged:
            entries[run.browser.id] |= Counter(Entry.of(note, name) for note in found.hidden)
        engines = {browser: list(_rows(entries[browser])) for browser in sorted(entries)}
        text = json.dumps({"baseline_format": FORMAT, "engines": engines}, indent=2, ensure_ascii=False)
        rewrite_source(self.file, f"{text}\n".encode(errors="backslashreplace"))
        return sum(known.total() for known in entries.values())


def _can_be_hidden(note: Note) -> bool:
    return note.rung in ("errors", "eyes", "hands") and note.kind != "scenario"


def _rows(known: Counter[Entry]) -> Iterable[dict[str, object]]:
    for entry, count in sorted(known.items()):
        yield {
            **{key: value for key, value in asdict(entry).items() if value},
            **({"count": count} if count > 1 else {}),
        }


def _entry_in(row: Mapping[str, object]) -> tuple[Entry, int]:
    texts, count = (row.get("extension", ""), row.get("file", ""), row["message"]), row.get("count", 1)
    if not (all(isinstance(text, str) for text in texts) and isinstance(count, int) and 0 < count < 10_000):
        raise TypeError
    return Entry(*map(str, texts)), count
