from engines.page_looks import Copies
from orchestrator.browsers import BROWSERS
from orchestrator.harness.actions.interacting import Click
from orchestrator.harness.actions.showing import Open
from orchestrator.harness.actions.triggers import PressButton
from orchestrator.verify.checks import repeated_effect
from orchestrator.verify.checks.check import Runs
from orchestrator.verify.checks.support.repetitions import BACK, WAKE, experiments
from orchestrator.verify.record.host_page import HostSigns
from orchestrator.verify.record.measuring import Linger
from orchestrator.verify.record.offers import Offers
from orchestrator.verify.record.tally import Tally
from orchestrator.verify.record.trace import Observation, Source, Step, Task, Trace

BROWSER = BROWSERS[0]
OPENS = "chrome.tabs.create"


def trace(first, *steps):
    done = (Step(Task(action, Source.EXPLORING), seen=Observation(tally=tally)) for action, tally in steps)
    return Trace(
        BROWSER, (Step(Task(Linger()), seen=Observation(tally=first, host_signs=HostSigns(users_fields=()))), *done)
    )


def last_lines(with_it, without=None):
    probed = {(BROWSER, probe): [without or trace(Tally())] for probe in repeated_effect.probes(with_it)}
    return [one.last_line.line for one in repeated_effect.findings(Runs({BROWSER: [with_it]}, probed))]


def repeated(action, tallies):
    first, *rest = tallies
    return trace(first, *((action, one) for one in rest))


def showing(count, kind="button.cite", parent="main", **more):
    copies = Copies(kind, parent, "Cite", count, kind, count, **more)
    return Tally(in_host=(copies,), hosts_own_kinds=frozenset(["main"]))


def there_and_back(*states):
    return trace(states[0], *(step for one in states[1:] for step in ((Click("a"), Tally()), (BACK, one))))


def pressed(totals, listeners, name=OPENS, action=None, source="background"):
    tallies = (Tally({name: total}, api_listeners={source: n}) for total, n in zip(totals, listeners, strict=True))
    return last_lines(repeated(action or PressButton(), tallies))


def test_more_copies_after_each_return_are_an_error():
    assert last_lines(there_and_back(*map(showing, (1, 3, 5)))) == ["expect-count button.cite 1"]
    assert last_lines(there_and_back(*map(showing, (1, 2, 2)))) == []


def test_a_log_of_navigations_and_the_pages_own_copies_are_not():
    assert last_lines(there_and_back(*(showing(n, "div", "div.log") for n in (1, 3, 5)))) == []
    assert last_lines(there_and_back(*(showing(n, "li", is_row=True) for n in (1, 3, 5)))) == []
    growing = there_and_back(*map(showing, (1, 3, 5)))
    assert last_lines(growing, without=growing) == []


def test_a_listener_that_each_navigation_adds_again_is_an_error():
    states = (Tally(listener_copies={"body": n}) for n in (1, 3, 5))
    assert last_lines(there_and_back(*states)) == ["expect-at-most 1 listeners"]


def test_a_press_that_does_more_each_time_is_an_error_only_while_listeners_pile_up():
    assert pressed([0, 1, 3, 6], [1, 2, 3, 4]) == [f"expect-at-most 3 {OPENS}"]
    assert pressed([0, 1, 3, 6], [1, 1, 1, 1]) == []
    assert pressed([0, 1, 2, 3], [1, 2, 3, 4]) == []
    assert pressed([0, 1, 3, 6], [1, 2, 3, 4], "chrome.i18n.getMessage") == []


def test_a_popups_listeners_go_with_it():
    assert pressed([0, 1, 3, 6], [0, 1, 2, 3], "requests", Open("popup"), "popup") == []
    assert pressed([0, 1, 3, 6], [0, 1, 2, 3], "requests", Open("popup")) == ["expect-at-most 3 requests"]


def test_a_press_may_add_an_element_each_time_but_not_with_one_id():
    assert last_lines(repeated(PressButton(), map(showing, range(4)))) == []
    assert last_lines(repeated(PressButton(), (showing(n, "div#note", has_field=True) for n in range(4)))) == []
    (line,) = last_lines(repeated(PressButton(), (showing(n, "div#bar") for n in range(4))))
    assert "div#bar" in line


def test_a_start_of_the_background_may_add_no_menu_item_or_tab():
    for name in ("menu-items", "tabs"):
        assert last_lines(repeated(WAKE, (Tally({name: n}) for n in range(1, 5)))) == [f"expect-at-most 2 {name}"]
    assert last_lines(repeated(Open("popup"), (Tally({"tabs": n}) for n in range(1, 5)))) == []


def test_a_press_is_repeated_only_with_a_sign_of_piling_up_and_never_until_the_tabs_are_too_many():
    def presses(calls, tabs_each):
        seen = (Observation(calls=frozenset(calls), offers=Offers(tabs=("",) * n * tabs_each)) for n in range(3))
        actions = (Linger(), PressButton(), PressButton())
        steps = (Step(Task(one, Source.EXPLORING), seen=next(seen)) for one in actions)
        tried = experiments([Trace(BROWSER, tuple(steps))])
        return sum(task.action == PressButton() for tasks in tried for task in tasks)

    adds = ["chrome.tabs.onUpdated.addListener"]
    assert [presses([], 0), presses(adds, 0), presses(adds, 2), presses(adds, 6)] == [0, 5, 3, 0]
