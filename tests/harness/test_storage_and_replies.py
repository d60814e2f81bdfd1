"""Web storage, and replies that come too late, as both engines see them."""

import json
import time

import pytest

from orchestrator.browsers import BROWSERS
from orchestrator.errors import Refusal
from tests.harness.installed import installed
from tests.harness.user import User
from tests.support import write_extension

pytestmark = pytest.mark.browser

BACKGROUND = """const soon = (reply) => setTimeout(reply, 0, "answer");
const ways = {
  "at once": (reply) => reply("answer"),
  "with true": (reply) => Boolean(soon(reply)),
  "in a promise": (reply) => new Promise(soon).then((answer) => (reply(answer), answer)),
  "after a timer": (reply) => void soon(reply),
  "after a call": (reply) => void chrome.storage.local.get(() => reply("answer")),
  "in a microtask": (reply) => void Promise.resolve("answer").then(reply),
  "with another value": soon,
  "beside a listener with true": (reply) => void soon(reply),
  "never": () => {},
};
chrome.runtime.onMessage.addListener((way, _, reply) => ways[way](reply));
chrome.runtime.onMessage.addListener((way, _, reply) => way.startsWith("beside") && Boolean(setTimeout(reply, 100, "other")));
"""
WAYS = [line.split('"')[1] for line in BACKGROUND.splitlines()[2:11]]
CONTENT = "chrome.runtime.onMessage.addListener((_message, _sender, reply) => { setTimeout(reply); });"
POPUP = """const ask = (way) => chrome.runtime.sendMessage(way).then((answer) => answer === "answer", () => false);
const askTab = async () => chrome.tabs.sendMessage((await chrome.tabs.query({active: true}))[0].id, 0).catch(() => {});
const store = (version) => new Promise((resolve) => {
  localStorage.theme = "dark";
  localStorage.user = '{"name": "Ann", "age": 3}';
  const request = indexedDB.open("notes", version);
  request.onblocked = () => resolve("blocked");
  request.onupgradeneeded = ({oldVersion}) => {
    if (oldVersion) return;
    const [items, many] = ["items", "many"].map((name) => request.result.createObjectStore(name));
    const loop = {}; loop.self = loop;
    items.put({title: "Milk", when: new Date(0), tags: new Set(["a"]), file: new Blob(["abc"]), loop}, 1);
    items.put("x".repeat(30000), "long");
    items.put(new Uint8Array(4), ["a", 2]);
    for (let key = 0; key < 1003; key++) many.put(key, key);
  };
  request.onsuccess = () => resolve(request.result.close() ?? "stored");
});"""


@pytest.fixture(scope="module", params=BROWSERS, ids=lambda browser: browser.id)
def user(request, tmp_path_factory):
    folder = write_extension(tmp_path_factory.mktemp("evidence"), BACKGROUND, CONTENT, POPUP)
    with installed(request.param, folder) as (wait, harness):
        wait(harness.open("popup"))
        yield User(wait, harness)


def late_replies_after(user, code):
    journal, began = user.harness.engine.journal, time.time()
    journal.late_replies.clear()
    value = user.do(f"preview-eval {json.dumps(code)}").value
    user.wait(user.harness.settler(5).settle())
    assert all(began - 0.1 < called < time.time() for called, _ in journal.late_replies)
    return value, [(place.source, place.file, place.line) for _, place in journal.late_replies]


def test_a_reply_is_late_just_when_the_sender_does_not_get_it(user):
    seen = {way: late_replies_after(user, f"ask('{way}')") for way in WAYS}
    answered, late = (True, []), (False, [("background", "background.js", 13)])
    assert seen.pop("never") == (False, [])
    assert seen == {way: answered if got_it else late for way, (got_it, _) in seen.items()}
    assert [seen[way] for way in ("with true", "after a timer", "after a call")] == [answered, late, late]
    assert late_replies_after(user, "askTab()")[1] == [("guest", "content.js", 1)]
    assert not user.errors()


def test_web_storage_is_read_with_the_background_stopped(user):
    engine = user.harness.engine
    assert user.wait(engine.web_storage()) == {"localstorage": {}, "indexeddb": {}}
    assert user.do("preview-eval store(1)").value == "stored"
    user.wait(user.harness.close_surface())
    user.do("preview-suspend")
    stored = user.wait(engine.web_storage())
    assert user.wait(engine.background()) == "stopped"
    assert stored["localstorage"] == {"theme": "dark", "user": '{"name": "Ann", "age": 3}'}
    milk = {"title": "Milk", "when": "1970-01-01T00:00:00.000Z", "tags": ["a"], "file": "[Blob of 3 bytes]"}
    assert stored["indexeddb"] == {
        "notes": {
            "items": {
                "1": {**milk, "loop": {"self": "[circular]"}},
                "long": "[30002 characters of JSON]",
                '["a",2]': "[Uint8Array of 4 bytes]",
            },
            "many": {**{str(key): key for key in range(1000)}, "[more records]": 3},
        }
    }
    assert list(user.do("preview-storage").areas) == ["local", "sync", "session", "localstorage", "indexeddb"]
    assert user.do("preview-storage localstorage").areas == {"localstorage": stored["localstorage"]}
    for words in ("localstorage theme dark", "localstorage user.age 3", "indexeddb notes.items.1.title Milk"):
        user.do(f"expect-storage {words}")
    with pytest.raises(Refusal, match=r"not set\. localstorage has that key"):
        user.do("expect-storage theme dark --timeout 0")
    user.do("preview-open popup")
    assert user.do("preview-eval store(2)").value == "stored"
    user.do("preview-reset")
    assert user.wait(engine.web_storage()) == {"localstorage": {}, "indexeddb": {}}
