"""What exploring types and presses."""

import pytest

from engines.page_controls import PageControl
from manifest_adapters.code import Code
from orchestrator.verify.explore.inputs import fitting_value, keys_sought, shortcuts_in_tables


@pytest.mark.parametrize(
    ("code", "keys"),
    [
        ("if (e.key === 'j' || e.code == `KeyK`) go();", ["j", "k"]),
        ("if (e.altKey && !e.shiftKey && e.keyCode === 77) go(); if (e.key === ' ') stop();", ["Space", "Alt+m"]),
        ("switch (event.key) { case 'Home': case '/': go(); }", ["Home", "/"]),
        ("if (e.ctrlKey && e.key === 'q') quit(); if (e.key === 'F12' || e.key === 'Shift') no();", []),
    ],
)
def test_keys_come_from_the_code_and_leave_the_browsers_own_alone(code, keys):
    files = {"keys.js": f"addEventListener('keydown', (e) => {{ {code} }});".encode()}
    assert keys_sought(Code.of(files)) == (*keys, "ArrowDown", "Enter", "Escape")


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ({"kind": "text", "hint": "Blocked sites"}, "example.com"),
        ({"kind": "text", "hint": "delay"}, "3"),
        ({"kind": "textarea", "value": '{"a": 1}'}, '{"a": 1}'),
        ({"kind": "number", "choices": ("19",)}, "19"),
        ({"kind": "text", "hint": "Title"}, "example"),
    ],
)
def test_a_value_fits_its_field(field, value):
    assert fitting_value(PageControl("#field", "input", **field)) == value


@pytest.mark.parametrize(
    ("code", "shortcuts"),
    [
        ('keys = {"j": "down", "k": "up", "gg": "top", "G": "end", "/": "find"}', ("j", "k", "g g", "G", "/")),
        ("keys = [{key: 83}, {key: 68}, {code: 'KeyZ'}, {key: 'x'}]", ("s", "d", "z", "x")),
        ('names = {"de": "German", "en": "English", "fr": "French", "it": "Italian"}', ()),
    ],
)
def test_a_table_of_shortcuts_gives_its_keys(code, shortcuts):
    assert shortcuts_in_tables(Code.of({"keys.js": code.encode()})) == shortcuts
