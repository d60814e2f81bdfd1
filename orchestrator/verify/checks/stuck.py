"""It still shows that it is loading, long after a request has failed or its work has ended."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, takewhile
from urllib.parse import urlsplit

from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.expecting import ExpectText
from orchestrator.harness.actions.expecting_effects import ExpectBadge
from orchestrator.harness.actions.expecting_elements import ExpectCount
from orchestrator.harness.actions.lifecycle import Restart
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.actions.showing import AddRoute, Navigate, Open
from orchestrator.harness.network.rules import matches_url
from orchestrator.harness.network.traffic import Request
from orchestrator.json_values import quoted
from orchestrator.notes import Note
from orchestrator.verify.checks.check import Check, Finding, Level, Probe, Runs, runs_to_rule_out_chance
from orchestrator.verify.checks.support import left_loading
from orchestrator.verify.checks.support.made_up import is_made_up_route
from orchestrator.verify.checks.support.ways import SHOWS_A_PAGE, is_wait, main_page, uses, way_to
from orchestrator.verify.confirm.shortening import storing_actions
from orchestrator.verify.record.loading import Loading, Sign
from orchestrator.verify.record.offers import without_numbers
from orchestrator.verify.record.rule_trial import TryRule
from orchestrator.verify.record.trace import Actions, Look, Step, Tasks, Trace, exploring_tasks

NAME = "stuck"

# The real server may well allow the extension's origin, so a made-up answer does.
_SERVER_ERROR = AddRoute("*", status=500, body='{"error":"Internal Server Error"}', cors=True)
_NO_ANSWER = AddRoute("*", abort=True)
_NOT_JSON = AddRoute("*", body="<html>Sign in to this network</html>", cors=True)
_SIGNED_OUT = AddRoute("*", status=401, body='{"error":"Unauthorized"}', cors=True)
# The last may make it forget its token, and ask no more.
_FAILURES = {
    _SERVER_ERROR: "has answered with status 500",
    _NO_ANSWER: "has given no answer",
    _NOT_JSON: "has answered with a body that is not JSON",
    _SIGNED_OUT: "has answered with status 401",
}
_PENDING, _SUCCESS = AddRoute("*", delay=600, cors=True), AddRoute("*", body="{}", cors=True)
# Only a short wait stops at each of several quick retries.
_FOR_RETRIES, _LONG_WAIT = PassTime(10), PassTime(60)
_NOBODY_WAITS_FOR = re.compile(r"analytics|telemetry|sentry|/collect\b")
_VARYING_PART = re.compile(r"(?<=/)[^/]*(\d{4}|[0-9a-f]{8}|%)[^/]*")
_SAYS_IT_FAILED = re.compile(r"fail|error|wrong|could|can(not|'t)|unable|again|offline|unavailable", re.I)
_MOST_EXPERIMENTS, _MOST_ALONE, _LONGEST_SETUP = 8, 3, 24
_ADVICE = (
    "End the loading state on every path, best in `finally`, and say what went wrong. "
    "`fetch` does not throw on status 401 or 500."
)


def experiments(explored: Sequence[Trace]) -> Iterator[Tasks]:
    wanted: dict[object, tuple[bool, Tasks]] = {}
    for trace in explored:
        for at, requests in _steps_with_requests(trace):
            step = trace.steps[at]
            is_on_a_page = isinstance(step.action, Open) or bool(step.seen.surface) or hasattr(step.action, "host")
            for urls in _routes_for(requests, step.seen.host_url):
                if (key := (urls, step.action if is_on_a_page else None)) not in wanted:
                    wanted[key] = is_on_a_page, _trying_each_failure(trace, at, urls)
    in_order = sorted(wanted.values(), key=lambda one: not one[0])
    return chain(left_loading.experiments(explored), islice((tasks for _, tasks in in_order), _MOST_EXPERIMENTS))


def _steps_with_requests(trace: Trace) -> Iterator[tuple[int, list[Request]]]:
    for at, steps in ((0, trace.steps[:1]), *uses(trace)):
        requests = [one for step in steps for one in step.seen.requests if not _NOBODY_WAITS_FOR.search(one.url)]
        if requests and not isinstance(steps[0].action, TryRule | Restart):
            yield at, requests


def _routes_for(requests: Sequence[Request], page: str) -> Iterator[tuple[str, ...]]:
    """All fail together. Where some got a real answer, each fails alone too: a later one may need an earlier one."""
    urls = dict.fromkeys(_pattern_for(one.url) for one in requests)
    patterns = tuple(sorted(url for url in urls if not matches_url(url, page)))
    if patterns:
        yield patterns
    if len(patterns) > 1 and any(one.status for one in requests):
        yield from ((url,) for url in patterns[:_MOST_ALONE])


def _pattern_for(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}{_VARYING_PART.sub('*', parts.path)}"


def _trying_each_failure(trace: Trace, at: int, urls: Sequence[str]) -> Tasks:
    steps, home = trace.steps, Navigate(main_page(trace))
    action, way = (steps[at].action, way_to(steps, at)) if at else (home, ())
    if not any(isinstance(one, Navigate | Open) for one in (*way, action)):
        way = (home, *way)
    # It may ask only once a key or an address has been saved on another page.
    elsewhere = [one for one in steps[:at] if one.is_exploring and one.task.way_there not in ((), way[:1], way[:2])]
    setup = storing_actions(elsewhere)
    setup += (home,) if any(isinstance(one, Navigate) for one in setup) else ()
    cases: Actions = ()
    for failure in _FAILURES:
        cases += (*way, *(replace(failure, url=url) for url in urls), action, _FOR_RETRIES, _LONG_WAIT)
    return exploring_tasks((*(setup if len(setup) <= _LONGEST_SETUP else ()), *cases))


@dataclass(frozen=True)
class _Failure:
    """The steps of a trace from `routes`, through the action that follows them, to the long wait at `end`."""

    trace: Trace
    routes: range
    end: int

    @property
    def route(self) -> AddRoute:
        action = self.trace.steps[self.routes[0]].action
        assert isinstance(action, AddRoute)
        return action

    @property
    def answer(self) -> AddRoute:
        return replace(self.route, url="*")

    @property
    def steps(self) -> Sequence[Step]:
        return self.trace.steps[self.routes.stop : self.end + 1]

    @property
    def shown(self) -> Loading:
        return self.trace.steps[self.end].seen.loading or Loading()

    @property
    def failed_host(self) -> str | None:
        routes = [self.trace.steps[at].action for at in self.routes]
        # No route answers a WebSocket.
        asked = [one.url for step in self.steps for one in step.seen.requests if one.status or self.route.abort]
        failed = (
            one.url for one in routes if isinstance(one, AddRoute) and any(matches_url(one.url, u) for u in asked)
        )
        return next((urlsplit(url).netloc for url in failed), None)

    @property
    def is_over(self) -> bool:
        """Its timers have run, and it is not about to try again."""
        last = self.steps[-1]
        has_timers = any(timer.what == "setTimeout" for timer in last.seen.timers)
        # A listener that has failed may never reply. The clock is not moved past that message.
        is_unanswered = (last.unfinished_work or "").endswith(".sendMessage")
        is_quiet = not (last.seen.requests or last.unfinished_work)
        has_no_work = is_unanswered or not last.unfinished_work
        return all(step.is_done for step in self.steps) and (is_quiet or (has_no_work and not has_timers))

    @property
    def before(self) -> Loading:
        return self.trace.steps[self.routes[-1]].seen.loading or Loading()

    @property
    def has_reacted(self) -> bool:
        """Whether the failure has thrown, or brought words that say so. Then it had waited for the answer."""
        # After a 401 it may ask the user to sign in, and it may have taken any text for a success.
        said = _new_lines(self.before, self.shown) if self.answer in (_SERVER_ERROR, _NO_ANSWER) else ()
        has_thrown = not self.route.abort and any(step.seen.errors for step in self.steps)
        return has_thrown or any(map(_SAYS_IT_FAILED.search, said))

    @property
    def signs(self) -> list[Sign]:
        before = self.before
        is_press = not isinstance(self.steps[0].action, SHOWS_A_PAGE) and before.page == self.shown.page
        # A button may be disabled because its field has been emptied.
        is_emptied = self.shown.empty_fields > before.empty_fields
        return [
            sign
            for sign in self.shown.signs
            if (sign.is_plain or (is_press and sign not in before.signs))
            and not (sign.kind == "disabled" and is_emptied)
        ]

    def with_answer(self, answer: AddRoute, title: str = "") -> Probe:
        tasks = list(self.trace.tasks[: self.end + 1])
        for at in self.routes:
            tasks[at] = replace(tasks[at], action=replace(answer, url=vars(tasks[at].action)["url"]))
        if answer == _PENDING:
            # The clock cannot be moved past a pending request, so the waits that follow it would take real time.
            tasks = tasks[: self.routes.stop + 1 + next(at for at, one in enumerate(self.steps) if one.seen.requests)]
        return Probe(tuple(tasks), self.trace.conditions, title)

    @property
    def while_pending(self) -> Probe:
        return self.with_answer(_PENDING, "While the request is pending")

    @property
    def other_answers(self) -> list[Probe]:
        """Needed only where nothing but a button says that it is busy."""
        is_needed = all(sign.kind == "disabled" for sign in self.signs) and not self.has_reacted
        return [self.with_answer(one) for one in (_SUCCESS, _NO_ANSWER) if is_needed and one != self.answer]

    @property
    def guesses(self) -> tuple[Tasks, ...]:
        steps = self.trace.steps[: self.end + 1]
        first = max(at for at in range(self.routes.stop + 1) if isinstance(steps[at].action, Navigate | Open) or not at)
        first = max(min(first, self.routes.start), self.trace.exploring_starts_at)
        if not isinstance(steps[first].action, Navigate) and isinstance(steps[first - 1].action, Navigate):
            first -= steps[first - 1].is_exploring
        own = tuple(step.task for step in steps[first:] if step.action != _FOR_RETRIES)
        return tuple(dict.fromkeys([own, tuple(step.task for step in steps[self.trace.exploring_starts_at :])]))


def _suspects(trace: Trace) -> Iterator[_Failure]:
    """The failures after which the page shows a sign that no earlier one has left."""
    steps, known = trace.steps, set[Sign]()
    for at, used in uses(trace):
        routes = range(at - len(list(takewhile(is_made_up_route, reversed(steps[:at])))), at)
        end = next((at + index for index, step in enumerate(used) if step.action == _LONG_WAIT), None)
        if routes and end and not is_made_up_route(steps[at]):
            failure = _Failure(trace, routes, end)
            if failure.answer in _FAILURES and failure.failed_host and failure.is_over and set(failure.signs) - known:
                known.update(failure.signs)
                yield failure


def probes(trace: Trace) -> Iterator[Probe]:
    for failure in _suspects(trace):
        yield from (failure.while_pending, *failure.other_answers)


def findings(runs: Runs) -> Iterator[Finding]:
    yield from left_loading.findings(runs, NAME)
    for browser, traces in runs.traces.items():
        said: set[object] = set()
        for failure in _suspects(traces[0]):
            pending = runs.probed[browser, failure.while_pending][0].steps[-1].seen.loading or Loading()
            others = [runs.probed[browser, probe][0].steps[-1] for probe in failure.other_answers]
            signs = [
                sign
                for sign in failure.signs
                if _key_of(sign) in map(_key_of, pending.signs)
                and (sign.kind != "disabled" or _waits_for_the_answer(sign, failure, pending, others))
                and all(_shows(one, failure.end, sign) for one in traces)
            ]
            keys = frozenset((failure.shown.page, _key_of(sign)) for sign in signs)
            if keys and said.isdisjoint(keys):
                said |= keys
                yield Finding(
                    _note(failure, signs[0]),
                    (failure.trace,),
                    failure.end + 1,
                    keys,
                    Level.ERROR_IF_STRICT,
                    runs_to_rule_out_chance(failure.trace),
                    last_line=_expectation(signs[0]),
                    guesses=failure.guesses,
                )


def _key_of(sign: Sign) -> tuple[str, str]:
    """A text's dots may come and go."""
    return sign.kind, without_numbers(sign.name).rstrip(". …") if sign.kind == "text" else sign.name


def _shows(trace: Trace, at: int, sign: Sign) -> bool:
    shown = trace.steps[at].seen.loading if at < len(trace.steps) else None
    return shown is not None and _key_of(sign) in map(_key_of, shown.signs)


def _waits_for_the_answer(button: Sign, failure: _Failure, pending: Loading, others: Sequence[Step]) -> bool:
    """A button such as Start is meant to stay disabled, whatever becomes of a request that it sends by the way."""
    if failure.answer in (_SIGNED_OUT, _NOT_JSON) and _new_lines(pending, failure.shown):
        return False
    is_freed = any(is_wait(one) and one.seen.loading and button not in one.seen.loading.signs for one in others)
    return is_freed or failure.has_reacted


def _new_lines(before: Loading, after: Loading) -> set[str]:
    earlier, later = (set(without_numbers(one.text).split("\n")) for one in (before, after))
    return later - earlier


def _note(failure: _Failure, sign: Sign) -> Note:
    page = failure.shown.page or "the web page"
    seen = {
        "text": f"{page} still shows {quoted(sign.name)}",
        "spinner": f"{page} still shows the spinner {sign.name}",
        "badge": f"the badge is still {quoted(sign.name)}",
        "disabled": f"{sign.name} in {page} is still disabled",
    }[sign.kind]
    message = f"Loading should end when a request fails, but {seen} a minute after {failure.failed_host}"
    return Note(f"{message} {_FAILURES[failure.answer]}.", "hands", explanation=_ADVICE, kind=NAME)


def _expectation(sign: Sign) -> Action[Outcome]:
    if sign.kind == "text":
        return ExpectText(text=sign.name, absent=True)
    if sign.kind == "badge":
        return ExpectBadge(sign.name, absent=True)
    return ExpectCount(f"{sign.name}:disabled" if sign.kind == "disabled" else sign.name, 0)


CHECK = Check(
    NAME,
    findings,
    probes,
    finds={
        Level.ERROR_IF_STRICT: "It still shows that it is loading after a request has failed, or with no work left."
    },
    each_step=Look.LOADING,
    experiments=experiments,
)
