"""`preview-wait` moves the extension's clock, and what follows is what the real clock brings."""

import json

import pytest

from engines.base import Activity, Wait
from orchestrator.browsers import BROWSERS
from orchestrator.errors import UsageError
from orchestrator.harness.actions.clock import PassTime, Stops
from orchestrator.workspace.settings import Settings
from tests.harness.installed import installed
from tests.harness.user import User
from tests.support import write_extension

# Each realm notes the date at its first line, and keeps `Date.now` as libraries do.
COMMON = """const began = Date.now(), {now} = Date;
const note = (word) => chrome.runtime.sendMessage({word});
function after(delay, word, say = note) {
  const [date, mark] = [now(), performance.now()];
  return setTimeout((given) => {
    const clocks = [now() - date, new Date() - date, performance.now() - mark];
    say(clocks.every((passed) => passed > delay - 5) ? given : `${given} too early`);
  }, delay, word);
}
function throwAfter(delay, realm) {
  setTimeout(() => { throw new Error(`${realm} ${delay}`); }, delay);
}
"""
BACKGROUND = f"""{COMMON}
const words = [];
chrome.runtime.onMessage.addListener(({{word}}, _, reply) => {{
  if (word) return void words.push(word);
  globalThis.answer = reply;
  return true;
}});"""
POPUP = f"""{COMMON}
const startWorker = () => new Promise((resolve) => {{
  globalThis.worker = new Worker("worker.js");
  worker.onmessage = ({{data}}) => typeof data === "number" ? resolve(data) : note(data);
}});"""
WORKER = f"{COMMON} postMessage(began); onmessage = ({{data}}) => after(data, 'worker', (word) => postMessage(word));"
REALMS = ("background", "guest", "popup")
DAY = 86_400


class ClockUser(User):
    def run(self, realm, code):
        where = "" if realm == "popup" else "--host" if realm == "host" else f"--realm {realm}"
        return self.do(f"preview-eval {where} {json.dumps(code)}").value

    def words(self):
        return self.run("background", "words.splice(0)")


@pytest.fixture(scope="module", params=BROWSERS, ids=lambda browser: browser.id)
def user(request, tmp_path_factory):
    folder = write_extension(tmp_path_factory.mktemp("clock"), BACKGROUND, COMMON, POPUP, {"worker.js": WORKER})
    with installed(request.param, folder) as (wait, harness):
        wait(harness.open("popup"))
        yield ClockUser(wait, harness)


@pytest.mark.browser
def test_the_clock_looks_native(user):
    facts = """[/^function Date.*native code/s.test(Date), /^function now.*native code/s.test(Date.now),
        new Date().constructor === Date, new (class extends Date {})(5).getTime() === 5, typeof Date() === 'string',
        Math.abs(performance.timeOrigin + performance.now() - Date.now()) < 1000]""".replace("\n", "")
    assert [user.run(realm, facts) for realm in REALMS] == [[True] * 6] * 3


@pytest.mark.browser
def test_the_moved_clock_brings_what_the_real_one_does(user):
    def outcome(unit, let_pass):
        """Each realm starts on one message, and every delay is a multiple of `unit` milliseconds."""
        user.run("popup", "startWorker()")
        start = "chrome.storage.onChanged.addListener(function once() { chrome.storage.onChanged.removeListener(once);"
        for realm, code in {
            "background": f"after({2 * unit}, 'background', (word) => words.push(word))",
            "guest": f"after({unit}, 'guest', (word) => note(word).then(() => after({3 * unit}, 'chained')))",
            "popup": f"worker.postMessage({3 * unit}); const id = after({6 * unit}, 'cleared');"
            f"document.body.animate({{opacity: [0, 1]}}, {5 * unit}).onfinish = () => note('animated', clearTimeout(id))",
        }.items():
            user.run(realm, f"{start} {code}; throwAfter({unit}, '{realm}'); }})")
        user.run("background", f"chrome.storage.local.set({{unit: {unit}}})")
        let_pass()
        thrown = [one for one in user.harness.engine.journal.problems if one.message.endswith(f" {unit}")]
        return user.words(), {(one.kind, one.place, one.message.removesuffix(str(unit))) for one in thrown}

    real = outcome(700, lambda: user.wait(user.harness.settler(20).settle()))
    assert real[0] == ["guest", "background", "worker", "chained", "animated"]
    assert sorted(place.source for _, place, _ in real[1] if place.line == 11) == list(REALMS)
    assert outcome(60_000, lambda: user.do("preview-wait 600")) == real


@pytest.mark.browser
def test_a_timer_waits_for_its_time(user):
    user.run("popup", "after(100_000, 'due')")
    user.do("preview-wait 40")
    assert user.words() == []
    assert [(wait.delay, 30 < wait.due_in <= 60) for wait in user.harness.engine.journal.timers] == [(100, True)]
    assert user.do("preview-wait 60").facts == {"seconds": 60, "unfinished": None}
    assert (user.harness.engine.journal.timers, user.words()) == ([], ["due"])


@pytest.mark.browser
def test_the_clock_stops_at_unfinished_work(user):
    user.run(
        "popup", "const guard = after(100_000, 'timeout'); note().then(() => note('reply', clearTimeout(guard))); 0"
    )
    done = user.wait(user.harness.do(PassTime(600), Settings(settle=0.2)))
    assert done.sentence == "Only 0 s of 600 s passed, because chrome.runtime.sendMessage had not finished."
    user.run("background", "answer(1)")
    user.do("preview-wait 600")
    assert user.words() == ["reply"]


@pytest.mark.browser
def test_loops_take_few_moves(user, monkeypatch):
    loops = """globalThis.seen = {}; globalThis.id = setInterval(() => { seen.interval = Date.now(); }, 1000);
        (function draw(time) { seen.frame = performance.timeOrigin + time; requestAnimationFrame(draw); })();
        Date.now()""".replace("\n", "")
    before = user.run("popup", loops)
    moves, move_clock = [], user.harness.engine.move_clock
    monkeypatch.setattr(user.harness.engine, "move_clock", lambda *move: moves.append(move) or move_clock(*move))
    user.do("preview-wait 600")
    assert len(moves) <= 4
    assert all(date > before + 599_000 for date in user.run("popup", "[seen.interval, seen.frame]"))
    user.run("popup", "clearInterval(id)")
    assert "setInterval" not in [wait.what for wait in user.harness.engine.journal.timers]


@pytest.mark.browser
def test_later_realms_start_ahead_until_a_new_installation(user):
    def days_ahead(*realms):
        real = user.run("host", "Date.now()")
        return [round((user.run(realm, code) - real) / 1000 / DAY) for realm, code in realms]

    every = [*((realm, "began") for realm in REALMS), ("popup", "startWorker()")]
    user.do(f"preview-wait {DAY}")
    for line in ("preview-suspend", f"preview-wait {DAY}", "preview-tab new", "preview-open popup"):
        user.do(line)
    assert days_ahead(*every) == [2] * 4
    assert user.run("guest", "Object.keys(globalThis).filter((name) => /orchestrator/.test(name))") == []
    for line, days in (("preview-restart", 2), ("preview-reset", 0)):
        user.do(line)
        user.do("preview-open popup")
        assert days_ahead(*every) == [days] * 4, line
        assert user.run("background", "JSON.stringify(chrome.runtime.getManifest()).includes('Clock')") is False


def stops_in(seconds, waits):
    stops, realms = Stops(seconds), [Activity("realm", waits=tuple(waits))]
    return list(iter(lambda: stops.take_next(realms, seconds), None))


def test_the_number_of_stops_is_bounded():
    def timer(delay, **more):
        return Wait("setTimeout", due_in=delay, due_at=delay, delay=delay, **more)

    assert len(stops_in(600, [timer(1)])) == 3
    assert len(stops_in(600, [timer(delay, age=1) for delay in range(1, 30)])) == 6
    assert len(stops_in(600, [timer(delay) for delay in range(1, 50)])) == 40
    assert stops_in(600, [timer(601), Wait("setTimeout", due_in=1, delay=1)]) == []


@pytest.mark.parametrize("seconds", [-1, float("nan"), float("inf")])
def test_a_time_that_cannot_pass_is_refused(seconds):
    with pytest.raises(UsageError, match="must be from 0"):
        PassTime(seconds)
