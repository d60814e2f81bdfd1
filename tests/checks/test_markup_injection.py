"""Which awkward values are tried where, and which elements are findings."""

from dataclasses import replace

import pytest
from lxml import html

from engines.page_controls import PageControl
from engines.page_words import FoundScript
from orchestrator.browsers import BROWSERS
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.interacting import Click, Type
from orchestrator.harness.actions.showing import Navigate, Open
from orchestrator.harness.network.site import HOME, fixture_pages
from orchestrator.harness.visits import plan_visits
from orchestrator.verify.checks.check import Runs
from orchestrator.verify.checks.markup_injection import CHECK, findings
from orchestrator.verify.explore.awkward_values import ADDRESS, FIXTURE, Kind, awkward_value, markup
from orchestrator.verify.record.offers import Offers, PageControls
from orchestrator.verify.record.trace import Look, Observation, Source, Step, Task, Trace
from orchestrator.verify.record.words import MarkedElement, Words

POPUP = Open("popup")
STORES = frozenset({"chrome.storage.local.set"})


def field(kind="text", **more):
    return PageControl("#note", "input", kind, "#note", **more)


def button(name):
    return PageControl(f"#{name}", "button", "button", f"#{name}", hint=name)


def walked(action, *controls, calls=frozenset(), stored="", words=None):
    seen = Observation(
        calls=calls,
        host_url=HOME,
        surface="popup",
        visits=plan_visits({}),
        effects={"storage": {"local": {"notes": stored}}},
        offers=Offers(PageControls("popup.html", True, controls)),
        words=words,
    )
    return Step(Task(action, Source.EXPLORING, way_there=() if action == POPUP else (POPUP,)), seen=seen)


def experiments(*steps):
    return [[task.action for task in tasks] for tasks in CHECK.experiments([Trace(BROWSERS[0], steps)])]


def test_a_form_is_brought_into_view_filled_sent_and_looked_at_again():
    new, add, clear, filled = button("new"), button("add"), button("clear"), field(value="example")
    runs = experiments(
        walked(POPUP, new),
        walked(Click("#new"), field(), add, clear),
        walked(Type("#note", "example"), filled, add, clear),
        walked(Click("#clear"), filled, add, clear, calls=STORES),
        walked(Click("#add"), new, calls=STORES, stored="example"),
    )
    typed = [[one for one in actions if isinstance(one, Type)] for actions in runs]
    for actions, own in zip(runs, typed, strict=True):
        assert actions == [POPUP, *(one for typing in own for one in (Click("#new"), typing, Click("#add"), POPUP))]
    (marked,), (signs, zero, empty) = ([one.text for one in own] for own in typed)
    assert "<script type=mark-" in marked
    assert "(" in signs and ")" not in signs and "🙂" in signs and len(signs) > 200
    assert (zero, empty) == ("0", "")
    assert Look.WORDS in CHECK.each_step


def test_markup_is_first_typed_beside_an_address_that_the_form_takes():
    address = PageControl("#site", "input", "url", "#site")
    controls = field(), address, button("add")
    marking, _ = experiments(
        walked(POPUP, *controls),
        walked(Type("#note", "example"), *controls),
        walked(Type("#site", HOME), *controls),
    )
    assert ["<script" in one.text for one in marking if isinstance(one, Type)] == [True, False, True, True]


def test_typing_stays_within_the_writes_that_sync_allows():
    syncs = frozenset({"chrome.storage.sync.set"})
    runs = experiments(walked(POPUP, field()), walked(Type("#note", "example"), field(), calls=syncs))
    assert [30 < sum(len(one.text) for one in run if isinstance(one, Type)) < 120 for run in runs] == [True, True]


def test_what_reads_the_tab_is_repeated_over_the_awkward_page():
    saving = walked(Click("#save"), button("save"), calls=STORES | {"chrome.tabs.query"})
    assert experiments(walked(POPUP, button("save")), saving) == [[Navigate(ADDRESS), POPUP, Click("#save"), POPUP]]
    assert experiments(walked(POPUP, button("save")), walked(Click("#save"), calls=STORES)) == []
    assert experiments(walked(POPUP, button("save"), words=Words(has_shown_users_page=True)), saving) == []


@pytest.mark.parametrize(
    ("control", "kinds"),
    [
        (field(), set(Kind)),
        (field("number", choices=("3",)), {Kind.ZERO, Kind.EMPTY}),
        (field("number", choices=("2",), limits=("1", "", "")), {Kind.EMPTY}),
        (field("email"), {Kind.SIGNS, Kind.EMPTY}),
        (field("password"), set()),
        (field("date"), set()),
        (field(hint="Custom HTML"), {Kind.SIGNS, Kind.ZERO, Kind.EMPTY}),
        (field("textarea", value="<p>Regards</p>"), {Kind.SIGNS, Kind.ZERO, Kind.EMPTY}),
    ],
)
def test_a_field_gets_only_what_it_is_for(control, kinds):
    assert {kind for kind in Kind if awkward_value(control, kind, "", is_long=False) is not None} == kinds


def test_only_a_text_area_gets_line_breaks():
    values = [awkward_value(field(kind), Kind.SIGNS, "", is_long=True) for kind in ("text", "textarea")]
    assert ["\n" in value for value in values] == [False, True]


def test_the_fixture_has_its_markup_as_text_alone():
    page = html.fromstring(fixture_pages()[FIXTURE].read_bytes())
    assert markup("mark-title") in page.findtext(".//title")
    assert markup("mark-text") in page.findtext(".//h1")
    assert not page.xpath("//script[@type]")


def step(action, *marks, is_markdown=False):
    marked = tuple(MarkedElement("popup.html", FoundScript(mark, "#list li"), is_markdown) for mark in marks)
    return Step(Task(action, Source.EXPLORING), seen=Observation(surface="popup", words=Words(marked=marked)))


def found_in(*steps):
    return list(findings(Runs({BROWSERS[0]: [Trace(BROWSERS[0], steps)]})))


def test_a_finding_names_the_source_and_ends_where_it_shows():
    (found,) = found_in(step(Click("#save"), "mark-title", "mark-address"), step(POPUP, "mark-title"))
    assert found.note.message.startswith("A web page's title became an element in popup.html")
    assert len(found.traces[0].steps) == 1
    assert found.last_line.count == 0


def test_an_editors_preview_and_markdown_are_no_findings():
    typing, saving = step(Type("#note", markup("mark-area1"))), step(Click("#save"), "mark-area1")
    assert found_in(typing, saving)[0].note.message.startswith("Text typed into #note")
    assert found_in(typing, step(PassTime(0.3), "mark-area1"), saving) == []
    assert found_in(typing, step(Click("#save"), "mark-area1", is_markdown=True)) == []
    searching = step(Type("#find", markup("mark-line1")), "mark-line1")
    assert len(found_in(searching)) == 1
    assert found_in(replace(searching, task=Task(POPUP, Source.EXPLORING))) == []
