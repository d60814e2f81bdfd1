from collections import defaultdict

import pytest

from orchestrator.notes import Note
from tests.in_process import run_in_process
from tests.support import write_extension

NO_ALARMS = 'chrome.alarms needs "alarms" among the manifest\'s permissions.'
NO_TABS = "Content scripts have no chrome.tabs: send a message to the background, and call it there."

# Each fault's script and code, and the explanations of its errors in Chromium and in Firefox.
CASES = [
    ("background", "chrome.debugger.onEvent.addListener(() => {});", [], ["Firefox has no chrome.debugger."]),
    ("background", "chrome.downloads.setUiOptions({enabled: true});", [], ["Firefox has no chrome.downloads.setUiOptions."]),
    ("background", "chrome.alarms\n  .create({when: 1});", [NO_ALARMS], [NO_ALARMS]),
    ("content", "chrome.tabs.query({});", [NO_TABS], [NO_TABS]),
    ("popup", "navigator.hid.getDevices();", [], ["Firefox gives an extension no navigator.hid."]),
    ("popup", "const api = chrome.debugger; api.getTargets();", [], ["Firefox has no chrome.debugger."]),
    ("popup", "const api = globalThis.browser ?? chrome; api.alarms.getAll();", [NO_ALARMS], [NO_ALARMS]),
    ("popup", "const {alarms} = chrome; const {clear} = alarms;", [NO_ALARMS], [NO_ALARMS]),
    ("popup", "const {setUiOptions} = chrome.downloads; setUiOptions({enabled: true});", [], ["Firefox has no chrome.downloads.setUiOptions."]),
    ("popup", "const {userAgentData: data} = window.navigator; data.brands;", [], ["Firefox gives an extension no navigator.userAgentData."]),
    ("popup", "const api = {}; api.alarms.getAll();", [None], [None]),
    ("popup", "window.nothing.create(chrome.runtime.id);", [None], [None]),
]  # fmt: skip


@pytest.mark.browser
def test_errors_in_real_browsers_carry_the_tables_explanation(tmp_path):
    scripts = defaultdict(str)
    for script, code, *_ in CASES:
        # In a task of its own, so that it does not stop the next.
        scripts[script] += f"setTimeout(() => {{ {code} }});\n"
    folder = write_extension(tmp_path / "x", **scripts, permissions=["debugger", "downloads", "downloads.ui"])
    for index, result in enumerate(run_in_process("verify", folder, "--json").engines.values()):
        errors = [error for error in result["errors"] if "TypeError" in error["message"]]
        errors.sort(key=lambda error: (error["file"], error["line"]))
        assert [(error["file"], error["explanation"]) for error in errors] == [
            (f"{script}.js", explanation) for script, _, *wanted in CASES for explanation in wanted[index]
        ]


def test_the_explanation_stands_under_the_error():
    assert Note("It failed.", file="a.js", line=2, explanation="Why.").text == "a.js:2: It failed.\nWhy."
