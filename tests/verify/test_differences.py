"""Extensions that run without an error, to different results."""

import pytest

from tests.support import CASES, page, run, write_extension
from tests.verify.joining import joined

pytestmark = pytest.mark.browser

IS_FIREFOX = 'navigator.userAgent.includes("Firefox")'
ON_INSTALL = "chrome.runtime.onInstalled.addListener(() => chrome.storage.local.set(%s));"
SELECT = "<select><option>hour</option><option selected>day</option></select>"
DROP_DOWNS = (
    f'<p>Past {SELECT} only</p><p style="visibility: hidden">Hidden {SELECT}</p>'
    f"<details><summary>More</summary>Closed {SELECT}</details>"
)


DIFFERENT = {
    "mixed": {"popup": f"out.textContent = `${{Date.now()}} left: ${{{IS_FIREFOX} ? NaN : 3}}`;"},
    "one-sided": {"background": ON_INSTALL % f"{IS_FIREFOX} ? {{}} : {{ at: Date.now() }}"},
    "markup": {"content": f'document.body.className = {IS_FIREFOX} ? "light" : "dark";'},
}
ALIKE = {
    "styled": {"content": 'document.body.style.cssText = "border: none; background: red";'},
    "long-url": {"content": 'document.body.dataset.to = chrome.runtime.getURL("abc".repeat(99));'},
    "drop-down": {"popup": "", "files": {"popup.html": page("popup.js", DROP_DOWNS)}},
    "sender": {
        "background": "chrome.runtime.onMessage.addListener((_, { id, tab }) => {"
        " chrome.storage.local.set({ id, tabId: tab.id, windowId: tab.windowId }); });",
        "content": "chrome.runtime.sendMessage(0);",
    },
}
# Not joined: randomness causes extra runs, which could hide a difference that is not random.
RANDOM = ON_INSTALL % "{ die: Math.floor(Math.random() * 6), [crypto.randomUUID()]: 1 }"


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    top = tmp_path_factory.mktemp("differences")
    folders = [
        write_extension(top / "different", **joined(DIFFERENT.values())),
        write_extension(top / "alike", **joined(ALIKE.values())),
        write_extension(top / "random", RANDOM),
    ]
    rows = run("verify", *folders, "--json").json["extensions"]
    return {folder.name: row for folder, row in zip(folders, rows, strict=True)}


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        (
            "different",
            [
                ("storage.local.at", "…", None),
                ("surfaces.content.markup", 'body class="dark"', 'body class="light"'),
                ("surfaces.popup.text", "… left: 3", "… left: NaN"),
            ],
        ),
        ("alike", []),
        ("random", []),
    ],
)
def test_only_what_repeats_is_a_difference(compared, name, wanted):
    row = compared[name]
    assert row["verdict"] == "PASS"
    assert [(one["where"], one["chromium"], one["firefox"]) for one in row["differences"]] == wanted
    for result in row["engines"].values():
        assert [note["kind"] for note in result["warnings"]] == ["difference"] * len(wanted)


def test_a_drop_down_shows_its_choice_and_nothing_hidden(compared):
    for result in compared["alike"]["engines"].values():
        assert result["surfaces"]["popup"]["text"].split() == ["Past", "day", "only", "More"]


def test_strict_fails_on_a_difference():
    ran = run("verify", CASES / "message-date-type", "--strict")
    assert (ran.code, ran.last_line) == (1, "FAIL")
    assert 'storage.local.done differs: "string" in Chromium, "object" in Firefox.' in ran.out
