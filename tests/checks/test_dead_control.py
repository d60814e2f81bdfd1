import pytest

from engines.events import Place
from engines.page_controls import PageControl
from orchestrator.harness.actions.interacting import Click, Type
from orchestrator.harness.actions.showing import Open
from orchestrator.harness.network.traffic import Request
from orchestrator.verify.checks.dead_control import CHECK
from orchestrator.verify.record.control_trial import Reaction, TryControl, UnknownMessage, unknown_name
from orchestrator.verify.record.offers import Offers, PageControls
from tests.checks.played import experiments_after, found_after, lines_of

WALK = Open("popup"), Type("#note", "example"), Click("#save"), Click("#clear")
SENDS = {"calls": frozenset(["chrome.runtime.sendMessage"])}


def popup(reaction=None, *, is_wired=lambda _: False, on_click=None, on_open=None):
    def act(action):
        if isinstance(action, TryControl):
            return {"result": reaction}
        names = "#save", "#clear"
        buttons = (PageControl(one, "button", "button", one, one[1:], is_wired=is_wired(action)) for one in names)
        offers = Offers(PageControls("popup.html", True, tuple(buttons)))
        return {
            "offers": offers,
            "effects": {"badge": ""},
            **({Click: on_click, Open: on_open}.get(type(action)) or {}),
        }

    return lambda: act


def test_the_buttons_of_a_page_with_no_script_are_one_finding():
    (found,) = found_after(CHECK, popup(Reaction(False, has_listener=False)), *WALK)
    assert '"save" in popup.html' in found.note.message and '"clear"' in found.note.explanation
    assert lines_of(found)[-3:] == ["preview-type #note example", "preview-wait 5", "expect-effect #save"]


def test_a_message_that_no_listener_knows_is_named_with_its_line():
    reaction = Reaction(False, unknown_message=UnknownMessage("clearAll", "popup.js", 2))
    (found,) = found_after(CHECK, popup(reaction, is_wired=bool, on_click=SENDS), *WALK)
    assert '"clearAll"' in found.note.message and found.note.location == "popup.js:2"


@pytest.mark.parametrize("reaction", [Reaction(has_effect=True, has_listener=False), Reaction(has_effect=False)])
def test_a_closer_look_may_find_an_effect_or_a_listener(reaction):
    assert found_after(CHECK, popup(reaction), *WALK) == []


@pytest.mark.parametrize(
    "extension",
    [
        popup(is_wired=bool),
        popup(is_wired=lambda action: isinstance(action, Type)),
        popup(on_click={"calls": frozenset(["chrome.tabs.create"])}),
        popup(on_click={"has_opened_dialog": True}),
        popup(on_open={"requests": (Request(0, "GET", "https://api.test/", blocked=True),)}),
    ],
)
def test_what_may_be_healthy_costs_no_run(extension):
    assert experiments_after(CHECK, extension, *WALK) == []


@pytest.mark.parametrize(
    ("call", "listener", "name"),
    [
        ('runtime.sendMessage({ type: "clearAll" })', 'type === "clear-all"', "clearAll"),
        ('tabs.sendMessage(tab.id, {\n  action: "clear",\n  all: true })', 'case "clearAll":', "clear"),
        ('runtime.sendMessage("clear")', "", "clear"),
        ('runtime.sendMessage({ type: "clear" })', "const handlers = { clear() {} }", None),
        ('runtime.sendMessage({ type: "clear" })', "function onClear() {}", None),
        ('runtime.sendMessage({ type: "log:clear" })', "const all = { log: { clear } }", None),
        ('runtime.sendMessage({ message: "Hello", type: "say" })', '"say"', None),
        ("runtime.sendMessage({ type: CLEAR })", "", None),
        ('runtime.sendMessage({ text: "Hello" })', "", None),
    ],
)
def test_which_names_no_listener_can_know(call, listener, name):
    files = {"popup.js": f'$("#clear").onclick = () =>\n  chrome.{call};'.encode(), "background.js": listener.encode()}
    assert unknown_name(files, Place("popup", "popup.js", 2, 18)) == name
