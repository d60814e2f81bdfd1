"""Which of the things seen in a browser are errors, which are warnings, and which we may have caused ourselves."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from engines.base import Install
from engines.events import BACKGROUND, GUEST, Problem
from manifest_adapters.content_scripts import content_scripts
from orchestrator.build.package import Build
from orchestrator.harness.network.proxy import Proxy
from orchestrator.harness.process import BrowserProcess
from orchestrator.lint.explain import explain
from orchestrator.notes import Note, distinct
from orchestrator.workspace.settings import Settings

# No page or reply explains bad syntax or an API that the browser lacks. A SyntaxError from parsing data may be ours.
_OWN_FAULT = re.compile(
    r"SyntaxError(?!.*(JSON|selector))|\b(chrome|browser)\.[\w.]+ is (undefined|not a function)"
    r"|Type error for parameter|Error in invocation of"
)


@dataclass
class Evidence:
    """What the harness has seen since the last load, beside the browser's journal."""

    background: str | None = None
    forced_open: set[str] = field(default_factory=set)
    """Surfaces that the extension had switched off, and that we switched on."""
    opened_files: dict[str, None] = field(default_factory=dict)
    failures_to_open: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Problems:
    errors: tuple[Note, ...] = ()
    warnings: tuple[Note, ...] = ()
    ignored: int = 0


def judge_problems(
    process: BrowserProcess, build: Build, install: Install, evidence: Evidence, settings: Settings
) -> Problems:
    errors, warnings, ignored = [], [], set()
    journal = process.engine.journal
    for problem in journal.problems:
        note = _note(problem, build)
        if not note.explanation:
            note = replace(note, doubt=_doubt(problem, process.proxy, build, evidence.forced_open))
        if _is_ignored(note, settings.ignore_errors):
            ignored.add((note.location, note.message))
        elif problem.kind == "notice" or (problem.kind == "console" and not settings.strict):
            warnings.append(replace(note, doubt=None))
        else:
            errors.append(note)
    dropped = journal.dropped
    unread = dropped.total() - dropped["notice"] - (0 if settings.strict else dropped["console"])
    if unread:
        # Those that were kept may all be ignored or doubted; these have not been looked at.
        errors.append(Note(f"{unread} more errors came than are kept."))
    errors += [*_dead_background(evidence.background, install, errors), *_missing_pages(evidence, build)]
    return Problems(distinct(errors), distinct(warnings), len(ignored))


def _dead_background(state: str | None, install: Install, errors: Iterable[Note]) -> list[Note]:
    """An error for a declared background that does not run, unless one of `errors` already says why."""
    if state not in ("missing", "failed") or any(error.realm == BACKGROUND and not error.doubt for error in errors):
        return []
    reasons = [warning for warning in install.warnings if "background" in warning]
    return [Note(" ".join(["The declared background never runs.", *reasons]), realm=BACKGROUND)]


def _missing_pages(evidence: Evidence, build: Build) -> Iterator[Note]:
    for file in evidence.opened_files:
        # Names that begin with an underscore are the browser's own.
        is_missing = file[:1] not in ("", "_") and file not in build.files
        if is_missing and not any(file in failure for failure in evidence.failures_to_open):
            yield Note(f"The extension opened {file}, which does not exist.", "eyes", "surface")


def _note(problem: Problem, build: Build) -> Note:
    place = problem.place
    file, line, column = build.source_place(place.file, place.line, place.column) if place.file else (None, None, None)
    return Note(
        f"console.error: {problem.message}" if problem.kind == "console" else problem.message,
        realm=None if problem.kind == "hang" else place.realm,
        surface=place.source if place.realm == "surface" else None,
        file=file,
        line=line,
        column=column,
        explanation=explain(problem, build),
    )


def _doubt(problem: Problem, proxy: Proxy, build: Build, forced_open: set[str]) -> str | None:
    if problem.kind in ("csp", "load", "hang", "notice") or _is_own_fault(problem, build):
        return None
    page = problem.place.page
    if problem.place.source == GUEST and page and proxy.site.shows_placeholder(page):
        return f"A generic page stood in for {page}. Give the real one with --page FILE, or use --online."
    if problem.place.source == GUEST and page and not problem.place.file and not proxy.site.shows_fixture(page):
        return f"It names no script, so it may be the own error of {page}. Try the extension on a fixture page."
    blocked = proxy.traffic.first_unanswered
    if blocked and blocked.time <= problem.time + 0.005:  # Browsers round their clocks down.
        if not blocked.blocked:
            return f"It follows a request for {blocked.url} that got no answer. Answer that with --route URL=FILE."
        return f"It follows a blocked request for {blocked.url}. Answer that with --route URL=FILE, or use --online."
    if problem.place.source in forced_open:
        return f"The extension switches its {problem.place.source} off on this page. Give a fitting one with --page."
    return None


def _is_own_fault(problem: Problem, build: Build) -> bool:
    if "ReferenceError" in problem.message:
        # Only a script in the page's own world can expect the site's globals.
        in_page = [script.js for script in content_scripts(build.manifest) if script.world == "MAIN"]
        return problem.place.source != GUEST or not (
            problem.place.file is None or any(problem.place.file in js for js in in_page)
        )
    return _OWN_FAULT.search(problem.message) is not None


def _is_ignored(note: Note, patterns: Iterable[str]) -> bool:
    texts = (note.message, f"{note.location}: {note.message}")
    for pattern in patterns:
        if pattern in texts[1]:
            return True
        with suppress(re.error):
            if any(re.search(pattern, text) for text in texts):
                return True
    return False
