"""Whether an error may come from our set-up and not from the extension, and what would show which."""

import re
from collections.abc import Collection
from urllib.parse import urlsplit

from engines.events import GUEST, Problem
from manifest_adapters.content_scripts import content_scripts
from orchestrator.build.package import Build
from orchestrator.harness.network.proxy import Proxy
from orchestrator.harness.network.traffic import Request

# No page or reply explains bad syntax or an API that the browser lacks. A SyntaxError from parsing data may be ours.
_OWN_FAULT = re.compile(
    r"SyntaxError(?!.*(JSON|selector))|\b(chrome|browser)\.[\w.]+ is (undefined|not a function)"
    r"|Type error for parameter|Error in invocation of|Permission denied to access property"
)
# Browsers round their clocks down.
CLOCK_SLACK = 0.005
_OTHERS_NAMED = 2


def doubt_about(problem: Problem, proxy: Proxy, build: Build, forced_open: Collection[str]) -> str | None:
    if problem.kind in ("csp", "load", "hang", "notice") or _is_own_fault(problem, build):
        return None
    page = problem.place.page
    if problem.place.source == GUEST and page and proxy.site.shows_placeholder(page):
        return f"A generic page stood in for {page}. Give the real one with --page FILE, or use --online."
    if problem.place.source == GUEST and page and not problem.place.file and not proxy.site.shows_fixture(page):
        return f"It names no script, so it may be the own error of {page}. Try the extension on a fixture page."
    earlier = [one for one in proxy.traffic.unanswered.values() if one.time <= problem.time + CLOCK_SLACK]
    if earlier:
        return _about_requests(sorted(earlier, key=lambda one: _likelihood(one, problem, build), reverse=True))
    if problem.place.source in forced_open:
        return f"The extension switches its {problem.place.source} off on this page. Give a fitting one with --page."
    return None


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


def _is_own_fault(problem: Problem, build: Build) -> bool:
    if "ReferenceError" in problem.message:
        # Only a script in the page's own world can expect the site's globals.
        in_page = [script.js for script in content_scripts(build.manifest) if script.world == "MAIN"]
        return problem.place.source != GUEST or not (
            problem.place.file is None or any(problem.place.file in js for js in in_page)
        )
    return _OWN_FAULT.search(problem.message) is not None
