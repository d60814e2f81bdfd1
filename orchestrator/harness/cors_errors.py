"""The requests that CORS has blocked: the browser failed them, though a route or a recording had answered.

That is an error even where the extension catches it, since the request would fail for every user.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from urllib.parse import urljoin, urlsplit

from engines.events import GUEST, Journal, Place, Problem, ProblemKind
from engines.failed_requests import FailedRequest
from manifest_adapters.records import Manifest
from orchestrator.harness.network.cors import Answered
from orchestrator.harness.network.traffic import Traffic

FOR_A_ROUTE = (
    "A route or a recording answers with only the CORS headers that it has. If the real server does allow this origin, "
    "give its route `cors = true` in orchestrator.toml, or `--cors` in `preview-route`."
)

# The browser's clock and ours are read at different moments, and it rounds.
_SLACK = 0.05
_MOST_REDIRECTS = 20
_SAYS_ONLY_THAT_IT_FAILED = re.compile(
    r"TypeError: Failed to fetch$|NetworkError when attempting to fetch|has been blocked by CORS policy"
)


def with_cors_errors(
    journal: Journal, traffic: Traffic, manifest: Manifest, step_at: Callable[[float], float]
) -> list[Problem]:
    """Each takes the place of the browser's own error, which says only that a request failed.

    `step_at` gives the start of the step that a moment is in.
    """
    problems, answers = journal.problems, list(traffic.answered) if journal.failed_requests else []
    refused: dict[FailedRequest, tuple[Answered, str]] = {}
    for request in journal.failed_requests:
        if found := _refused_answer(request, answers, traffic):
            refused[request] = found
            answers.remove(found[0])
    errors: dict[tuple[ProblemKind, Place, str], Problem] = {}
    for request, (answer, objection) in refused.items():
        later = (one for one in answers if _is_the_extensions_repeat(one, answer))
        is_got_otherwise = any(step_at(one.time) == step_at(answer.time) for one in later)
        kind: ProblemKind = "notice" if is_got_otherwise else "cors"
        place = journal.failed_requests[request]
        # A loop over many addresses of one server is one fault.
        key = kind, place, urlsplit(answer.url).netloc
        errors.setdefault(key, Problem(request.ended, place, kind, _message(answer.url, objection, place, manifest)))
        if kind == "cors":
            problems = [one for one in problems if not _only_tells_of(one, request, step_at)]
    return sorted([*problems, *errors.values()], key=lambda one: one.time)


def _only_tells_of(problem: Problem, request: FailedRequest, step_at: Callable[[float], float]) -> bool:
    is_after = request.began - _SLACK <= problem.time and _SAYS_ONLY_THAT_IT_FAILED.search(problem.message)
    return bool(is_after) and step_at(problem.time) <= request.ended


def _refused_answer(
    request: FailedRequest, answers: Sequence[Answered], traffic: Traffic
) -> tuple[Answered, str] | None:
    """Only the last address that the browser asked for can have ended the request."""
    start, end = request.began - _SLACK, request.ended + _SLACK
    first, last = (bisect_left(answers, moment, key=lambda one: one.time) for moment in (start, end))
    if not (during := answers[first:last]):
        return None
    # A request at that moment that got no answer may as well be the one that failed.
    unanswered = {one.url for one in traffic.requests if one.status is None and start <= one.time <= end}
    url = _last_address(request.url, during, {one.url for one in during} | unanswered)
    for answer in (one for one in during if one.url == url and url not in unanswered):
        if objection := answer.objection(with_credentials=request.with_credentials):
            return answer, objection
    return None


def _last_address(url: str, answers: Iterable[Answered], asked: set[str]) -> str:
    leads_to = {one.url: urljoin(one.url, one.headers.get("location", "")) for one in answers if one.status // 100 == 3}
    for _ in range(_MOST_REDIRECTS):
        url = leads_to[url] if leads_to.get(url) in asked else url
    return url


def _is_the_extensions_repeat(one: Answered, refused: Answered) -> bool:
    """As when a content script hands the request to the background. It comes from another origin, or names none."""
    is_same = one.url == refused.url and one.time > refused.time and not one.is_preflight
    return is_same and one.asked.get("origin") != refused.asked["origin"] and "referer" not in one.asked


def _message(url: str, objection: str, place: Place, manifest: Manifest) -> str:
    parts = urlsplit(url)
    host = f"[{parts.hostname}]" if ":" in (parts.hostname or "") else parts.hostname
    pattern = f'"{parts.scheme}://{host}/*"'
    key = (
        "permissions (host_permissions in Manifest V3)" if manifest.get("manifest_version") == 2 else "host_permissions"
    )
    if place.source == GUEST:
        mend = f"CORS binds a content script whatever its permissions: ask from the background, with {pattern} in {key}"
    else:
        mend = f"Add {pattern} to {key}"
    lead = f"CORS blocked the request for {parts._replace(query='').geturl()}: {objection}."
    return f"{lead} {mend}, or have the server send CORS headers."
