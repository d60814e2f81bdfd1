"""The two checks on made-up traces."""

from dataclasses import replace
from io import BytesIO

import pytest
from PIL import Image, ImageDraw

from engines.selector_uses import Traits
from orchestrator.browsers import BROWSERS
from orchestrator.harness.actions.showing import Navigate
from orchestrator.harness.network.traffic import Request
from orchestrator.verify.changes.manifests import manifest_changes
from orchestrator.verify.changes.pictures import look_different
from orchestrator.verify.changes.recordings import losses_between
from orchestrator.verify.changes.versions import changes_between
from orchestrator.verify.record.offers import Offers
from orchestrator.verify.record.selector_reading import Origin, PageEdit, Search, SelectorReading, offset_of_rule
from orchestrator.verify.record.trace import Observation, Source, Step, Task, Trace

URL, LINE, ELEMENT = "https://shop.test/item", Origin("content.js", 2), Traits("b")


def trace(text="", stored=None, page="popup", requests=(), selectors=None, **effects):
    effects = {"storage": {"local": stored or {}}, "surfaces": {page: {"text": text}}, **effects}
    seen = Observation(host_url=URL, effects=effects, offers=Offers(), requests=requests, selectors=selectors)
    return Trace(BROWSERS[0], (Step(Task(Navigate(URL), Source.EXPLORING), seen=seen),))


def values(changes):
    return [(one.kind, one.old, one.new) for one in changes]


def searched(**found):
    return SelectorReading(
        tuple(Search(f".{name}", LINE, ELEMENT if is_found else None) for name, is_found in found.items())
    )


def asked(url, **headers):
    return (Request(0, "GET", url, headers=tuple(headers.items())),)


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("One\nTwo\nThree", "Three\nOne\nTwo", []),
        ("Save it\nHelp", "Help\nSave it now\nAbout", [("Save it", "Save it now"), ("", "About")]),
        ("Slot 1\nSlot 2\nEnd", "End", [("Slot 1", ""), ("Slot 2", "")]),
        ("Row", "Row\nRow", [("", "Row")]),
    ],
)
def test_text_changes_line_by_line(old, new, changes):
    assert values(changes_between([trace(old)], [trace(new)])) == [("text", *one) for one in changes]


def test_an_item_whose_form_has_changed_is_one_change():
    old, new = ({"keys": {key: {name: 1} for key in "abcdef"}, "limit": len(name)} for name in ("run", "command"))
    changes = changes_between([trace(stored=old)], [trace(stored=new)])
    assert [one.where for one in changes] == ["local.keys.*", "local.limit"]


def test_a_requests_query_is_compared_without_what_varies():
    def runs(language, *times):
        return [trace(requests=asked(f"https://api.test/?lang={language}&t={time}")) for time in times]

    assert values(changes_between(runs("en", 1, 3), runs("en", 2, 4))) == []
    assert values(changes_between(runs("en", 1, 3), runs("de", 2, 4))) == [("request", "?lang=en&t=…", "?lang=de&t=…")]


def test_a_host_that_has_moved_to_another_key_is_no_change():
    old = {"permissions": ["tabs", "https://a.test/*"], "commands": {"go": {"suggested_key": {"default": "Alt+G"}}}}
    new = {"permissions": ["history"], "host_permissions": ["https://a.test/*"], "commands": {"go": {}}}
    assert values(manifest_changes(old, new)) == [
        ("permission", "", "history"),
        ("permission", "tabs", ""),
        ("control", "shortcut go, Alt+G", "shortcut go, with no key"),
    ]


def picture(*boxes):
    image, file = Image.new("RGB", (300, 200), "white"), BytesIO()
    for box in boxes:
        ImageDraw.Draw(image).rectangle(box, "black")
    image.save(file, "PNG")
    return file.getvalue()


def test_a_caret_or_a_spinner_is_no_other_picture_and_hides_no_other_change():
    plain, caret, button = picture(), (10, 10, 10, 28), (200, 150, 240, 170)
    spinning = [(20 + 5 * turn, 20, 30 + 5 * turn, 40) for turn in range(4)]
    olds = [picture(box) for box in spinning[:2]]
    assert not look_different([plain, plain], [picture(caret)] * 2)
    assert not look_different(olds, [picture(box) for box in spinning[2:]])
    assert look_different(olds, [picture(box, button) for box in spinning[2:]])


def test_only_a_selector_that_is_still_tried_and_never_matches_is_lost():
    old = trace(selectors=searched(lost=True, kept=True, untried=True, never=False))
    new = trace(selectors=searched(lost=False, kept=True, never=False))
    assert values(losses_between([old], [new])) == [("selector", ".lost", "")]
    late = Trace(
        BROWSERS[0], (*new.steps, Step(Task(None), seen=Observation(host_url=URL, selectors=searched(lost=True))))
    )
    assert values(losses_between([old], [late])) == []


def test_a_rule_for_its_own_element_is_not_lost_with_the_line_that_adds_it():
    rules = tuple(Search(selector, LINE, ELEMENT, "a.css") for selector in (".mine b", ".ad", "blockquote"))
    edits, sheets = (PageEdit("adds", "p", LINE),), frozenset(["a.css"])
    old = trace(selectors=SelectorReading(rules, edits, sheets, frozenset([".mine"])))
    losses = losses_between([old], [trace(selectors=SelectorReading(sheets=sheets))])
    assert values(losses) == [("selector", ".ad", ""), ("page-edit", "adds a <p>", "")]


@pytest.mark.parametrize(
    ("old", "new", "kinds"),
    [
        ({"stored": {"price": "24"}}, {"stored": {"price": "31"}}, []),
        ({"stored": {"rows": [1, 2, 3]}}, {"stored": {"rows": [4]}}, []),
        ({"stored": {"seen": {"Kettle": 1}}}, {"stored": {"seen": {"Toaster": 1}}}, []),
        ({"stored": {"price": "24"}}, {"stored": {"price": None}}, ["storage"]),
        ({"stored": {"rows": ["a"]}}, {"stored": {"rows": []}}, ["storage"]),
        ({"stored": {"item": {"price": 2, "name": "a"}}}, {"stored": {"item": {"name": "b"}}}, ["storage"]),
        ({"badge": "3"}, {"badge": "5"}, []),
        ({"badge": "3"}, {"badge": ""}, ["badge"]),
        ({"text": "Price: 24"}, {"text": "Price: undefined"}, ["text"]),
        ({"text": "Kettle", "page": "content"}, {"text": "null", "page": "content"}, []),
        ({"requests": asked("https://api.test/a", referer=URL)}, {}, []),
        ({"requests": asked("https://api.test/a", origin="chrome-extension://a")}, {}, ["request"]),
    ],
)
def test_other_content_is_no_loss_and_an_effect_that_has_gone_is_one(old, new, kinds):
    assert [one.kind for one in losses_between([trace(**old)], [trace(**new)])] == kinds


@pytest.mark.parametrize(
    ("selector", "line"), [(".b", 4), (".a > .b", 3), ('[data-x="1"]::before', 5), (".card .title", 7)]
)
def test_a_rule_is_found_however_the_browser_spells_it(selector, line):
    sheet = "/* .b { */\n.bb, .a .b-c {}\n.a>.b,\n.b {}\n[data-x=1]:before{}\n.card {\n  .title {} }"
    assert sheet.count("\n", 0, offset_of_rule(selector, sheet)) + 1 == line


def test_a_frame_that_stays_open_and_a_frames_text_are_changes():
    def showing(**frame_texts):
        (step,) = trace().steps
        return Trace(BROWSERS[0], (replace(step, seen=replace(step.seen, frame_texts=frame_texts)),))

    assert values(changes_between([showing()], [showing(bar="Go")])) == [("page", "", "bar")]
    assert values(changes_between([showing(bar="Go")], [showing(bar="Open")])) == [("text", "Go", "Open")]
    assert values(changes_between([showing(), showing(bar="Go")], [showing(bar="Go")] * 2)) == []
