from orchestrator.reports.verdict_text import note_text
from orchestrator.verify.result import Note
from tests.support import verify_each, write_extension

NO_ALARMS = 'chrome.alarms needs "alarms" among the manifest\'s permissions.'
NO_TABS = "Content scripts have no chrome.tabs: send a message to the background, and call it there."

# Each extension, and the explanations of its errors in Chromium and in Firefox.
CASES = {
    "namespace": (
        {"background": "chrome.debugger.onEvent.addListener(() => {});", "permissions": ["debugger"]},
        [],
        ["Firefox has no chrome.debugger."],
    ),
    "function": (
        {"background": "chrome.downloads.setUiOptions({enabled: true});", "permissions": ["downloads", "downloads.ui"]},
        [],
        ["Firefox has no chrome.downloads.setUiOptions."],
    ),
    "permission": ({"background": "chrome.alarms\n  .create({when: 1});"}, [NO_ALARMS], [NO_ALARMS]),
    "content": ({"content": "chrome.tabs.query({});"}, [NO_TABS], [NO_TABS]),
    "web": ({"popup": "navigator.hid.getDevices();"}, [], ["Firefox gives an extension no navigator.hid."]),
    "other": ({"popup": "window.nothing.create(chrome.runtime.id);"}, [None], [None]),
}


def test_errors_in_real_browsers_carry_the_tables_explanation(tmp_path):
    results = verify_each([write_extension(tmp_path / name, **parts) for name, (parts, *_) in CASES.items()])
    found = {
        name: [
            [error["explanation"] for error in lane["errors"] if "TypeError" in error["message"]]
            for lane in lanes.values()
        ]
        for name, lanes in results.items()
    }
    assert found == {name: expected for name, (_, *expected) in CASES.items()}


def test_the_explanation_stands_under_the_error():
    assert note_text(Note("It failed.", file="a.js", line=2, explanation="Why.")) == "a.js:2: It failed.\nWhy."
