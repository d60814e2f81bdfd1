"""Whether an error may come from our set-up and not from the extension, and what would show which."""

import re
from itertools import islice
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from engines.events import BACKGROUND, GUEST, Journal, Problem, remote_script_notice
from manifest_adapters.content_scripts import content_scripts
from orchestrator.build.package import Build
from orchestrator.harness.lacks import lack_behind
from orchestrator.harness.network.traffic import Request, Traffic
from orchestrator.harness.process import BrowserProcess

if TYPE_CHECKING:
    from orchestrator.harness.problems import Evidence

# No page or reply explains bad syntax or an API that the browser lacks. A SyntaxError from parsing data may be ours.
_OWN_FAULT = re.compile(
    r"SyntaxError(?!.*(JSON|selector))|\b(chrome|browser)\.[\w.]+ is (undefined|not a function)"
    r"|Type error for parameter|Error in invocation of|Permission denied to access property"
)
_LACKS_DATA = re.compile(r"undefined|null|JSON|iterable|fetch|network|offline|\bhttp|status|time(d ?)?out", re.I)
_BRINGS_DATA = re.compile(r"\.(storage\.\w+\.get|onChanged\.addListener|sendMessage|connect|onMessage\.addListener)$")
_NEEDS_A_USER = re.compile(r"user (gesture|input|activation)|activeTab|must request permission|not been invoked", re.I)
# Browsers round their clocks down.
CLOCK_SLACK = 0.005
_OTHERS_NAMED = 2
_EARLIER_ERRORS_READ = 5


def doubt_about(problem: Problem, process: BrowserProcess, build: Build, evidence: "Evidence") -> str | None:
    if scripts := _scripts_missing_for(problem, process.proxy.traffic, process.engine.journal):
        return _about_requests(scripts)
    if problem.kind in ("csp", "load", "hang", "notice") or _is_own_fault(problem, build):
        return None
    page, proxy = problem.place.page, process.proxy
    if problem.place.source == GUEST and page and proxy.site.shows_placeholder(page):
        return f"A generic page stood in for {page}. Give the real one with --page FILE, or use --online."
    if problem.place.source == GUEST and page and not problem.place.file and not proxy.site.shows_fixture(page):
        return f"It names no script, so it may be the own error of {page}. Try the extension on a fixture page."
    if lack := lack_behind(problem, build, process.engine.journal):
        return f"{lack} Try that part by hand, or name the error in ignore_errors."
    if lack := _lack_before(problem, build, process.engine.journal):
        return f"{lack} That threw earlier in this page, and may have left it half made. Try this by hand."
    step_began = max((moment for moment in evidence.step_times if moment <= problem.time), default=0.0)
    if step_began in evidence.simulations and _NEEDS_A_USER.search(problem.message):
        return f"It follows an action that was simulated: {evidence.simulations[step_began]}. Try that by hand."
    if causes := _unanswered_before(problem, step_began, proxy.traffic, process.engine.journal, build):
        return _about_requests(sorted(causes, key=lambda one: _likelihood(one, problem, build), reverse=True))
    if problem.place.source in evidence.forced_open:
        return f"The extension switches its {problem.place.source} off on this page. Give a fitting one with --page."
    return None


def _scripts_missing_for(problem: Problem, traffic: Traffic, journal: Journal) -> list[Request]:
    """The remote scripts that the same page asked for in vain, and that may define the name which it lacks."""
    if "ReferenceError" not in problem.message or not traffic.unanswered:
        return []
    notices = {one.message for one in journal.problems if one.place.source == problem.place.source}
    return [request for url, request in traffic.unanswered.items() if remote_script_notice(url) in notices]


def _lack_before(problem: Problem, build: Build, journal: Journal) -> str | None:
    if problem.place.realm != "surface":
        return None
    thrown = (one for one in journal.problems if one.kind == "uncaught" and one.place.source == problem.place.source)
    lacks = (
        lack_behind(one, build, journal) for one in islice(thrown, _EARLIER_ERRORS_READ) if one.time < problem.time
    )
    return next(filter(None, lacks), None)


def _unanswered_before(
    problem: Problem, step_began: float, traffic: Traffic, journal: Journal, build: Build
) -> list[Request]:
    """Those of the same step. An older one counts when the error is of missing data, and its realm depends on it."""
    made = [one for one in (*traffic.unanswered.values(), *traffic.requests) if one.url in traffic.unanswered]
    earlier = {one.url: one for one in made if one.time <= problem.time + CLOCK_SLACK}.values()
    source = problem.place.source
    is_given_data = source == BACKGROUND or any(
        call.place.source == source and _BRINGS_DATA.search(call.name) for call in journal.calls
    )
    lacks_data = _LACKS_DATA.search(problem.message) is not None
    return [
        one
        for one in earlier
        if one.time >= step_began or (lacks_data and (is_given_data or any(_likelihood(one, problem, build)[:2])))
    ]


def _likelihood(request: Request, problem: Problem, build: Build) -> tuple[bool, bool, float]:
    """First a request whose host the error names, then one whose host the failing script names, then the latest."""
    host, file = urlsplit(request.url).hostname or "", problem.place.file
    in_script = bool(file and file in build.files and host.encode(errors="replace") in build.files[file])
    return host in problem.message, in_script, request.time


def _about_requests(likeliest_first: list[Request]) -> str:
    first, *others = likeliest_first
    if first.blocked:
        lead = f"It follows a blocked request for {first.url}. Answer that with --route URL=FILE, or use --online."
    else:
        lead = f"It follows a request for {first.url} that got no answer. Answer that with --route URL=FILE."
    more = f", and {len(others) - _OTHERS_NAMED} more" * (len(others) > _OTHERS_NAMED)
    return f"{lead} Less likely: {', '.join(one.url for one in others[:_OTHERS_NAMED])}{more}." if others else lead


def is_always_the_extensions(message: str) -> bool:
    """In one of its own pages or its background."""
    return "ReferenceError" in message or _OWN_FAULT.search(message) is not None


def _is_own_fault(problem: Problem, build: Build) -> bool:
    if "ReferenceError" in problem.message:
        # Only a script in the page's own world can expect the site's globals.
        in_page = [script.js for script in content_scripts(build.manifest) if script.world == "MAIN"]
        return problem.place.source != GUEST or not (
            problem.place.file is None or any(problem.place.file in js for js in in_page)
        )
    return _OWN_FAULT.search(problem.message) is not None
