from dataclasses import replace

import pytest

from engines.base import Wait
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.interacting import Click
from orchestrator.harness.actions.showing import AddRoute, Open
from orchestrator.harness.network.traffic import Request
from orchestrator.harness.problems import Problems
from orchestrator.notes import Note
from orchestrator.verify.checks import errors
from orchestrator.verify.checks.check import Level, Runs
from orchestrator.verify.checks.stuck import CHECK
from orchestrator.verify.checks.support.made_up import minding_what_is_made_up
from orchestrator.verify.record.loading import Loading, Sign, signs_among
from orchestrator.verify.record.offers import Offers, PageControls
from orchestrator.verify.record.trace import Observation, Source, Step, Task, Trace
from tests.checks.played import BROWSER, experiments_after, found_after, found_by, lines_of
from tests.explore.simulated import explore

URL = "https://api.test/notes"
TEXT, BUTTON = Sign("text", "Loading…"), Sign("disabled", "#go", is_plain=False)
WALK = Open("popup"), Click("#go")


def popup(shown_after, in_waits=dict):
    """A click asks for `URL`. `shown_after(route)` gives the fields of what the popup then shows."""

    def new():
        route, shown = AddRoute(URL, abort=True), {}

        def act(action):
            nonlocal route, shown
            seen = in_waits() if isinstance(action, PassTime) else {}
            if isinstance(action, AddRoute):
                route = action
            elif isinstance(action, Open):
                shown = {}
            elif isinstance(action, Click):
                shown = shown_after(route)
                seen = {"requests": (Request(0, "GET", f"{URL}?page=1", None if route.abort else route.status),)}
            return {"surface": "popup", "loading": Loading("popup.html", **shown), **seen}

        return act

    return new


def stuck_on(is_so, sign=TEXT, **failed):
    return lambda route: {"signs": (sign,)} if route.delay else {"signs": (sign,), **failed} if is_so(route) else {}


@pytest.mark.parametrize(
    ("is_so", "words"),
    [
        (lambda route: route.status == 401, "status 401"),
        (lambda route: route.status != 200, "status 500"),
        (lambda route: route.abort, "no answer"),
        (lambda route: "html" in (route.body or ""), "not JSON"),
    ],
)
def test_each_failure_is_tried_and_one_fault_is_one_warning(is_so, words):
    extension = popup(stuck_on(is_so))
    (found,) = found_after(CHECK, extension, *WALK)
    assert words in found.note.message and found.level is Level.ERROR_IF_STRICT
    opened, route, *rest = lines_of(found)
    assert opened == "preview-open popup" and route.startswith(f"preview-route {URL} --")
    assert rest == ["preview-click #go", "preview-wait 60", "expect-text 'Loading…' --absent"]
    assert found_by(CHECK, extension, found.guesses[0])[0].keys == found.keys


def test_nothing_is_tried_without_a_request_and_a_page_that_recovers_passes():
    assert experiments_after(CHECK, popup(stuck_on(bool)), Open("popup")) == []
    assert found_after(CHECK, popup(stuck_on(lambda _: False)), *WALK) == []


def test_a_sign_that_only_the_failure_brings_is_not_left_over():
    assert found_after(CHECK, popup(lambda route: {} if route.delay else {"signs": (TEXT,)}), *WALK) == []


@pytest.mark.parametrize(
    ("in_waits", "is_stuck"),
    [
        ({"requests": (Request(0, "GET", URL, 500),), "timers": (Wait("setTimeout"),)}, False),
        ({"requests": (Request(0, "GET", URL, 500),), "timers": (Wait("setInterval"),)}, True),
        ({"unfinished_work": "fetch"}, False),
        ({"unfinished_work": "chrome.runtime.sendMessage"}, True),
        ({"unfinished_work": "chrome.runtime.sendMessage", "timers": (Wait("setTimeout"),)}, False),
    ],
)
def test_it_is_not_stuck_while_a_retry_or_a_timeout_is_to_come(in_waits, is_stuck):
    assert bool(found_after(CHECK, popup(stuck_on(bool), in_waits.copy), *WALK)) == is_stuck


@pytest.mark.parametrize(
    ("shown_after", "is_stuck"),
    [
        (stuck_on(lambda route: route.status != 200, BUTTON), True),
        (stuck_on(bool, BUTTON, text="Something went wrong"), True),
        (stuck_on(bool, BUTTON, text="Recording"), False),
        (stuck_on(lambda route: route.status == 401, BUTTON, text="Please sign in"), False),
        (stuck_on(lambda route: route.status != 200, BUTTON, empty_fields=1), False),
    ],
)
def test_a_disabled_button_counts_only_if_it_waits_for_the_answer(shown_after, is_stuck):
    found = found_after(CHECK, popup(shown_after), *WALK)
    assert [one.last_line.line for one in found] == (["expect-count #go:disabled 0"] if is_stuck else [])


def left_saying(text, calls=(), **in_waits):
    """A click shows the text for good, and makes no request."""

    def new():
        shown = ""

        def act(action):
            nonlocal shown
            shown = "" if isinstance(action, Open) else text if isinstance(action, Click) else shown
            seen = {"calls": frozenset(calls)} if isinstance(action, Click) else in_waits if shown else {}
            return {
                "surface": "popup",
                "offers": Offers(PageControls("popup.html", True, ())),
                "effects": {"surfaces": {"popup": {"text": shown}}},
                "loading": Loading("popup.html", (Sign("text", shown),) if shown else ()),
                **seen,
            }

        return act

    return new


def test_a_sign_that_stays_with_nothing_pending_is_a_warning():
    (found,) = found_after(CHECK, left_saying("Saving…", ["chrome.storage.local.set"]), *WALK)
    assert 'popup.html still shows "Saving…"' in found.note.message and found.level is Level.ERROR_IF_STRICT
    assert lines_of(found)[-3:] == ["preview-wait 10", "preview-wait 60", "expect-text 'Saving…' --absent"]


@pytest.mark.parametrize(
    "extension",
    [
        left_saying("Saved"),
        left_saying("Connecting…", ["chrome.runtime.connectNative"]),
        left_saying("Translating…", ["chrome.tabs.sendMessage"]),
        left_saying("Syncing…", timers=(Wait("setInterval"),)),
        left_saying("Saving…", unfinished_work="chrome.storage.local.set"),
    ],
)
def test_a_sign_may_stay_while_something_could_yet_end_it(extension):
    assert found_after(CHECK, extension, *WALK) == []


@pytest.mark.parametrize(
    ("text", "is_title", "expected"),
    [
        ("Loading", False, [True]),
        ("Saving your three notes now…", False, [True]),
        ("Loading", True, [False]),
        ("Syncing", False, [False]),
        ("Loading failed", False, []),
        ("Loading time: 3 s", False, []),
        ("Saving keeps your notes on this device", False, []),
    ],
)
def test_which_texts_say_that_it_is_loading(text, is_title, expected):
    found = {"texts": [{"text": text, "is_title": is_title}], "spinners": [], "disabled": []}
    assert [sign.is_plain for sign in signs_among(found, is_ours=True)] == expected


def explored_with_a_request(tmp_path, on_answer, **settings):
    """`on_answer(installation, route)` gets None where no route was added."""

    def on_install(installation):
        record, installation.route = installation.record, None

        async def with_requests(task):
            installation.route = task.action if isinstance(task.action, AddRoute) else installation.route
            step = await record(task)
            asked = (Request(0, "GET", URL),) if step.is_done and isinstance(task.action, Click) else ()
            installation.steps[-1] = replace(step, seen=replace(step.seen, requests=asked))
            return installation.steps[-1]

        installation.record = with_requests

    buttons = {"#go": lambda installation: on_answer(installation, installation.route)}
    return explore(tmp_path, buttons, on_install=on_install, **settings)[0].runs[0]


@pytest.mark.parametrize("strict", [False, True])
def test_an_error_that_needs_a_made_up_answer_is_a_warning_with_its_route(tmp_path, strict):
    run = explored_with_a_request(
        tmp_path, lambda it, route: route and route.status == 401 and it.throw(3), strict=strict
    )
    (note,) = run.errors if strict else run.warnings
    assert run.verdict == ("FAIL" if strict else "PASS")
    assert [line for line in note.steps if "--status 401" in line] and len(note.steps) == 3


def test_such_a_warning_does_not_hide_the_same_error_without_a_route(tmp_path):
    run = explored_with_a_request(tmp_path, lambda it, route: it.throw(3, doubt=None if route else "It was blocked."))
    assert (run.verdict, run.warnings) == ("UNJUDGED", ())


def test_an_error_that_only_the_experiment_met_but_needs_no_route_is_an_error(tmp_path):
    run = explored_with_a_request(tmp_path, lambda it, _: it.installations > 1 and it.throw(3))
    assert (run.verdict, run.warnings) == ("FAIL", ())
    assert run.errors[0].steps == ("preview-open popup", "preview-click #go")


@pytest.mark.parametrize(
    ("source", "message", "levels"),
    [
        (Source.SCENARIO, "TypeError", [Level.ERROR]),
        (Source.EXPLORING, "TypeError", [Level.ERROR_IF_STRICT]),
        (Source.EXPLORING, "console.error: HTTP 500", []),
    ],
)
def test_a_route_of_the_scenario_is_not_made_up(source, message, levels):
    note = Note(message, file="popup.js", line=3)
    click = Step(Task(Click("#go"), Source.EXPLORING), seen=Observation((note,)))
    trace = Trace(BROWSER, (Step(Task(AddRoute(URL, status=500), source)), click), Problems((note,)))
    assert [one.level for one in minding_what_is_made_up(errors.CHECK).findings(Runs({BROWSER: [trace]}))] == levels
