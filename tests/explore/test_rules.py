"""The rules of the walk, the checks and the replayer, on a simulated popup."""

from itertools import count

import pytest

from orchestrator.browsers import BROWSERS
from orchestrator.harness.actions.interacting import Click
from orchestrator.harness.problems import Problems
from orchestrator.notes import Note
from orchestrator.verify.checks import errors as errors_check
from orchestrator.verify.checks.check import Runs
from orchestrator.verify.confirm import replayer
from orchestrator.verify.record.trace import Observation, Source, Step, StepOutcome, Task, Trace
from tests.explore.simulated import explore

OPEN = "preview-open popup"


def nothing(_):
    pass


def found(tmp_path, buttons, **more):
    (run,) = explore(tmp_path, buttons, **more)[0].runs
    return run, [(note.line, "; ".join(note.steps).replace("preview-", "")) for note in run.errors]


def ending(outcome, *, only_the_first_time=False):
    def press(page):
        if page.installations == 1 or not only_the_first_time:
            page.outcome = outcome
        else:
            page.throw(1)

    return press


def test_a_healthy_popup_is_explored_on_one_installation(tmp_path):
    result, (installations,) = explore(tmp_path, {"#a": nothing, "#b": nothing}, checks={"unreadable": "off"})
    assert (result.verdict, result.runs[0].explored.complete, len(installations)) == ("PASS", True, 1)


def test_steps_are_cut_to_those_that_it_needs_and_never_played_twice(tmp_path):
    buttons = {f"#{name}": nothing for name in "abcdefgh"}
    buttons |= {"#c": lambda page: page.store(on=True), "#g": lambda page: page.stored and page.throw(7)}
    result, (installations,) = explore(tmp_path, buttons)
    assert [note.steps for note in result.runs[0].errors] == [(OPEN, "preview-click #c", "preview-click #g")]
    played = [tuple(step.task for step in one.steps) for one in installations]
    assert len(set(played)) == len(played)


@pytest.mark.parametrize(("seconds", "wait"), [(0.3, ""), (2, ""), (5, "; wait 5"), (600, "; wait 600")])
def test_a_timer_that_throws_is_found_and_only_a_long_wait_is_a_step(tmp_path, seconds, wait):
    _, errors = found(tmp_path, {"#a": lambda page: page.later(seconds, lambda _: page.throw(2))})
    assert errors == [(2, f"open popup; click #a{wait}")]


def test_a_timer_is_run_before_another_button_closes_its_page_and_so_is_one_that_it_sets(tmp_path):
    def set_timers(page):
        page.later(5, lambda _: page.later(7, lambda _: page.throw(2)))

    _, errors = found(tmp_path, {"#a": set_timers, "#b": lambda page: page.timers.clear()})
    assert errors == [(2, "open popup; click #a; wait 5; wait 7")]


def test_a_crash_by_chance_hides_no_real_one(tmp_path):
    def crash_once(page):
        page.outcome = StepOutcome.CRASHED if page.installations == 1 else StepOutcome.DONE

    run, errors = found(tmp_path, {"#a": crash_once, "#b": ending(StepOutcome.CRASHED)})
    assert (run.verdict, errors) == ("FAIL", [(None, "open popup; click #b")])


def test_a_stall_by_chance_in_a_replay_is_no_finding_and_loses_none(tmp_path):
    def press(page):
        page.outcome = StepOutcome.STALLED if page.installations in (2, 4) else StepOutcome.DONE
        page.throw(1)

    assert found(tmp_path, {"#a": press})[1] == [(1, "open popup; click #a")]


def test_an_error_that_only_the_moved_clock_brings_is_a_warning(tmp_path):
    run, errors = found(tmp_path, {"#a": lambda page: page.later(1, lambda _: page.is_on_real_clock or page.throw(2))})
    assert (errors, ["moved the clock" in note.explanation for note in run.warnings]) == ([], [True])


def test_an_error_before_a_reload_counts_and_what_the_reload_cuts_off_does_not(tmp_path):
    def press(page):
        page.throw(1)
        page.throw(2, "Error: Extension context invalidated.")
        page.outcome = StepOutcome.RELOADED

    _, errors = found(tmp_path, {"#a": press, "#b": lambda page: page.throw(3)})
    assert errors == [(1, "open popup; click #a"), (3, "open popup; click #b")]


def test_a_click_that_reloads_is_made_once(tmp_path):
    result, (installations,) = explore(tmp_path, {"#a": ending(StepOutcome.RELOADED), "#b": nothing})
    clicks = [step.action.target for one in installations for step in one.steps if isinstance(step.action, Click)]
    assert (result.verdict, clicks.count("#a"), "#b" in clicks) == ("PASS", 1, True)


def test_a_browser_that_dies_once_is_not_blamed_and_the_click_is_retried(tmp_path):
    run, errors = found(tmp_path, {"#a": ending(StepOutcome.CRASHED, only_the_first_time=True)})
    assert (errors, run.explored.complete) == ([(1, "open popup; click #a")], True)


@pytest.mark.parametrize(
    ("outcome", "verdict"),
    [
        (StepOutcome.CRASHED, "FAIL"),
        (StepOutcome.HUNG, "FAIL"),
        (StepOutcome.STALLED, "UNJUDGED"),
        (StepOutcome.TOO_MANY_TABS, "UNJUDGED"),
    ],
)
def test_a_click_that_never_ends_well_is_no_pass(tmp_path, outcome, verdict):
    run, errors = found(tmp_path, {"#a": ending(outcome), "#b": nothing})
    assert (run.verdict, run.explored.complete, errors) == (verdict, False, [(None, "open popup; click #a")])


@pytest.mark.parametrize("one_in", [4, 10_000])
def test_an_error_that_was_seen_fails_though_it_does_not_always_come(tmp_path, one_in):
    presses = count(1)

    def press(page):
        page.is_random = True
        if next(presses) % one_in == 3:
            page.throw(1)

    run, _ = found(tmp_path, {"#a": press})
    assert (run.verdict, [note.explanation for note in run.errors]) == ("FAIL", ["It does not come every time."])


def test_an_error_that_there_is_no_time_to_replay_fails_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(replayer, "time", type("Late", (), {"monotonic": staticmethod(lambda: 1e300)}))
    run, _ = found(tmp_path, {"#a": lambda page: page.throw(1)})
    assert (run.verdict, "time ran out" in run.errors[0].explanation) == ("FAIL", True)


def test_a_run_that_did_next_to_nothing_is_unjudged(tmp_path):
    run, _ = found(tmp_path, {"#a": nothing}, budget=0)
    assert (run.verdict, run.explored.complete, run.explored.left > 0) == ("UNJUDGED", False, True)


@pytest.mark.parametrize(
    ("comes_when", "verdict"),
    [(("fail", "answer", "wait"), "FAIL"), (("fail", "answer"), "UNJUDGED"), (("fail", "wait"), "UNJUDGED")],
)
def test_a_doubt_goes_only_if_the_error_stays_whatever_the_request_gets(tmp_path, comes_when, verdict):
    def press(page):
        is_blocked = page.conditions.blocked_requests == "fail"
        if page.conditions.blocked_requests in comes_when:
            page.throw(
                1, doubt="It follows a blocked request." if is_blocked else None, follows_blocked_request=is_blocked
            )

    run, errors = found(tmp_path, {"#a": press})
    assert (run.verdict, errors) == (verdict, [(1, "open popup; click #a")])


def test_buttons_that_look_alike_are_all_pressed_when_their_listeners_differ(tmp_path):
    buttons = {f"#k{digit}": nothing for digit in range(10)} | {"#k7": lambda page: page.throw(7)}
    assert found(tmp_path, buttons)[1] == [(7, "open popup; click #k7")]


def test_a_list_that_grows_ends_and_what_was_left_out_is_listed(tmp_path):
    def add_row(page):
        name = f"#row{len(page.buttons)}"
        page.buttons[name], page.listeners[name] = add_row, "add_row"

    run, _ = found(tmp_path, {"#add": add_row})
    assert run.explored.complete
    assert any("same listeners" in one.why for one in run.explored.not_reached)


def test_a_page_with_many_controls_does_not_keep_the_others_waiting(tmp_path):
    _, (installations,) = explore(tmp_path, {f"#{first}{second}": nothing for first in "ghijkl" for second in "ghijkl"})
    lines = [step.action.line for step in installations[0].steps if step.is_exploring]
    assert lines.index("preview-navigate about:blank") < len(lines) / 2


def differences(tmp_path, buttons, **more):
    result, _ = explore(tmp_path, buttons, browsers=BROWSERS, **more)
    return result, [(one.where, one.steps) for one in result.differences]


def test_a_clock_is_no_difference_and_hides_none(tmp_path):
    ticks = count(1000)

    def show_time(page):
        page.text = f"Opened at {next(ticks)}"

    def add_up(page):
        page.text = f"Opened at {next(ticks)}\nTotal {'NaN' if page.family == 'firefox' else 'twelve'}"

    _, seen = differences(tmp_path, {"#time": show_time, "#sum": add_up})
    assert seen == [("surfaces.popup.text", (OPEN, "preview-click #sum", "expect-text 'Total twelve'"))]


def test_what_follows_from_a_difference_is_the_same_finding(tmp_path):
    def show(page):
        page.text = page.stored.get("kind", "")

    result, seen = differences(tmp_path, {"#save": lambda page: page.store(kind=page.family), "#show": show})
    assert [where for where, _ in seen] == ["storage.local.kind"]
    assert [note.explanation for note in result.runs[0].warnings] == ["It also shows in surfaces.popup.text."]


def test_an_error_in_one_browser_is_not_also_a_difference(tmp_path):
    result, seen = differences(
        tmp_path, {"#a": lambda page: page.throw(1) if page.family == "firefox" else page.store(a=1)}
    )
    assert (seen, [run.verdict for run in result.runs]) == ([], ["PASS", "FAIL"])


@pytest.mark.parametrize("family", ["chromium", "firefox"])
def test_a_button_that_is_covered_in_one_browser_is_a_difference(tmp_path, family):
    def cover(page):
        page.covered = {"#save"} if page.family == family else set()

    result, seen = differences(tmp_path, {"#save": lambda page: page.store(saved=True)}, on_install=cover, strict=True)
    assert (result.verdict, seen) == ("FAIL", [("controls.popup.html #save", (OPEN, "preview-hover #save"))])


def test_a_control_that_only_the_second_browser_has_is_used_there(tmp_path):
    def add_button(page):
        if page.family == "firefox":
            page.buttons["#own"] = lambda _: page.throw(1)

    result, installations = explore(tmp_path, {"#a": nothing}, browsers=BROWSERS, on_install=add_button)
    assert [run.verdict for run in result.runs] == ["PASS", "FAIL"]
    assert all(Click("#a") in [step.action for step in own[0].steps] for own in installations)


def test_a_control_that_the_second_browser_is_offered_later_is_used_there(tmp_path):
    def reveal_in(family):
        def reveal(page):
            if page.family == family:
                page.buttons["#x"] = lambda _: page.family == "firefox" and page.throw(1)

        return reveal

    result, _ = explore(tmp_path, {"#a": reveal_in("chromium"), "#b": reveal_in("firefox")}, browsers=BROWSERS)
    assert [run.verdict for run in result.runs] == ["PASS", "FAIL"]


def test_the_browsers_are_still_compared_after_one_has_started_anew(tmp_path):
    def crash_once(page):
        page.outcome = StepOutcome.CRASHED if (page.family, page.installations) == ("firefox", 1) else StepOutcome.DONE

    _, seen = differences(tmp_path, {"#a": crash_once, "#b": lambda page: page.store(kind=page.family)})
    assert [where for where, _ in seen] == ["storage.local.kind"]


def test_differences_that_are_not_replayed_are_listed(tmp_path):
    def show(word):
        return lambda page: setattr(page, "text", f"{word} {page.family}")

    result, seen = differences(tmp_path, {f"#{word}": show(word) for word in ("one", "two", "three")})
    assert len(seen) == 2
    assert "Further differences in surfaces.popup.text" in [one.what for one in result.runs[0].explored.not_reached]


@pytest.mark.parametrize(("calls", "lines"), [({"chrome.runtime.reload"}, []), (set(), [1, 2])])
def test_a_worker_whose_calls_a_reload_has_refused_is_not_blamed(calls, lines):
    messages = "TypeError: Cannot read properties of undefined (reading '0')", "Unchecked runtime.lastError: No SW"
    notes = tuple(Note(one, realm="background", file="sw.js", line=at) for at, one in enumerate(messages, 1))
    pressed = Step(Task(Click("#a"), Source.EXPLORING), seen=Observation(notes, frozenset(calls)))
    trace = Trace(BROWSERS[0], (pressed,), Problems(errors=notes))
    assert [one.note.line for one in errors_check.findings(Runs({BROWSERS[0]: [trace]}))] == lines
