"""Whether an error may come from our set-up and not from the extension, and what would show which."""

import re
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from engines.events import GUEST, Journal, Problem, remote_script_notice
from manifest_adapters.code import Code
from manifest_adapters.content_scripts import content_scripts
from orchestrator.build.package import Build
from orchestrator.harness.lacks import lack_behind
from orchestrator.harness.network.site import GIVE_THE_REAL_PAGE, SITES_GUIDE, Site, is_anywhere, is_fixture_host
from orchestrator.harness.network.traffic import Request, Traffic
from orchestrator.harness.process import BrowserProcess
from orchestrator.harness.unrecorded import lacked_by

if TYPE_CHECKING:
    from orchestrator.harness.problems import Evidence

# No page or reply explains bad syntax or an API that the browser lacks. A SyntaxError from parsing data may be ours.
_OWN_FAULT = re.compile(
    r"SyntaxError(?!.*(JSON|selector))|\b(chrome|browser)\.[\w.]+ is (undefined|not a function)"
    r"|Type error for parameter|Error in invocation of|Permission denied to access property"
)
_LACKS_DATA = re.compile(r"undefined|null|JSON|iterable|fetch|network|offline|\bhttp|status|time(d ?)?out", re.I)
# The last two are the browsers' words for a missing element that was passed to a method.
_LACKS_AN_ELEMENT = re.compile(r"null|undefined|Argument \d+ is not an object|is not of type '(Node|Element)'")
_NEEDS_A_USER = re.compile(r"user (gesture|input|activation)|activeTab|must request permission|not been invoked", re.I)
# Browsers round their clocks down.
CLOCK_SLACK = 0.005
_OTHERS_NAMED = 2
_EARLIER_ERRORS_READ = 5


@dataclass(frozen=True)
class Doubt:
    sentence: str
    is_about_requests: bool = False
    """A replay with the blocked requests answered, or left waiting, can settle it."""


def doubt_about(problem: Problem, process: BrowserProcess, build: Build, evidence: "Evidence") -> Doubt | None:
    traffic = process.proxy.traffic
    if scripts := _scripts_missing_for(problem, traffic, process.engine.journal):
        return Doubt(_about_requests(scripts))
    if problem.kind in ("csp", "load", "hang", "notice") or _is_own_fault(problem, build):
        return None
    step_began = evidence.start_of_step_at(problem.time)
    if sentence := _about_the_page(problem, process.proxy.site) or _about_a_lack(
        problem, build, process.engine.journal
    ):
        return Doubt(sentence)
    if lacked := _lacked_by_the_page(problem, process):
        address = lacked.url.partition("?")[0]
        return Doubt(
            f"The recording lacks {address}, so the page may be incomplete. Record it again; see {SITES_GUIDE}."
        )
    if step_began in evidence.simulations and _NEEDS_A_USER.search(problem.message):
        return Doubt(f"It follows an action that was simulated: {evidence.simulations[step_began]}. Try that by hand.")
    if causes := _unanswered_before(problem, step_began, traffic):
        likeliest_first = sorted(causes, key=lambda one: _likelihood(one, problem, build), reverse=True)
        return Doubt(_about_requests(likeliest_first), is_about_requests=True)
    if (surface := problem.place.source) in evidence.forced_open:
        return Doubt(f"The extension switches its {surface} off on this page. Give a fitting one with --page.")
    return None


def only_misses_html(problem: Problem, site: Site, build: Build) -> bool:
    """A content script that finds no element in a JSON, XML or text document had nothing to do there anyway.

    Nor had it in the page that the checks put on every host, where the user has given that site's real pages.
    """
    page = problem.place.page if problem.place.source == GUEST else None
    if page and is_anywhere(page) and not is_fixture_host(page) and site.has_given_pages_on_site_of(page):
        return _LACKS_AN_ELEMENT.search(problem.message) is not None
    if not (page and site.fixture_at(page) in ("json", "xml", "text") and _LACKS_AN_ELEMENT.search(problem.message)):
        return False
    return not Code.of(build.files).has(r"""\.contentType\b|["'`]([\w >]+[ >])?(pre|PRE)["'`]""")


def _about_the_page(problem: Problem, site: Site) -> str | None:
    page = problem.place.page if problem.place.source == GUEST else None
    if page and site.shows_placeholder(page):
        return f"A generic page stood in for {page}. {GIVE_THE_REAL_PAGE}"
    if page and not problem.place.file and not site.shows_fixture(page):
        return f"It names no script, so it may be the own error of {page}. Try the extension on a fixture page."
    return None


def _lacked_by_the_page(problem: Problem, process: BrowserProcess) -> Request | None:
    """No made-up answer would draw what the real one did, so no replay can settle this."""
    page = problem.place.page if problem.place.source == GUEST else None
    if not (page and (_LACKS_AN_ELEMENT.search(problem.message) or "ReferenceError" in problem.message)):
        return None
    return lacked_by(page, problem.time + CLOCK_SLACK, process.proxy.site, process.proxy.traffic)


def _about_a_lack(problem: Problem, build: Build, journal: Journal) -> str | None:
    if lack := lack_behind(problem, build, journal):
        return f"{lack} Try that part by hand, or name the error in ignore_errors."
    if lack := _lack_before(problem, build, journal):
        return f"{lack} That threw earlier in this page, and may have left it half made. Try this by hand."
    return None


def _scripts_missing_for(problem: Problem, traffic: Traffic, journal: Journal) -> list[Request]:
    """The remote scripts that the same page asked for in vain, and that may define what it lacks."""
    if not (traffic.unanswered and re.search("ReferenceError|TypeError", problem.message)):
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


def _unanswered_before(problem: Problem, step_began: float, traffic: Traffic) -> list[Request]:
    """Those of the same step. An older one counts when the error is of missing data."""
    made = [one for one in (*traffic.unanswered.values(), *traffic.requests) if one.url in traffic.unanswered]
    earlier = {one.url: one for one in made if one.time <= problem.time + CLOCK_SLACK}.values()
    return [one for one in earlier if one.time >= step_began or _LACKS_DATA.search(problem.message)]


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
