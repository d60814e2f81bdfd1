"""Adds to each error the lines that it points at, and finds the manifest's line that a refusal is about."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from manifest_adapters.parse import parse_manifest
from manifest_adapters.records import MANIFEST_FILE, Family, ManifestError
from orchestrator.build.source import Source, read_source
from orchestrator.errors import BuildError
from orchestrator.notes import Note
from orchestrator.verify.result import ExtensionResult, Run
from orchestrator.workspace.exclusions import reason_for_name

_LINES_AROUND, _LONGEST_LINE, _MOST_ERRORS = 2, 160, 50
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
    lines = _content(note.file, source).decode("utf-8-sig", "replace").split("\n")
    if note.line > len(lines) or not lines[note.line - 1].strip():
        return note
    if len(own := lines[note.line - 1]) > _LONGEST_LINE:
        start = max((note.column or 0) - _LONGEST_LINE // 2, 0)
        return replace(note, source=((note.line, f"{'…' * bool(start)}{own[start : start + _LONGEST_LINE]}…"),))
    numbers = range(max(note.line - _LINES_AROUND, 1), min(note.line + _LINES_AROUND, len(lines)) + 1)
    return replace(note, source=tuple((number, lines[number - 1][:_LONGEST_LINE].rstrip()) for number in numbers))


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
