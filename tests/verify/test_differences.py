"""Extensions that run without an error, to different results or with state that does not last."""

import pytest

from tests.support import CASES, COUNTER, ENGINES, page, run, write_extension

IS_FIREFOX = 'navigator.userAgent.includes("Firefox")'
ON_INSTALL = "chrome.runtime.onInstalled.addListener(() => chrome.storage.local.set(%s));"
ASK = "chrome.runtime.sendMessage('ask').then((answer) => %s);"
SELECT = "<select><option>hour</option><option selected>day</option></select>"
DROP_DOWNS = (
    f'<p>Past {SELECT} only</p><p style="visibility: hidden">Hidden {SELECT}</p>'
    f"<details><summary>More</summary>Closed {SELECT}</details>"
)


def by_name(ran):
    return {row["path"].rpartition("/")[2]: row for row in ran.json["extensions"]}


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    top = tmp_path_factory.mktemp("differences")
    folders = [
        write_extension(top / "mixed", popup=f"out.textContent = `${{Date.now()}} left: ${{{IS_FIREFOX} ? NaN : 3}}`;"),
        write_extension(top / "one-sided", ON_INSTALL % f"{IS_FIREFOX} ? {{}} : {{ at: Date.now() }}"),
        write_extension(top / "markup", content=f'document.body.className = {IS_FIREFOX} ? "light" : "dark";'),
        write_extension(top / "styled", content='document.body.style.cssText = "border: none; background: red";'),
        write_extension(
            top / "long-url", content='document.body.dataset.to = chrome.runtime.getURL("abc".repeat(99));'
        ),
        write_extension(top / "drop-down", popup="", files={"popup.html": page("popup.js", DROP_DOWNS)}),
        write_extension(top / "dice", ON_INSTALL % "{ die: Math.floor(Math.random() * 6), [crypto.randomUUID()]: 1 }"),
        write_extension(
            top / "sender",
            "chrome.runtime.onMessage.addListener((_, { id, tab }) => {"
            " chrome.storage.local.set({ id, tabId: tab.id, windowId: tab.windowId }); });",
            "chrome.runtime.sendMessage(0);",
        ),
    ]
    return by_name(run("verify", *folders, "--json"))


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("mixed", [("surfaces.popup.text", "… left: 3", "… left: NaN")]),
        ("one-sided", [("storage.local.at", "…", None)]),
        ("markup", [("surfaces.content.markup", 'body class="dark"', 'body class="light"')]),
        ("styled", []),
        ("drop-down", []),
        ("long-url", []),
        ("dice", []),
        ("sender", []),
    ],
)
def test_only_what_repeats_is_a_difference(compared, name, wanted):
    row = compared[name]
    assert row["verdict"] == "PASS"
    assert [(one["where"], one["chromium"], one["firefox"]) for one in row["differences"]] == wanted
    for lane in row["engines"].values():
        assert [note["kind"] for note in lane["warnings"]] == ["difference"] * len(wanted)


def test_a_drop_down_shows_its_choice_and_nothing_hidden(compared):
    for lane in compared["drop-down"]["engines"].values():
        assert lane["surfaces"]["popup"]["text"].split() == ["Past", "day", "only", "More"]


def test_strict_fails_on_a_difference():
    ran = run("verify", CASES / "message-date-type", "--strict")
    assert (ran.code, ran.last_line) == (1, "FAIL")
    assert 'storage.local.done differs: "string" in Chromium, "object" in Firefox.' in ran.out


@pytest.fixture(scope="module")
def suspended(tmp_path_factory):
    top = tmp_path_factory.mktemp("suspend")
    count_in_memory = "let n = 0; chrome.runtime.onMessage.addListener((_m, _s, reply) => reply(++n));"
    add_one = "chrome.storage.local.get({ %s: 0 }).then((held) => chrome.storage.local.set({ %s: held.%s + 1 }));"
    folders = [
        write_extension(top / "count-in-memory", count_in_memory, popup=ASK % "out.textContent = `Seen ${answer}`"),
        write_extension(top / "count-in-storage", "console.log(1);", add_one % (("visits",) * 3)),
        write_extension(
            top / "counts-its-starts",
            "chrome.runtime.onMessage.addListener((_m, _s, reply) => reply(1));" + add_one % (("starts",) * 3),
            ASK % "chrome.storage.local.set({ at: Date.now() })",
        ),
        write_extension(
            top / "throws-once-woken",
            "let settings; chrome.runtime.onInstalled.addListener(() => { settings = {}; });\n"
            "chrome.runtime.onMessage.addListener(() => { settings.seen = true; });",
            "chrome.runtime.sendMessage(0).catch(() => {});",
        ),
        write_extension(
            top / "forgets-what-it-has-seen",
            "const seen = new Set(); chrome.runtime.onMessage.addListener((url) => {"
            " if (seen.has(url)) return; seen.add(url);" + add_one % (("pages",) * 3) + "});",
            "chrome.runtime.sendMessage(location.href);",
        ),
        write_extension(top / "no-background", popup="out.textContent = 'hello';"),
    ]
    return by_name(run("verify", CASES / "state-lost-on-suspend", COUNTER, *folders, "--suspend", "--json"))


@pytest.mark.parametrize("engine", ENGINES)
def test_lost_state_fails_with_both_values(suspended, engine):
    lane = suspended["state-lost-on-suspend"]["engines"][engine]
    (error,) = lane["errors"]
    assert (lane["verdict"], error["kind"], lane["storage"]["local"]) == ("FAIL", "lost-state", {"done": "hello"})
    assert 'storage.local.done is then "forgotten", but "hello"' in error["message"]
    (error,) = suspended["count-in-memory"]["engines"][engine]["errors"]
    assert 'surfaces.popup.text is then "Seen 1", but "Seen 2"' in error["message"]
    (error,) = suspended["forgets-what-it-has-seen"]["engines"][engine]["errors"]
    assert "storage.local.pages is then 2, but 1" in error["message"]


@pytest.mark.parametrize("engine", ENGINES)
def test_an_error_after_waking_fails(suspended, engine):
    (error,) = suspended["throws-once-woken"]["engines"][engine]["errors"]
    assert (error["file"], error["line"], error["kind"]) == ("background.js", 2, None)


@pytest.mark.parametrize("name", ["counter", "count-in-storage", "counts-its-starts", "no-background"])
def test_state_that_lasts_passes(suspended, name):
    for lane in suspended[name]["engines"].values():
        assert (lane["verdict"], lane["errors"]) == ("PASS", [])
        assert len(lane["warnings"]) == (name == "counts-its-starts")
