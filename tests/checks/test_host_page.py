import pytest

from engines.chromium.script_time import seconds_in
from engines.page_looks import PageStyles, StyledElement, StyleRule
from orchestrator.browsers import BROWSERS
from orchestrator.harness.actions.interacting import Type
from orchestrator.harness.actions.showing import Navigate
from orchestrator.verify.checks import host_page
from orchestrator.verify.checks.check import Level, Runs
from orchestrator.verify.checks.host_page import TYPED
from orchestrator.verify.record.host_page import STYLES_COMPARED, HostReading, HostSigns
from orchestrator.verify.record.measuring import Linger
from orchestrator.verify.record.trace import Observation, Source, Step, Task, Trace

BROWSER = BROWSERS[0]
BODY, BUTTON, OWN_BUTTON = "html>body", "html>body>button", "html>body>div>button"
PLAIN = dict.fromkeys(STYLES_COMPARED, "plain") | {"background-color": "rgba(0, 0, 0, 0)"}
OWN_RULE = StyleRule("a.css", ".note", (".note",), properties=("color",))
BODY_RULE = StyleRule("a.css", "body", matched=(BODY,), properties=("color", "background-color", "display"))
RED = {BODY: {"color": "red"}}


def trace(action=None, errors=(), block=0, cpu=0, **reading):
    start = Step(Task(Linger()), seen=Observation(host_page=HostReading({1: 0})))
    seen = Observation(host_signs=HostSigns(errors, block), host_page=HostReading({1: cpu}, **reading))
    return Trace(BROWSER, (start, Step(Task(action or Navigate(), Source.EXPLORING), seen=seen)))


def found(with_it, without):
    probed = {(BROWSER, probe): [without] for probe in host_page.probes(with_it)}
    return list(host_page.findings(Runs({BROWSER: [with_it]}, probed)))


def styles(changes, rules=()):
    paths = dict.fromkeys([BODY, BUTTON, *changes])
    return PageStyles({path: StyledElement(path, PLAIN | changes.get(path, {})) for path in paths}, tuple(rules))


def restyled(changes, *rules, about="Share Guard", pages_own=()):
    with_it = trace(styles=styles(changes, rules), names_in_scripts=frozenset([".note"]), about=about)
    return found(with_it, trace(styles=styles({}, pages_own)))


def typed(value, without=TYPED):
    return found(*(trace(Type("#plain", TYPED), value=one) for one in (value, without)))


def test_a_swallowed_key_is_an_error():
    (one,) = typed(TYPED.replace("j", ""))
    assert one.level is Level.ERROR
    assert 'loses "j"' in one.note.message
    assert one.last_line.line.startswith("expect-value")


def test_text_that_is_changed_on_purpose_or_cut_by_the_page_is_no_loss():
    assert typed(TYPED) == typed(TYPED.upper()) == typed(TYPED[:10], without=TYPED[:10]) == []


def test_only_an_error_that_the_page_lacks_without_the_extension_counts():
    (one,) = found(trace(errors=("TypeError: view is null",)), trace())
    assert "--host" in one.last_line.line
    assert found(trace(errors=("Error: request 17 failed",)), trace(errors=("Error: request 18 failed",))) == []


def test_a_block_needs_processor_time_that_the_page_does_not_use_by_itself():
    (one,) = found(trace(block=3, cpu=3), trace(cpu=0.2))
    assert one.last_line.line.startswith("expect-responsive")
    assert found(trace(block=3, cpu=0.3), trace()) == []
    assert found(trace(block=3, cpu=3), trace(block=3, cpu=2.8)) == []
    assert found(trace(block=0, cpu=3), trace()) == []


def test_a_healthy_page_costs_no_run_without_the_extension():
    assert list(host_page.probes(trace(styles=styles({}, [OWN_RULE])))) == []


def test_a_generic_rule_in_the_sheet_for_its_own_elements_is_a_warning():
    (one,) = restyled(RED, BODY_RULE, OWN_RULE)
    assert one.level is Level.ERROR_IF_STRICT
    assert (one.last_line.target, one.last_line.name, one.last_line.value) == (BODY, "color", "plain")


def test_a_rule_that_hides_both_an_added_element_and_the_pages_is_a_warning():
    rule = StyleRule("", "button", matched=(BUTTON, OWN_BUTTON), properties=("display",))
    assert len(restyled({BUTTON: {"display": "none"}, OWN_BUTTON: {}}, rule)) == 1


@pytest.mark.parametrize(
    ("changes", "rules", "more"),
    [
        pytest.param(RED, [BODY_RULE], {}, id="no elements of its own"),
        pytest.param({}, [BODY_RULE, OWN_RULE], {}, id="the page's own rule wins"),
        pytest.param(RED, [BODY_RULE, OWN_RULE], {"about": "Changes the font of every site"}, id="it says so"),
        pytest.param({BODY: {"background-color": "rgb(17, 17, 17)"}}, [BODY_RULE, OWN_RULE], {}, id="dark mode"),
        pytest.param({BODY: {"display": "none"}}, [BODY_RULE, OWN_RULE], {}, id="hider"),
        pytest.param(RED, [StyleRule("a.css", "body", (), (BODY,), ("color",), True), OWN_RULE], {}, id="important"),
        pytest.param(RED, [StyleRule("a.css", ".on body", (".on",), (BODY,), ("color",)), OWN_RULE], {}, id="aimed"),
        pytest.param(
            RED,
            [StyleRule("", "body", (), (BODY,), ("color",)), OWN_RULE],
            {"pages_own": [StyleRule("", "body")]},
            id="the page's own sheet",
        ),
    ],
)
def test_restyling_with_no_sign_of_a_leak_is_left_alone(changes, rules, more):
    assert restyled(changes, *rules, **more) == []


def test_script_time_has_what_the_browser_does_for_the_extension_and_nothing_of_the_pages():
    urls_and_children = {1: ("", [2, 4]), 2: ("own", [3]), 3: ("", []), 4: ("page", [5]), 5: ("", [])}
    nodes = [{"id": n, "callFrame": {"url": url}, "children": below} for n, (url, below) in urls_and_children.items()]
    profile = {"nodes": nodes, "samples": [1, 2, 3, 4, 5], "timeDeltas": [1000, 1000, 90_000, 1000, 1000]}
    assert seconds_in(profile, "own".__eq__) == 0.002
