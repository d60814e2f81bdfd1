"""Which of the things seen in a browser are errors, and which are warnings."""

import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import unquote, urlsplit

from engines.base import Install, Presence, file_of, is_own_address
from engines.events import BACKGROUND, GUEST, PROBLEMS_KEPT_WHOLE, Journal, Place, Problem, remote_script_notice
from orchestrator.build.package import Build
from orchestrator.harness.cors_errors import FOR_A_ROUTE, with_cors_errors
from orchestrator.harness.doubts import CLOCK_SLACK, doubt_about, only_misses_html
from orchestrator.harness.left_out import left_out_errors
from orchestrator.harness.network.proxy import Proxy
from orchestrator.harness.process import BrowserProcess
from orchestrator.harness.settle import SettlerMemory
from orchestrator.harness.unrecorded import unrecorded_notes
from orchestrator.lint.explain import explain
from orchestrator.notes import Note, distinct
from orchestrator.policy_messages import remote_script_blocked, without_policy
from orchestrator.workspace.settings import Settings

# One reload is a common way to apply a setting.
_RELOADS_IN_A_LOOP = 3
_UNREADABLE_REJECTION = "rejection value is a non-unwrappable cross-compartment wrapper"
_MISSING_PARTS_NAMED = 10
_LACKS_A_REPLY = re.compile(r"undefined|message (port|channel) closed")
_EXPLANATIONS = {
    "missed-event": "Add it at the top level of the script, before any await or callback, and wait inside it.",
    "cors": FOR_A_ROUTE,
}
_RELATIVE_URL = (
    "In a content script's style sheet or markup, Chromium takes a relative URL from the page. "
    "Write chrome-extension://__MSG_@@extension_id__/{} there, or use runtime.getURL."
)


@dataclass
class Evidence:
    """What the harness has seen since the last load, beside the browser's journal."""

    background: str | None = None
    presence: Presence = field(default_factory=Presence)
    forced_open: set[str] = field(default_factory=set)
    """Surfaces that the extension had switched off, and that we switched on."""
    opened_files: dict[str, None] = field(default_factory=dict)
    failures_to_open: set[str] = field(default_factory=set)
    settling: dict[float | None, SettlerMemory] = field(default_factory=dict)
    """By the settler's limit."""
    expected_errors: set[str] = field(default_factory=set)
    """The messages of errors that a test has asked for."""
    step_times: list[float] = field(default_factory=list)
    """When each action began, and each page was opened."""
    simulations: dict[float, str] = field(default_factory=dict)
    """Why an action was simulated, by the time at which it began."""
    dialog_answer: bool | None = None
    """The answer that `preview-dialogs` has chosen."""

    def note_opened(self, urls: Iterable[str]) -> None:
        self.opened_files |= dict.fromkeys(file_of(url) for url in urls if is_own_address(url))

    def begin_step(self) -> None:
        self.step_times.append(time.time() - CLOCK_SLACK)

    def start_of_step_at(self, moment: float) -> float:
        return max((began for began in self.step_times if began <= moment), default=0.0)


@dataclass(frozen=True)
class Problems:
    errors: tuple[Note, ...] = ()
    warnings: tuple[Note, ...] = ()
    ignored: int = 0


def judge_problems(
    process: BrowserProcess, build: Build, install: Install, evidence: Evidence, settings: Settings
) -> Problems:
    journal = process.engine.journal
    found: dict[bool, list[Note]] = {True: [], False: []}
    ignored, left_out = set(), Counter[bool]()
    late: dict[Place, list[Note]] = {}
    for problem in _each_block_once(_without_repeats(problems_so_far(process, build, evidence))):
        note = note_of(problem, build)
        if note.message in evidence.expected_errors:
            continue
        is_harmless = problem.kind == "notice" or only_misses_html(problem, process.proxy.site, build)
        is_error = not is_harmless and (problem.kind != "console" or settings.strict)
        if _is_ignored(note, settings.ignore_errors):
            ignored.add((note.location, note.message))
        elif is_error and (listener := _listener_that_replied_late(problem, journal, evidence)):
            late.setdefault(listener, []).append(note)
        elif len(found[is_error]) >= PROBLEMS_KEPT_WHOLE:
            left_out[is_error] += 1
        elif explanation := _EXPLANATIONS.get(problem.kind) or explain(problem, build):
            found[is_error].append(replace(note, explanation=explanation))
        elif is_error and (doubted := doubt_about(problem, process, build, evidence)):
            found[True].append(replace(note, doubt=doubted.sentence, follows_blocked_request=doubted.is_about_requests))
        else:
            found[is_error].append(note)
    at_listeners = (_late_reply(listener, senders, build) for listener, senders in late.items())
    errors = found[True]
    for note in (note for note in at_listeners if note.message not in evidence.expected_errors):
        if _is_ignored(note, settings.ignore_errors):
            ignored.add((note.location, note.message))
        else:
            errors.append(note)
    dropped = journal.dropped
    unread = left_out[True] + dropped.total() - dropped["notice"] - (0 if settings.strict else dropped["console"])
    if unread:
        # These have not been looked at, so by themselves they prove nothing.
        doubt = None if any(not error.doubt for error in errors) else "Mend or silence the others, and run it again."
        errors.append(Note(f"{unread} more errors came than are kept.", doubt=doubt, kind="unfinished"))
    lacking = left_out_errors(journal, evidence.opened_files, build)
    errors[:0] = [note for note in lacking if not _is_ignored(note, settings.ignore_errors)]
    errors += [
        *(why_gone(evidence.presence) or _dead_background(evidence.background, install, errors)),
        *_missing_pages(evidence, build),
    ]
    warnings = [*found[False], *_missing_parts(process.proxy, build), *unrecorded_notes(process.proxy.traffic)]
    return Problems(distinct(errors), distinct(warnings), len(ignored))


def problems_so_far(process: BrowserProcess, build: Build, evidence: Evidence) -> list[Problem]:
    """The journal's, with those that only the proxy can explain."""
    return with_cors_errors(process.engine.journal, process.proxy.traffic, build.manifest, evidence.start_of_step_at)


def _without_repeats(problems: list[Problem]) -> list[Problem]:
    """A crash that was logged counts once, though it is also a row of the console and may also have been thrown."""
    # Firefox reports a content script's error in a promise of the page's a second time, without its words.
    if any(one.kind == "uncaught" and one.place.source == GUEST and one.place.line for one in problems):
        problems = [one for one in problems if _UNREADABLE_REJECTION not in one.message]
    thrown = [one.message for one in problems if one.kind == "uncaught"]
    logged = {one.message for one in problems if one.kind == "logged"}
    only_logged = {message for message in logged if not any(message in other for other in thrown)}
    return [
        one
        for one in problems
        if one.kind not in ("logged", "console") or (one.kind == "logged") == (one.message in only_logged)
    ]


def _each_block_once(problems: list[Problem]) -> list[Problem]:
    """What a policy blocks is reported for the manifest's policy, for the browser's own, and as a failed load."""
    blocks: dict[tuple[Place, str], Problem] = {}
    of_policies = {one: words for one in problems if (words := without_policy(one.message)) != one.message}
    # The manifest's own policy is the shorter one.
    for one in sorted(of_policies, key=lambda one: len(one.message)):
        blocks.setdefault((one.place, of_policies[one]), one)
    urls = ((one.place.source, remote_script_blocked(one.message)) for one in blocks.values())
    failed_loads = {(source, remote_script_notice(url)) for source, url in urls if url}
    threw_in = {one.place.source for one in problems if one.kind == "uncaught" and "blocked by CSP" in one.message}

    def is_repeat(one: Problem) -> bool:
        if one not in of_policies:
            return (one.place.source, one.message) in failed_loads
        return blocks[one.place, of_policies[one]] is not one or (one.kind == "notice" and one.place.source in threw_in)

    return [one for one in problems if not is_repeat(one)]


def _listener_that_replied_late(problem: Problem, journal: Journal, evidence: Evidence) -> Place | None:
    """In the same step, before the message's sender failed for want of the reply."""
    if not (journal.late_replies and _LACKS_A_REPLY.search(problem.message)):
        return None
    began = evidence.start_of_step_at(problem.time)
    in_step = (place for called, place in journal.late_replies if began <= called <= problem.time + CLOCK_SLACK)
    return next((place for place in in_step if place.source != problem.place.source), None)


def _late_reply(listener: Place, senders: list[Note], build: Build) -> Note:
    message = "This onMessage listener calls sendResponse too late, so the sender gets no reply."
    failures = dict.fromkeys(f"{one.location}: {one.message}".lstrip(": ") for one in senders)
    explanation = (
        f"Return true from it, so that the channel stays open. Its senders fail at {'; '.join(list(failures)[:3])}"
    )
    return replace(note_of(Problem(0, listener, "uncaught", message), build), explanation=explanation)


def why_gone(presence: Presence) -> list[Note]:
    if presence.state == "uninstalled":
        return [Note("The extension uninstalled itself.", realm=BACKGROUND)]
    if presence.state == "disabled" and not presence.reloads:
        return [Note("The extension disabled itself, or the browser disabled it.", realm=BACKGROUND)]
    if presence.state == "disabled" or presence.reloads >= _RELOADS_IN_A_LOOP:
        return [Note("The extension reloads itself in a loop: it calls runtime.reload as it starts.", realm=BACKGROUND)]
    return []


def _dead_background(state: str | None, install: Install, errors: Iterable[Note]) -> list[Note]:
    """An error for a declared background that does not run, unless one of `errors` already says why."""
    if state not in ("missing", "failed") or any(error.realm == BACKGROUND and not error.doubt for error in errors):
        return []
    reasons = [warning for warning in install.warnings if "background" in warning]
    return [Note(" ".join(["The declared background never runs.", *reasons]), realm=BACKGROUND)]


def _missing_pages(evidence: Evidence, build: Build) -> Iterator[Note]:
    for file in evidence.opened_files:
        # Names that begin with an underscore are the browser's own.
        is_missing = file[:1] not in ("", "_") and file not in build.files and not build.source.left_out(file)
        if is_missing and not any(file in failure for failure in evidence.failures_to_open):
            yield Note(f"The extension opened {file}, which does not exist.", "eyes", "surface")


def _missing_parts(proxy: Proxy, build: Build) -> list[Note]:
    """What a page asked its own site for in vain. Our fixtures lack nothing, but a page of the user's may."""
    sites, notes = {urlsplit(url).netloc for url in proxy.site.placeholder_urls}, []
    for url in (url for url in proxy.traffic.missing_parts if urlsplit(url).netloc in sites):
        name = unquote(urlsplit(url).path).rpartition("/")[2]
        own = next((file for file in build.files if f"/{file}".endswith(f"/{name}")), None)
        is_answered = proxy.traffic.missing_parts[url].status is not None
        if proxy.site.replay.has_origin_of(url):
            # What a recording lacks is listed apart, and a recorded site has broken links of its own.
            is_named = bool(own) and is_answered
        else:
            is_named = bool(own) or (is_answered and not proxy.site.has_saved_page_on_site_of(url))
        if is_named:
            explanation = own and _RELATIVE_URL.format(own)
            notes.append(
                Note(f"The page asked its site for {url}, which is not there.", "eyes", explanation=explanation)
            )
    return notes[:_MISSING_PARTS_NAMED]


def note_of(problem: Problem, build: Build) -> Note:
    place = _with_line_of_script_tag(problem, build)
    file, line, column = build.source_place(place.file, place.line, place.column) if place.file else (None, None, None)
    return Note(
        f"console.error: {problem.message}" if problem.kind == "console" else problem.message,
        realm=None if problem.kind == "hang" else place.realm,
        surface=place.source if place.realm == "surface" else None,
        file=file,
        line=line,
        column=column,
    )


def _with_line_of_script_tag(problem: Problem, build: Build) -> Place:
    """Neither browser gives a line for a remote script that a policy has blocked."""
    place, url = problem.place, problem.kind == "csp" and remote_script_blocked(problem.message)
    if place.line or not url or not place.file or place.file not in build.files:
        return place
    before, found, _ = build.files[place.file].partition(url.partition(":")[2].partition("?")[0].encode())
    return replace(place, line=before.count(b"\n") + 1, column=None) if found else place


def _is_ignored(note: Note, patterns: Iterable[str]) -> bool:
    texts = (note.message, f"{note.location}: {note.message}")
    for pattern in patterns:
        if pattern in texts[1]:
            return True
        with suppress(re.error):
            if any(re.search(pattern, text) for text in texts):
                return True
    return False
