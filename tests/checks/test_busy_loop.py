from dataclasses import replace

from engines.base import Activity, Wait
from engines.loops import Loop, Loops
from orchestrator.browsers import BROWSERS
from orchestrator.harness.actions.interacting import Click
from orchestrator.harness.actions.showing import Open
from orchestrator.verify.checks import busy_loop
from orchestrator.verify.checks.check import Runs
from orchestrator.verify.record.measuring import FollowLoops
from orchestrator.verify.record.trace import Observation, Source, Step, Task, Trace

ENDLESS = Loop("mutations", 100, 0, "content.js", 23, 18)


def trace(*steps):
    return Trace(BROWSERS[0], steps)


def used(action, *loops):
    return Step(Task(action, Source.EXPLORING), seen=Observation(loops=loops))


def found(*results):
    traces = [trace(Step(Task(FollowLoops()), result=one)) for one in results]
    return list(busy_loop.findings(Runs({BROWSERS[0]: traces})))


def most_rounds(*polls):
    """Each poll is a listener's rounds so far, and the events that no listener has caused."""
    loops = Loops()
    for rounds, others in polls:
        loops.note([Activity("background", loops=(Loop("events", rounds),)), Activity("popup", other_events=others)])
    return max((loop.rounds for loop in loops.take_longest()), default=0)


def test_an_endless_loop_is_an_error_at_its_observer():
    (one,) = found(ENDLESS, ENDLESS)
    assert (one.note.kind, one.note.location, one.last_line.line) == ("busy-loop", "content.js:23", "expect-idle")


def test_a_loop_that_ends_in_one_run_is_none():
    assert found(ENDLESS, None) == found(None) == []


def test_only_steps_that_made_rounds_are_tried_again():
    assert list(busy_loop.experiments([trace(used(Open("popup")), used(Click("#on")))])) == []
    tasks, *_ = busy_loop.experiments([trace(used(Open("popup")), used(Click("#on"), Loop("events", 3)))])
    assert [task.action for task in tasks] == [Open("popup"), Click("#on"), FollowLoops()]


def test_slow_rounds_need_to_be_fewer():
    assert [Loop("mutations", *one).is_endless for one in [(99, 0.4), (100, 0), (15, 6), (14, 60)]] == [0, 1, 1, 0]


def test_a_listener_that_answers_a_poll_or_a_burst_makes_no_loop():
    assert most_rounds(*((count, count) for count in range(1, 300))) == 0
    assert most_rounds((0, 300), (150, 300), (300, 300)) == 0
    assert most_rounds((0, 1), (150, 1)) > 100


def test_only_an_endless_loops_own_work_is_not_waited_for():
    own, other = Wait("chrome.storage.local.get", loop="mutations"), Wait("fetch")

    def awaited(loop):
        (realm,) = Loops().without_endless_work([Activity("page", 7, (own, other), loops=(loop,))])
        return realm.changes, realm.waits

    assert awaited(ENDLESS) == (0, (other,))
    assert awaited(Loop("mutations", 3)) == (7, (own, other))


def test_an_endless_loop_is_soon_known_again_on_another_page():
    loops = Loops()
    loops.without_endless_work([Activity("first", loops=(ENDLESS,))])
    loops.without_endless_work([Activity("second", loops=(replace(ENDLESS, rounds=3),))])
    assert loops.busy_realms == {"second"}


def test_a_place_is_read_from_either_browsers_stack():
    for place in ("chrome-extension://abc/js/a%20b.js:3:9", "moz-extension://1-2/js/a%20b.js?v=1:3:9"):
        loop = Loop.from_json({"what": "events", "rounds": 1, "delay": 0, "place": place})
        assert (loop.file, loop.line, loop.column) == ("js/a b.js", 3, 9)
