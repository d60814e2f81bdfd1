"""The report's table of the functions that ran, and those that did not with their source."""

from dataclasses import dataclass

from orchestrator.build.functions import Function
from orchestrator.verify.result import ExtensionResult, SourceLines

_MOST_LISTED = 500


@dataclass(frozen=True)
class NotRun:
    """`only_in` names the browsers in which it did not run, if it did in another."""

    function: Function
    only_in: str
    source: SourceLines


@dataclass(frozen=True)
class FileCoverage:
    """`counts` has, for each run, how many ran and how many there are."""

    file: str
    counts: list[tuple[int, int] | None]
    not_run: list[NotRun]
    unlisted: int


def coverage_rows(result: ExtensionResult) -> list[FileCoverage]:
    by_run = [(run, run.coverage.by_file() if run.coverage else {}) for run in result.runs]
    rows = []
    for file in sorted({file for _, files in by_run for file in files}):
        counts: list[tuple[int, int] | None] = []
        missed_in: dict[Function, list[str]] = {}
        for run, files in by_run:
            functions = files.get(file, [])
            missed = [one for one in functions if run.coverage and one not in run.coverage.ran]
            counts.append((len(functions) - len(missed), len(functions)) if functions else None)
            for function in missed:
                missed_in.setdefault(function, []).append(run.browser.title)
        measured = sum(map(bool, counts))
        listed = [
            NotRun(one, " and ".join(titles) if len(titles) < measured else "", result.function_sources.get(one, ()))
            for one, titles in sorted(missed_in.items())[:_MOST_LISTED]
        ]
        rows.append(FileCoverage(file, counts, listed, len(missed_in) - len(listed)))
    return rows
