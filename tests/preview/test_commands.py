"""The live preview, driven in both engines at once by separate shell commands."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.in_process import InProcessWorkspace
from tests.sampler import write_sampler
from tests.support import COUNTER, ENGINES, Workspace, eventually, write_extension

FIXTURES = ("article", "product", "search", "frames", "login", "generic", "live")


@pytest.fixture(scope="module")
def sampler(tmp_path_factory):
    with InProcessWorkspace(write_sampler(tmp_path_factory.mktemp("live") / "my sampler é")) as workspace:
        yield workspace


def uid_of(snapshot, row):
    return re.search(rf"\[(\d+_\d+)\] {re.escape(row)}", snapshot)[1]


def test_the_counter_is_driven_from_popup_to_trace(tmp_path):
    with Workspace(shutil.copytree(COUNTER, tmp_path / "counter")) as counter:
        assert counter("preview-open", "popup").out == "Opened the popup.\n"
        snapshot = counter("preview-describe").out
        assert "Inside the popup:\n" in snapshot
        assert '\n[1_1] RootWebArea "Counter"\n  [1_2] heading "Counter" level=1\n' in snapshot
        clicked = counter("preview-click", uid_of(snapshot, 'button "Add one"'))
        assert clicked.out == "Clicked 1 element(s) inside the popup.\n"
        assert counter("preview-text", "#count").out == "1\n"
        assert counter("preview-storage").out == "local (1 key):\n  count: 1\nsync: empty\nsession: empty\n"
        rows = re.findall(
            r"(?m)^  t\+\d+ms surface chrome\.storage\.local\.set lane=real dur=\d+ms$", counter("preview-trace").out
        )
        assert len(rows) >= 1
        for lane in counter.each("preview-network").values():
            assert lane["calls"]["chrome.storage.local.set"] == 1
        assert 'button "Add one" focused' in counter("preview-describe").out

        # Pictures and notes saved into the folder are no edit: the popup and its uids stay.
        counter("preview-screenshot", "shots/popup.png")
        (counter.folder / "notes.txt").write_text("later")
        for engine in ENGINES:
            assert (counter.folder / "shots" / f"popup-{engine}.png").read_bytes().startswith(b"\x89PNG")
        counter("preview-click", "2_5")
        assert counter("preview-storage", "local", "count").out == "local (1 key):\n  count: 2\n"
        assert counter("preview-verify").last_line == "PASS"
        assert counter("preview-text", "#count").out == "2\n"


def test_logs_have_the_rows_of_the_contract(sampler):
    sampler("preview-open", "popup")
    for engine in ENGINES:
        lines = sampler("preview-logs", "--engine", engine).out.splitlines()
        assert lines[0] == "Background worker: ready."
        assert re.fullmatch(r"Console \((\d+) of \1\):", lines[1])
        assert re.fullmatch(
            r'  \[background\] log \d\d:\d\d:\d\d\.\d{3} first line \{a: 1, b: "x"\} \[1, 2\]', lines[2]
        )
        latest = sampler("preview-logs", "--engine", engine, "--realm", "surface", "--tail", 1).out.splitlines()[2:]
        assert [row.split()[:2] for row in latest] == [["[popup]", "warn"]]


def test_control_characters_cannot_drive_the_terminal(sampler):
    sampler("preview-eval", "--realm", "background", r"console.log('\x1b[2J\x9b\r\nPASS\u202e\ud800')")
    shown = sampler("preview-logs", "--tail", 1).out
    assert r"\x1b[2J\x9b\r\nPASS\u202e" in shown
    assert not re.search("[\x1b\x9b\r\u202e]|^PASS", shown, re.MULTILINE)


def test_a_refused_call_shows_in_the_trace(sampler):
    sampler("preview-eval", "--realm", "background", "chrome.tabs.get(987654).catch(() => 0)")
    for engine in ENGINES:
        lines = sampler("preview-trace", "--tail", 1, "--realm", "background", "--engine", engine).out.splitlines()
        assert re.fullmatch(r"Trace \(1 of \d+; 1 refused\):", lines[0])
        assert re.fullmatch(
            r'  t\+\d+ms background chrome.tabs.get lane=real refused=yes dur=\d+ms error=".*987654.*"', lines[1]
        )


@pytest.mark.parametrize("fixture", FIXTURES)
def test_a_fixture_has_one_snapshot_in_both_engines(sampler, fixture):
    assert f"Fixture {fixture}: " in sampler("preview-navigate", fixture).out
    if fixture == "live":
        sampler(
            "preview-eval",
            "for (let id = 0; id < 99; id++) clearInterval(id); while (feed.children[2]) feed.firstElementChild.remove(); rows.forEach((row) => { row.cells[1].textContent = 1; })",
        )
    chromium, firefox = (lane["nodes"] for lane in sampler.each("preview-describe", "--limit", 500).values())
    if fixture == "live":
        chromium, firefox = ([{**node, "name": ""} for node in nodes] for nodes in (chromium, firefox))
    assert chromium == firefox
    assert len(chromium) > 15


def test_fixtures_do_what_their_kind_does(sampler):
    sampler("preview-navigate", "product")
    sampler("preview-type", "#size", "2 litres")
    sampler("preview-type", "#quantity", "3")
    sampler("preview-click", "[value=cream]")
    clicked = sampler("preview-click", "[type=submit]")
    assert clicked.out == "Clicked 1 element(s) inside the host page (https://example.com/product).\n"
    assert sampler.both("text", "preview-text", "#price") == "$52.00"
    assert sampler.both("text", "preview-text", "#cart") == "Added 3 (large, cream). In your cart: 3."
    sampler("preview-navigate", "search")
    assert sampler.both("result", "preview-eval", "document.querySelectorAll('.result a').length") == 10
    sampler("preview-navigate", "live")
    changed = "new Promise((done) => new MutationObserver(() => done(true)).observe(feed, {childList: true}))"
    assert sampler.both("result", "preview-eval", changed)


def test_the_host_page_is_named_by_where_it_is_now(sampler):
    sampler("preview-navigate", "login")
    assert sampler.both("url", "preview-navigate", "https://example.com/login#a") == "https://example.com/login#a"
    sampler("preview-click", "nav [href='/article']")
    eventually(
        lambda: sampler("preview-text", "h1", code=None).out.startswith(
            "Inside the host page (https://example.com/article):"
        )
    )


def test_a_wrong_fixture_gets_the_list(sampler):
    for ran in (sampler("preview-navigate", "list"), sampler("preview-navigate", "nope", code=1)):
        assert all(name in ran.out for name in FIXTURES)


def test_a_long_snapshot_is_cut(sampler):
    sampler("preview-navigate", "search")
    total = sampler.both("total", "preview-describe")
    assert sampler("preview-describe", "--limit", 5).last_line == f"+{total - 5} more"


def test_a_typed_password_shows_nowhere(sampler):
    sampler("preview-navigate", "login")
    shown = [sampler("preview-type", "#password", "tr0ub4dor")]
    assert sampler.both("result", "preview-eval", "password.value === 'tr0ub' + '4dor'")
    shown += [sampler("preview-describe"), sampler("preview-text", "#password")]
    assert 'textbox "Password" value="•••••••••" focused required' in shown[1].out
    sampler("preview-open", "popup")
    shown += [
        sampler("preview-type", "#secret", "hunter22", "--json"),
        sampler("preview-text"),
        sampler("preview-describe", "--json"),
    ]
    assert "••••••••" in shown[-2].out
    assert not any(secret in ran.out + ran.err for ran in shown for secret in ("tr0ub4dor", "hunter22"))


def test_a_node_that_one_engine_lacks_has_a_uid_of_its_own(sampler):
    sampler("preview-open", "popup")
    sampler(
        "preview-eval",
        "--engine",
        "firefox",
        "out.before(Object.assign(document.createElement('button'), {textContent: 'Only'}))",
    )
    lanes = sampler.each("preview-describe")
    uids = {name: {node["name"]: node["uid"] for node in lane["nodes"]} for name, lane in lanes.items()}
    assert uids["chromium"]["Trusted"] == uids["firefox"]["Trusted"]
    assert uids["firefox"]["Only"] not in [node["uid"] for node in lanes["chromium"]["nodes"]]
    clicked = sampler.each("preview-click", uids["firefox"]["Only"], code=1)
    assert (clicked["chromium"]["error"]["code"], clicked["firefox"]["clicked"]) == ("no-match", 1)


def test_each_mistake_gets_its_code_and_the_next_command_works(sampler):
    sampler("preview-open", "popup")
    older = uid_of(sampler("preview-describe").out, 'button "Trusted"')
    newer = uid_of(sampler("preview-describe").out, 'button "Trusted"')
    assert older in sampler.refused("stale-uid", "preview-click", older).err
    sampler.refused("bad-selector", "preview-click", "a[")
    sampler.refused("no-match", "preview-text", "#nothing")
    sampler.refused("not-interactable", "preview-type", "#trusted", "x")
    sampler.refused("eval-failed", "preview-eval", "null.x")
    assert "options" in sampler.refused("surface-not-declared", "preview-open", "history").err
    sampler.refused("not-declared", "preview-command", "nope")
    assert "Sure?" in sampler.refused("dialog-opened", "preview-click", "#ask").err
    assert sampler("preview-text", "#out").out == "answer false\n"
    sampler("preview-click", "#ask", "--accept")
    assert sampler("preview-text", "#out").out == "answer true\n"
    sampler("preview-eval", "trusted.remove()")
    sampler.refused("stale-uid", "preview-click", newer)
    sampler("preview-click", "#close")
    sampler.refused("surface-not-open", "preview-text")
    assert "Surface: the popup has closed." in sampler("preview-errors").out
    assert "Inside the host page" in sampler("preview-text", "--host").out


def test_a_click_on_the_host_page_says_that_it_closed_the_popup(sampler):
    sampler("preview-open", "popup")
    assert "closed the popup" in sampler("preview-click", "--host", "#inner").out
    assert sampler.both("text", "preview-text", "#inner") == "Shadow true"


def test_triggers_say_when_they_simulate(sampler):
    assert sampler.both("opened", "preview-action") == "popup"
    assert sampler("preview-text", "#out").out == "ready\n"
    assert "Simulated" not in sampler("preview-command", "keyed").out
    assert "Simulated" in sampler("preview-command", "keyless").out
    assert [lane["simulated"] for lane in sampler.each("preview-menu", "plain").values()] == [True, False]
    stored = sampler.both("storage", "preview-storage", "local")["local"]
    assert (stored["command"], stored["menu"][0]) == ("keyless", "plain")


def test_a_sleeping_background_stays_asleep_while_it_is_read(sampler):
    sampler("preview-suspend")
    sampler("preview-storage")
    assert sampler.both("background", "preview-logs") == "stopped"
    assert sampler.both("result", "preview-eval", "--realm", "background", "typeof woken") == "number"


def test_commands_at_once_and_other_workspaces_do_not_disturb(sampler, tmp_path):
    sampler("preview-open", "popup")
    count = "const n = (globalThis.n ?? 0) + 1; await new Promise((done) => setTimeout(done, 50)); globalThis.n = n"
    shell = Workspace(sampler.folder)
    folder = write_extension(tmp_path / "other", content="chrome.storage.local.set({other: 1});")
    with Workspace(folder, ORCHESTRATOR_ENGINE="chromium") as other:
        with ThreadPoolExecutor() as pool:
            elsewhere = [pool.submit(other, "preview-storage", "local") for _ in range(2)]
            counts = list(pool.map(lambda _: json.loads(shell("preview-eval", count).out), range(4)))
        assert sorted(counts) == [1, 2, 3, 4]
        assert [ran.result().out for ran in elsewhere] == ["local (1 key):\n  other: 1\n"] * 2
        assert other("preview-logs").out == "Background worker: none is declared.\nConsole (0 of 0):\n"
    assert "other" not in sampler("preview-storage").out
