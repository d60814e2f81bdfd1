"""`--suspend`: state that does not outlast the background, and state that does."""

import pytest

from tests.support import CASES, COUNTER, ENGINES, verify_each, write_extension
from tests.verify.joining import joined

pytestmark = pytest.mark.browser

ASK = "chrome.runtime.sendMessage('ask').then((answer) => %s);"
ADD_ONE = "chrome.storage.local.get({ %s: 0 }).then((held) => chrome.storage.local.set({ %s: held.%s + 1 }));"
LOADS_SETTINGS = (
    "let word = 'default'; chrome.storage.local.get({ word: 'read' }).then((held) => { word = held.word; });"
)

LOSING = {
    "count-in-memory": {
        "background": "let n = 0; chrome.runtime.onMessage.addListener((m, _s, reply) => { if (m === 'ask') reply(++n); });",
        "popup": ASK % "out.textContent = `Seen ${answer}`",
    },
    "forgets-what-it-has-seen": {
        "background": "const seen = new Set(); chrome.runtime.onMessage.addListener(({ url }) => {"
        " if (!url || seen.has(url)) return; seen.add(url);" + ADD_ONE % (("pages",) * 3) + "});",
        "content": "chrome.runtime.sendMessage({ url: location.href });",
    },
    # Last, since it answers every message and the first answer counts.
    "state-lost-on-suspend": {
        realm: (CASES / "state-lost-on-suspend" / f"{realm}.js").read_text() for realm in ("background", "content")
    },
}
KEEPING = {
    "count-in-storage": {"content": ADD_ONE % (("visits",) * 3)},
    "counts-its-starts": {
        "background": "chrome.runtime.onMessage.addListener((_m, _s, reply) => reply(1));"
        + ADD_ONE % (("starts",) * 3),
        "content": ASK % "chrome.storage.local.set({ at: Date.now() })",
    },
}


@pytest.fixture(scope="module")
def suspended(tmp_path_factory):
    top = tmp_path_factory.mktemp("suspend")
    folders = [
        write_extension(top / "losing", **joined(LOSING.values())),
        write_extension(top / "keeping", **joined(KEEPING.values())),
        write_extension(
            top / "throws-once-woken",
            "let settings; chrome.runtime.onInstalled.addListener(() => { settings = {}; });\n"
            "chrome.runtime.onMessage.addListener(() => { settings.seen = true; });",
            "chrome.runtime.sendMessage(0).catch(() => {});",
        ),
        write_extension(
            top / "answers-before-its-settings-are-read",
            LOADS_SETTINGS + "chrome.runtime.onMessage.addListener((_m, _s, reply) => reply(word));",
            popup=ASK % "out.textContent = answer",
        ),
        write_extension(
            top / "relies-on-the-order-of-answers",
            LOADS_SETTINGS + "chrome.runtime.onMessage.addListener((_m, _s, reply) => {"
            " chrome.storage.local.get('other').then(() => reply(word)); return true; });",
            popup=ASK % "out.textContent = answer",
        ),
        write_extension(top / "no-background", popup="out.textContent = 'hello';"),
    ]
    return verify_each([COUNTER, *folders], "--suspend")


@pytest.mark.parametrize("engine", ENGINES)
def test_lost_state_fails_with_both_values(suspended, engine):
    result = suspended["losing"][engine]
    assert (result["verdict"], result["storage"]["local"]) == ("FAIL", {"done": "hello", "pages": 1})
    assert [error["kind"] for error in result["errors"]] == ["lost-state"] * 3
    greeting, pages, count = (error["message"] for error in result["errors"])
    assert 'storage.local.done is then "forgotten", but "hello"' in greeting
    assert "storage.local.pages is then 2, but 1" in pages
    assert 'surfaces.popup.text is then "Seen 1", but "Seen 2"' in count


@pytest.mark.parametrize("engine", ENGINES)
def test_the_event_that_wakes_the_background_comes_before_its_first_read_is_answered(suspended, engine):
    (error,) = suspended["answers-before-its-settings-are-read"][engine]["errors"]
    assert 'surfaces.popup.text is then "default", but "read"' in error["message"]


@pytest.mark.parametrize("engine", ENGINES)
def test_an_error_after_waking_fails(suspended, engine):
    (error,) = suspended["throws-once-woken"][engine]["errors"]
    assert (error["file"], error["line"], error["kind"]) == ("background.js", 2, None)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", ["counter", "no-background", "relies-on-the-order-of-answers"])
def test_state_that_lasts_passes(suspended, name, engine):
    result = suspended[name][engine]
    assert (result["verdict"], result["errors"], result["warnings"]) == ("PASS", [], [])


@pytest.mark.parametrize("engine", ENGINES)
def test_stored_counts_pass_with_a_warning_only_for_that_of_starts(suspended, engine):
    result = suspended["keeping"][engine]
    assert (result["verdict"], result["errors"]) == ("PASS", [])
    (warning,) = result["warnings"]
    assert "storage.local.starts" in warning["message"]
