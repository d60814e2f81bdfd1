"""Each kind of pending work is waited for, in both browsers. One page starts one kind at each visit."""

import asyncio
import json

import pytest

from orchestrator.browsers import BROWSERS
from orchestrator.build.builder import Builder
from orchestrator.harness.network.rules import Network
from orchestrator.harness.network.site import HOME
from orchestrator.harness.process import Surroundings
from orchestrator.harness.reuse import ReusedBrowser
from orchestrator.workspace.settings import Settings
from tests.support import CASES, environment, page, write_extension

pytestmark = pytest.mark.browser

SLOW = "const end = performance.now() + 300; while (performance.now() < end);"
KEY = "await crypto.subtle.importKey('raw', new Uint8Array(8), 'PBKDF2', false, ['deriveBits'])"
# Each calls `fail` when its work has ended, and none sets a timer that would be waited for instead.
WORK = {
    "worker": "const w = new Worker('slow.js'); w.onmessage = fail; w.postMessage(0);",
    "timer-in-a-worker": "const w = new Worker('timer.js'); w.onmessage = fail; w.postMessage(0);",
    "module-worker": "const w = new Worker('starts.js', {type: 'module'}); w.onmessage = fail;",
    "crypto": f"await crypto.subtle.deriveBits({{name: 'PBKDF2', hash: 'SHA-256', salt: new Uint8Array(8), iterations: 1e6}}, {KEY}, 8); fail();",
    "animation": "await document.body.animate({opacity: [0, 1]}, 400).finished; fail();",
    "css-transition": "out.style.cssText = 'opacity: 1; transition: opacity 400ms'; out.offsetWidth; out.ontransitionend = fail; out.style.opacity = 0;",
    "frames": "for (let n = 0; n < 20; n++) await new Promise(requestAnimationFrame); fail();",
    "interval": "let n = 0; const id = setInterval(() => ++n === 10 && fail(clearInterval(id)), 40);",
    "poll-by-await": "for (let n = 0; n < 10; n++) await new Promise((go) => setTimeout(go, 40)); fail();",
    "idle-callbacks": "for (let n = 0; n < 10; n++) await new Promise((go) => requestIdleCallback(go)); fail();",
    "images": "for (let n = 0; n < 20; n++) await new Promise((onload) => Object.assign(new Image(), {onload, src: `icon.png?${n}`})); fail();",
    "imports": "for (let n = 0; n < 20; n++) await import(`./empty.js?${n}`); fail();",
    "blobs": "for (let n = 0; n < 30; n++) await new Promise((onload) => Object.assign(new FileReader(), {onload}).readAsText(new Blob(['a']))); await new Blob(['a']).text(); fail();",
    "port": "const port = chrome.runtime.connect(); port.onMessage.addListener((n) => n < 100 ? port.postMessage(n + 1) : fail()); port.postMessage(0);",
    "message-channel": "const {port1, port2} = new MessageChannel(); port1.onmessage = ({data}) => data < 5000 ? port2.postMessage(data + 1) : fail(); port2.postMessage(0);",
}
CLOCK = "let ticks = 0; setInterval(() => { out.textContent = ++ticks; }, 50);"
ECHO = "chrome.runtime.onConnect.addListener((port) => port.onMessage.addListener((n) => port.postMessage(n)));"


@pytest.fixture(scope="module", params=BROWSERS, ids=lambda browser: browser.id)
def driven(request, tmp_path_factory):
    starters = ", ".join(f"{json.dumps(name)}: async (fail) => {{ {code} }}" for name, code in WORK.items())
    popup = f"""window.work = {{ {starters} }};
        window.start = (name) => void work[name](() => reportError(new Error(`after ${{name}}.`)));"""
    files = {
        "slow.js": f"onmessage = () => {{ {SLOW} postMessage(0); }};",
        "timer.js": "onmessage = () => setTimeout(() => postMessage(0), 400);",
        "starts.js": "import './empty.js'; setTimeout(() => postMessage(0), 400);",
        "empty.js": "",
        "icon.png": (CASES / "notification-buttons" / "icon.png").read_bytes(),
        "options.html": page("clock.js"),
        "clock.js": CLOCK,
    }
    folder = write_extension(
        tmp_path_factory.mktemp("work"), ECHO, popup=popup, files=files, options_page="options.html"
    )
    reused = ReusedBrowser(request.param)
    with asyncio.Runner() as runner:
        try:
            build = Builder(folder, {}).build(request.param.family, True)
            harness = runner.run(reused.install(build, Surroundings(folder, environment(), Network())))
            runner.run(harness.background())
            runner.run(harness.visit(HOME))
            runner.run(harness.open("popup"))
            yield runner.run, harness
        finally:
            runner.run(reused.process.close())


@pytest.mark.parametrize("name", WORK)
def test_an_error_that_follows_the_work_is_seen(driven, name):
    wait, harness = driven
    wait(harness.shown().page.evaluate(f"(start({json.dumps(name)}), '')"))
    settler = harness.settler(20)
    wait(settler.settle())
    assert any(f"after {name}." in error.message for error in harness.known_problems(Settings()).errors)
    assert settler.unsettled is None


def test_a_clock_is_followed_once(driven, monkeypatch):
    wait, harness = driven
    settler = harness.settler(1)
    shown = wait(harness.open("options", settler))
    wait(settler.settle())
    assert int(wait(shown.page.text())) >= 10
    polls, activity = [], harness.engine.activity
    monkeypatch.setattr(harness.engine, "activity", lambda: polls.append(0) or activity())
    wait(settler.settle())
    assert (len(polls), settler.unsettled) == (2, None)
