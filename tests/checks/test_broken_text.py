"""The rules of `broken-text`, on hand-made traces and with a made-up browser."""

import asyncio
import re
from collections import Counter
from types import SimpleNamespace

import pytest

from engines.base import Wait
from engines.events import Journal
from engines.menus import MenuItem
from engines.page_words import PageWords
from orchestrator.browsers import BROWSERS
from orchestrator.build.blobs import Blob, Tree
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.interacting import Click, Type
from orchestrator.harness.actions.showing import AddRoute, Open
from orchestrator.harness.network.rules import Network
from orchestrator.harness.network.site import HOME, PAGES, Site
from orchestrator.harness.network.traffic import Request, Traffic
from orchestrator.harness.pages import Shown
from orchestrator.verify.checks.broken_text import findings
from orchestrator.verify.checks.check import Level, Runs
from orchestrator.verify.record.own_text import is_own_text, words_in, words_in_page
from orchestrator.verify.record.packaged_pages import PackagedPage
from orchestrator.verify.record.trace import Observation, Source, Step, Task, Trace
from orchestrator.verify.record.words import HOST_PAGE, Outlet, Sighting, WordReader, Words


def tree(files):
    return Tree({name: Blob.of(text.encode()) for name, text in files.items()})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("width: undefinedpx, NaN%, $NaN, NaNh NaNKB", ["undefined", "NaN", "NaN", "NaN", "NaN"]),
        ("[object Object] on Invalid Date __MSG_a_b__", ["[object Object]", "Invalid Date", "__MSG_a_b__"]),
        ("Undefined isNaN NaNoWriMo aGk+NaNzd2 null", []),
    ],
)
def test_broken_words(text, words):
    assert [one.word for one in words_in(text)] == words


@pytest.mark.parametrize(
    ("shown", "name", "content", "is_own"),
    [
        ("Hi undefined", "a.js", 'if (typeof x === "undefined" || "undefined" != typeof y) f(undefined);', False),
        ("Hi undefined", "a.js", 'switch (t) { case "undefined": } // Hi undefined', False),
        ("Hi undefined", "a.js", 'throw Error("The name is undefined")', False),
        ("Hi undefined", "a.html", "<script>var a = 'Hi undefined'</script><!-- Hi undefined -->", False),
        ("Hi undefined", "a.html", "<code>undefined</code>", False),
        ("Hi undefined", "vendor/types.js", 'const NONE = "undefined";', False),
        ("[object Object]", "a.js", 'const tag = "[object Object]";', False),
        ("__MSG_title__", "a.html", "<h1>__MSG_title__</h1>", False),
        ("undefined", "a.html", "<code>undefined</code>", True),
        ("Type: undefined", "a.js", 'show(`Type: ${kind ?? "undefined"}`)', True),
        ("Colour is undefined.", "a.js", "show(`${name} is undefined.`)", True),
        ("Treat NaN as zero", "a.html", "<label><input> Treat NaN as zero</label>", True),
        ("Row 3: Invalid Date", "_locales/en/messages.json", '{"a": {"message": "Row $N$: Invalid Date"}}', True),
    ],
)
def test_own_text(shown, name, content, is_own):
    assert is_own_text(next(words_in(shown)), tree({name: content})) is is_own


def test_no_page_of_ours_has_a_broken_word():
    assert not any(words_in_page(page.read_bytes()) for page in PAGES.glob("*.*"))


def sighting(text="Hi undefined", outlet=Outlet.PAGE, place="popup.html", part="text", **more):
    return Sighting(outlet, next(words_in(text, part)), place, **more)


def step(action, *broken, words=None, source=Source.EXPLORING, **seen):
    return Step(Task(action, source), seen=Observation(words=Words(broken, **words or {}), **seen))


def found_in(*steps):
    return list(findings(Runs({BROWSERS[0]: [Trace(BROWSERS[0], steps)]})))


def test_one_finding_for_a_page_at_its_first_step():
    (found,) = found_in(step(Open("popup"), sighting()), step(Click("#a"), sighting("Bye undefined")))
    assert (found.level, found.length, len(found.traces[0].steps)) == (Level.ERROR, 1, 1)
    assert found.note.message == 'The extension shows "undefined" in popup.html, where a value was expected.'
    assert found.last_line.line == "expect-text undefined --absent --timeout 0"


def test_a_header_is_named_and_not_quoted():
    sent = sighting("k3y undefined", Outlet.REQUEST, "https://api.test/a?key=k3y", "header authorization")
    (found,) = found_in(step(Click("#a"), sent, source=Source.SCENARIO))
    assert "api.test" in found.note.message
    assert "k3y" not in found.note.text + found.last_line.line
    assert found.last_line.header == ("authorization=*undefined*",)


@pytest.mark.parametrize(
    "steps",
    [
        [step(Type("#a", "it is undefined")), step(Click("#b"), sighting())],
        [step(Open("popup"), sighting(), timers=(Wait("setTimeout", due_in=0.1),)), step(PassTime(0.1))],
        [step(Open("a.html"), opened_directly=PackagedPage("a.html", True)), step(Click("#a"), sighting())],
        [step(Open("popup"), sighting(), words={"has_read_placeholder": True})],
        [step(PassTime(0), sighting(place=HOST_PAGE), words={"is_on_placeholder": True})],
        [step(AddRoute("*", status=500)), step(Open("popup"), sighting())],
        [step(Click("#a"), sighting("Cannot read properties of undefined (reading 'a')"))],
    ],
)
def test_what_is_not_the_extensions_doing(steps):
    assert found_in(*steps) == []


@pytest.mark.parametrize(
    "steps",
    [
        [step(Open("popup"), sighting(follows_request="api.test"))],
        [step(Open("a.html"), sighting(place="a.html"), opened_directly=PackagedPage("a.html"))],
        [step(Open("a.html"), calls={"chrome.storage.local.set"}), step(Open("popup"), sighting())],
    ],
)
def test_what_may_be_our_doing_is_a_warning(steps):
    assert [one.level for one in found_in(*steps)] == [Level.WARNING]


class Browser:
    """What a reader asks of a harness."""

    def __init__(self, host_text="", page=None):
        self.asked, self.calls, self.traffic = [], Counter(), Traffic()
        self.site = Site(Network(page), placeholder_urls={HOME})
        self.host, self.surface = Shown(self.page(HOME, host_text), url=HOME), None
        self.build = SimpleNamespace(manifest={}, files=tree({}))
        self.engine = SimpleNamespace(journal=Journal(), controls=self)
        self.process = SimpleNamespace(proxy=self)
        self._reader = WordReader(self, lambda one: sum(n for call, n in self.calls.items() if re.search(one, call)))

    def page(self, url, text):
        async def words(*_):
            self.asked.append(url)
            return PageWords(url, tuple(words_in(text)), (), False)

        return SimpleNamespace(words=words)

    async def menu_items(self):
        self.asked.append("menu")
        return [MenuItem("a", title="Search [object Object]")]

    def request(self, at, url, **headers):
        named = {"sec-fetch-dest": "empty"} | {name.replace("_", "-"): value for name, value in headers.items()}
        self.traffic.requests.append(Request(at, "GET", url, is_from_a_script=True, headers=(*named.items(),)))

    def read(self):
        return asyncio.run(self._reader.read("", [])).broken


def test_a_step_costs_one_question_unless_a_call_has_changed_more():
    browser = Browser()
    browser.calls["chrome.contextMenus.create"] += 1
    assert [one.outlet for one in browser.read()] == [Outlet.MENU]
    assert browser.read() == ()
    assert browser.asked == [HOME, "menu", HOME]


def test_only_an_answer_that_a_script_can_read_brings_a_doubt():
    browser = Browser()
    browser.request(1, "https://stats.test/", sec_fetch_mode="no-cors")
    browser.request(2, "https://api.test/login", authorization="Bearer undefined")
    browser.request(3, "https://api.test/items?of=%5Bobject+Object%5D")
    assert [(one.found.part, one.follows_request) for one in browser.read()] == [
        ("header authorization", None),
        ("address", "api.test"),
    ]


@pytest.mark.parametrize(
    ("saved", "words"), [("<p>Price", ["NaN"]), ("<meta content='NaN'>", []), ("<script src=a.js></script>", [])]
)
def test_a_word_of_the_users_page_is_not_the_extensions(tmp_path, saved, words):
    (tmp_path / "page.html").write_text(saved)
    browser = Browser("Price NaN", tmp_path / "page.html")
    browser.surface = Shown(browser.page("chrome-extension://a/popup.html", "Saved: NaN"), "popup")
    browser.request(1, "https://example.com/log?user=undefined", sec_fetch_site="same-origin")
    assert [one.found.word for one in browser.read()] == words * 2
