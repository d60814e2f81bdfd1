"""What a baseline hides in a run, which of its entries have gone, and its file."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from orchestrator.errors import UsageError
from orchestrator.harness.harness import Harness
from orchestrator.notes import RUNGS, Note
from orchestrator.verify.baseline.entries import EXPLORE, UPDATE, Entry, Origin, read_row, row_of
from orchestrator.verify.result import ExtensionResult, Known, Run, ScenarioRun
from orchestrator.workspace.out import rewrite_source
from orchestrator.workspace.suite import read_suite
from orchestrator.workspace.suite_files import suite_path

FORMAT = 1
_SIZE_LIMIT = 10_000_000
# An entry that does not say how it was found may have taken exploring.
_UNKNOWN_ORIGIN = Origin(frozenset([EXPLORE]))


@dataclass(frozen=True)
class Baseline:
    """`entries` are by browser, with how often each is known. One that `takes_all` is being written anew."""

    file: Path
    options: frozenset[str]
    """Of the present run."""
    takes_all: bool = False
    entries: Mapping[str, Counter[Entry]] = field(default_factory=dict)
    origins: Mapping[tuple[str, Entry], Origin | None] = field(default_factory=dict)

    @classmethod
    def read(cls, file: Path, written: str, options: frozenset[str], *, updating: bool) -> "Baseline":
        if not file.exists() and updating:
            return cls(file, options, updating)
        if not file.is_file():
            raise UsageError("bad-baseline", f"The baseline {written} is no file. --update-baseline writes one.")
        if file.stat().st_size > _SIZE_LIMIT:
            raise UsageError("limit-exceeded", f"The baseline {written} is larger than the limit of 10 MB.")
        try:
            content = json.loads(file.read_bytes())
            if content["baseline_format"] > FORMAT:
                raise UsageError("bad-baseline", f"A newer orchestrator wrote the baseline {written}: upgrade.")
            rows = {browser: list(map(read_row, rows)) for browser, rows in content["engines"].items()}
        except (ValueError, LookupError, TypeError, AttributeError, OSError, RecursionError) as error:
            cause = (
                f"line {error.lineno}: {error.msg}" if isinstance(error, json.JSONDecodeError) else "it is no baseline"
            )
            raise UsageError(
                "bad-baseline", f"The baseline {written} cannot be read ({cause}), and was left as it is."
            ) from None
        entries = {browser: Counter({entry: count for entry, count, _ in own}) for browser, own in rows.items()}
        origins = {(browser, entry): origin for browser, own in rows.items() for entry, _, origin in own}
        return cls(file, options, updating, entries, origins)

    @classmethod
    def of_suite(cls, workspace: Path, options: frozenset[str], *, updating: bool = False) -> "Baseline | None":
        """The one that the settings name."""
        if not (name := read_suite(workspace).baseline):
            return None
        return cls.read(suite_path(workspace, name, "baseline"), name, options, updating=updating)

    def hiding(self, run: Run) -> Run:
        """It may be applied again, after the run has gained findings."""
        # No list of known errors makes up for an extension that does not run.
        if run.install != "applied" or run.background in ("missing", "failed"):
            return run
        left, hidden = self._not_met(run), list(run.baseline.hidden if run.baseline else ())
        for note in filter(_can_be_hidden, (*run.errors, *(one for one in run.warnings if one.kind))):
            if self.takes_all or left[Entry.of(note)] > 0:
                left[Entry.of(note)] -= 1
                hidden.append(note)
        errors, warnings = (tuple(note for note in notes if note not in hidden) for notes in (run.errors, run.warnings))
        return replace(run, errors=errors, warnings=warnings, baseline=Known(tuple(hidden)))

    def unknown_among(self, errors: Sequence[Note], harness: Harness) -> tuple[Note, ...]:
        """For errors that a test has met, outside a verdict."""
        run = replace(Run.built(harness.process, harness.build), install="applied", errors=tuple(errors))
        return self.hiding(replace(run, background=harness.evidence.background)).errors

    def applied_to(self, result: ExtensionResult) -> ExtensionResult:
        runs = tuple(map(self.hiding, result.runs))
        shown = [note.message for run in runs for note in (*run.errors, *run.warnings) if note.kind == "difference"]
        kept = (
            one for one in result.differences if any(message.startswith(f"{one.where} differs") for message in shown)
        )
        return ExtensionResult(result.path, runs, tuple(kept))

    def undecided(self, run: Run, result: ExtensionResult) -> dict[Entry, Origin]:
        """The entries that did not come, and whose steps this run may not have done."""
        origins = {entry: self._origin(run, entry) or _UNKNOWN_ORIGIN for entry in self._not_met(run)}
        compared = sum(other.verdict == "PASS" for other in result.runs) > 1 and run.verdict == "PASS"
        return {
            entry: origin
            for entry, origin in origins.items()
            if (entry.is_difference and not compared) or not self._has_repeated(run, origin)
        }

    def with_gone(self, result: ExtensionResult, replayed: Collection[tuple[str, Entry]] = ()) -> ExtensionResult:
        """`replayed` are the entries, by browser, whose own steps were done and did not bring them."""

        def counted(run: Run) -> Run:
            if not run.baseline:
                return run
            untried = {entry for entry in self.undecided(run, result) if (run.browser.id, entry) not in replayed}
            gone = tuple(entry for entry in self._not_met(run).elements() if entry not in untried)
            return replace(run, baseline=replace(run.baseline, gone=gone, untried=len(untried)))

        return replace(result, runs=tuple(map(counted, result.runs)))

    def write(self, results: Sequence[ExtensionResult]) -> int:
        """Only an entry that has gone is dropped. Returns how many the file holds."""
        entries, origins = {browser: Counter(known) for browser, known in self.entries.items()}, dict(self.origins)
        by_name = len(results) > 1 or any(entry.extension for known in entries.values() for entry in known)
        judged = [(run, run.baseline) for result in results for run in result.runs if run.baseline]
        for run, _ in judged:
            others = {one: n for one, n in entries.get(run.browser.id, {}).items() if not _is_about(one, run)}
            entries[run.browser.id] = Counter(others)
        for run, found in judged:
            met = dict(self._origins_of_met(run))
            kept = (self._known(run) - Counter(found.gone)) | Counter(map(Entry.of, found.hidden))
            for entry, count in kept.items():
                named = replace(entry, extension=(run.name or "") if by_name else "")
                entries[run.browser.id] |= Counter({named: count})
                origins[run.browser.id, named] = met.get(entry) or self._origin(run, entry)
        engines = {
            browser: [row_of(entry, count, origins[browser, entry]) for entry, count in sorted(known.items())]
            for browser, known in sorted(entries.items())
        }
        text = json.dumps({"baseline_format": FORMAT, "engines": engines}, indent=2, ensure_ascii=False)
        rewrite_source(self.file, f"{text}\n".encode(errors="backslashreplace"))
        return sum(known.total() for known in entries.values())

    def _known(self, run: Run) -> Counter[Entry]:
        known = Counter[Entry]()
        for entry, count in self.entries.get(run.browser.id, {}).items():
            if _is_about(entry, run):
                known[replace(entry, extension="")] += count
        return known

    def _not_met(self, run: Run) -> Counter[Entry]:
        return self._known(run) - Counter(map(Entry.of, run.baseline.hidden if run.baseline else ()))

    def _origin(self, run: Run, entry: Entry) -> Origin | None:
        named = replace(entry, extension=run.name or "")
        return self.origins.get((run.browser.id, named)) or self.origins.get((run.browser.id, entry))

    def _parts(self, run: Run) -> list[tuple[Run, frozenset[str]]]:
        """The run on each installation, with its options. A suite's scenario is neither explored nor updated."""
        parts = [(plain, self.options)] if (plain := run.plain if run.scenarios else run) else []
        for one in run.scenarios:
            options = self.options - {EXPLORE, UPDATE} if one.is_from_suite else self.options
            parts.append((one.run, options | {_option_of(one)}))
        return parts

    def _has_repeated(self, run: Run, origin: Origin) -> bool:
        """What a suite's scenario stores may hide what was found without it."""
        others = {_option_of(one) for one in run.scenarios if one.is_from_suite} - origin.options
        return any(
            origin.is_repeated_by(options) and _is_complete(part, explores=EXPLORE in origin.options)
            for part, options in self._parts(run)
            if others.isdisjoint(options)
        )

    def _origins_of_met(self, run: Run) -> Iterator[tuple[Entry, Origin]]:
        for part, options in reversed(self._parts(run)):
            for note in part.baseline.hidden if part.baseline else ():
                earlier = self._origin(run, Entry.of(note))
                # Of its several occurrences, this run may have met only those that are easy to find.
                is_partial = Entry.of(note) in self._not_met(run)
                yield Entry.of(note), (earlier or _UNKNOWN_ORIGIN) if is_partial else Origin(options, note.steps)


def _option_of(played: ScenarioRun) -> str:
    return f"--scenario {played.file}"


def _is_about(entry: Entry, run: Run) -> bool:
    return entry.extension in ("", run.name)


def _is_complete(run: Run, *, explores: bool) -> bool:
    is_cut_short = run.finished != RUNGS or run.failed_step or any(note.kind == "unfinished" for note in run.errors)
    return not is_cut_short and (not explores or bool(run.explored and run.explored.complete))


def _can_be_hidden(note: Note) -> bool:
    return note.rung in ("errors", "eyes", "hands") and note.kind not in ("scenario", "unfinished")
