"""What exploring types and presses."""

import pytest

from engines.page_controls import PageControl
from manifest_adapters.code import Code
from orchestrator.verify.explore.inputs import fitting_value, keys_sought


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
