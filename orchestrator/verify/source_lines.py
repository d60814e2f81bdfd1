"""Adds to each error the lines that it points at, and finds the manifest's line that a refusal is about."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from manifest_adapters.parse import parse_manifest
from manifest_adapters.records import MANIFEST_FILE, Family, ManifestError
from orchestrator.build.functions import Function
from orchestrator.build.source import Source, read_source
from orchestrator.errors import BuildError
from orchestrator.notes import Note
from orchestrator.verify.result import ExtensionResult, Run, SourceLines
from orchestrator.workspace.exclusions import reason_for_name

_LINES_AROUND, _LONGEST_LINE, _MOST_ERRORS = 2, 160, 50
_EXCERPT_LINES, _MOST_FUNCTIONS = 5, 1000
_SCRIPT = re.compile(r"\.([cm]?[jt]sx?|vue|svelte)$")
_KEY_NAMED = re.compile(r"(?:Error processing |(?:value|key) (?:for |of )?'|^'|: ')([a-z_]+(?:[.\[][\w\].\[-]+)?)")
_KEY_MEANT = {
    "add-on minVersion": "browser_specific_settings.gecko.strict_min_version",
    "add-on maxVersion": "browser_specific_settings.gecko.strict_max_version",
    "unsupported manifest version": "manifest_version",
    "service_worker is currently disabled": "background.service_worker",
    "This extension requires": "minimum_chrome_version",
}


def with_source_lines(result: ExtensionResult, path: Path) -> ExtensionResult:
    def completed(run: Run) -> Run:
        if not (run.refusal or any(note.line for note in run.errors)):
            return run
        try:
            source = read_source(path, run.browser.family)
            errors = (_with_lines(note, source) for note in run.errors[:_MOST_ERRORS])
            refused = (
                _with_lines(_refusal_note(run.refusal, source, run.browser.family), source) if run.refusal else None
            )
            return replace(run, errors=(*errors, *run.errors[_MOST_ERRORS:]), refusal_note=refused)
        except (BuildError, OSError):
            return run

    return replace(result, runs=tuple(map(completed, result.runs)))


def with_function_sources(result: ExtensionResult, path: Path) -> ExtensionResult:
    """For the first of the functions that did not run."""
    found: dict[Function, SourceLines] = {}
    for run in result.runs:
        missed = sorted(run.coverage.functions - run.coverage.ran - found.keys()) if run.coverage else []
        if missed := missed[: _MOST_FUNCTIONS - len(found)]:
            with suppress(BuildError, OSError):
                source = read_source(path, run.browser.family)
                files = {file: _lines_of(file, source) for file in {one.file for one in missed}}
                found |= {one: _excerpt(files[one.file], one.line, one.column, 1) for one in missed}
    return replace(result, function_sources=found)


def _refusal_note(refusal: str, source: Source, family: Family) -> Note:
    keys = [*(key for words, key in _KEY_MEANT.items() if words in refusal), *_KEY_NAMED.findall(refusal)]
    with suppress(ManifestError):
        manifest = parse_manifest(source.files[MANIFEST_FILE])
        for key in keys:
            steps = [int(step) if step.isdigit() else step for step in re.findall(r"[\w-]+", key)]
            # Chromium counts a command by its number, so the whole path may lead nowhere.
            for length in range(len(steps), 0, -1) if key not in _KEY_MEANT.values() else [len(steps)]:
                if line := manifest.line_of(steps[:length], family):
                    return Note(refusal, "install", file=source.prefix + source.manifest_name, line=line)
    return Note(refusal, "install")


def _with_lines(note: Note, source: Source) -> Note:
    if not (note.file and note.line) or note.kind == "scenario":
        return note
    return replace(note, source=_excerpt(_lines_of(note.file, source), note.line, note.column or 0, _LINES_AROUND))


def _lines_of(file: str, source: Source) -> list[str]:
    return _content(file, source).decode("utf-8-sig", "replace").split("\n")


def _excerpt(lines: list[str], line: int, column: int, lines_before: int) -> SourceLines:
    if line > len(lines) or not lines[line - 1].strip():
        return ()
    if len(own := lines[line - 1]) > _LONGEST_LINE:
        start = max(column - _LONGEST_LINE * lines_before // (_EXCERPT_LINES - 1), 0)
        return ((line, f"{'…' * bool(start)}{own[start : start + _LONGEST_LINE]}…"),)
    numbers = range(max(line - lines_before, 1), min(line - lines_before + _EXCERPT_LINES - 1, len(lines)) + 1)
    return tuple((number, lines[number - 1][:_LONGEST_LINE].rstrip()) for number in numbers)


def _content(file: str, source: Source) -> bytes:
    name = MANIFEST_FILE if file == source.prefix + source.manifest_name else file.removeprefix(source.prefix)
    if name in source.files:
        return source.files[name]
    # A source map can name any path, and a report may be shared. So only the project's own scripts are read.
    if source.built_by and _SCRIPT.search(file):
        from_manifest = os.path.relpath(file, source.prefix or ".")
        real, project = (source.root / source.top / from_manifest).resolve(), source.built_by.resolve()
        if real.is_relative_to(project) and not any(map(reason_for_name, real.relative_to(project).parts)):
            with suppress(OSError, ValueError):
                return real.read_bytes() if real.is_file() else b""
    return b""
