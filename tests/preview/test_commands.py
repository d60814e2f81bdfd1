"""One live preview in both engines: through each command, then refusals, hangs and kills, until it is stopped."""

import json
import re
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.in_process import InProcessWorkspace
from tests.sampler import write_sampler
from tests.support import CASES, COUNTER, ENGINES, Workspace, eventually, first_named, page, survivors, write_extension

pytestmark = pytest.mark.browser

FIXTURES = ("article", "product", "search", "frames", "login", "generic", "live")
GECKO_SENTENCE = "background.service_worker is currently disabled. Add background.scripts."


@pytest.fixture(scope="module")
def preview(tmp_path_factory):
    """Each test writes its own extension over the last. After one that stops the preview, a command starts another."""
    folder = tmp_path_factory.mktemp("live") / "my sampler é"
    folder.mkdir()
    with InProcessWorkspace(folder) as preview:
        yield preview


@pytest.fixture(scope="module")
def sampler(preview):
    write_sampler(preview.folder)
    preview("preview-eval", "--realm", "background", "chrome.storage.local.clear()")
    return preview


@pytest.fixture
def workspace(preview):
    write_extension(preview.folder, "self.build = 1;", "", "")
    return preview


def uid_of(snapshot, row):
    return re.search(rf"\[(\d+_\d+)\] {re.escape(row)}", snapshot)[1]


def test_the_counter_is_driven_from_popup_to_trace(preview):
    """First in the file, since it expects the uids and storage of a new preview."""
    shutil.copytree(COUNTER, preview.folder, dirs_exist_ok=True)
    assert preview("preview-open", "popup").out == "Opened the popup.\n"
    snapshot = preview("preview-describe").out
    assert "Inside the popup:\n" in snapshot
    assert '\n[1_1] RootWebArea "Counter"\n  [1_2] heading "Counter" level=1\n' in snapshot
    clicked = preview("preview-click", uid_of(snapshot, 'button "Add one"'))
    assert clicked.out == "Clicked 1 element(s) inside the popup.\n"
    assert preview("preview-text", "#count").out == "1\n"
    assert preview("preview-storage").out == "local (1 key):\n  count: 1\nsync: empty\nsession: empty\n"
    rows = re.findall(
        r"(?m)^  t\+\d+ms surface chrome\.storage\.local\.set lane=real dur=\d+ms$", preview("preview-trace").out
    )
    assert len(rows) >= 1
    for result in preview.each("preview-network").values():
        assert result["calls"]["chrome.storage.local.set"] == 1
    assert 'button "Add one" focused' in preview("preview-describe").out

    # Pictures and notes saved into the folder are no edit: the popup and its uids stay.
    preview("preview-screenshot", "shots/popup.png")
    (preview.folder / "notes.txt").write_text("later")
    for engine in ENGINES:
        assert (preview.folder / "shots" / f"popup-{engine}.png").read_bytes().startswith(b"\x89PNG")
    preview("preview-click", "2_5")
    assert preview("preview-storage", "local", "count").out == "local (1 key):\n  count: 2\n"
    assert preview("preview-verify").last_line == "PASS"
    assert preview("preview-text", "#count").out == "2\n"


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
    chromium, firefox = (result["nodes"] for result in sampler.each("preview-describe", "--limit", 500).values())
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
    engines = sampler.each("preview-describe")
    uids = {name: {node["name"]: node["uid"] for node in result["nodes"]} for name, result in engines.items()}
    assert uids["chromium"]["Trusted"] == uids["firefox"]["Trusted"]
    assert uids["firefox"]["Only"] not in [node["uid"] for node in engines["chromium"]["nodes"]]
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
    assert "Extension page: the popup has closed." in sampler("preview-errors").out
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
    assert [result["simulated"] for result in sampler.each("preview-menu", "plain").values()] == [True, False]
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


def test_an_absent_text_is_sought_in_every_match_that_is_drawn(preview):
    body = """<li>Eggs</li><li>Milk</li><li hidden>Tea</li>
    <div id="box" style="display: contents"><div style="display: contents">Deep</div></div>
    <div hidden><div id="gone" style="display: contents">Deep</div></div>"""
    write_extension(preview.folder, popup="", files={"popup.html": page("popup.js", body)})
    preview("preview-open", "popup")
    for engine in ENGINES:
        absent = ["expect-text", "--absent", "--timeout", 0, "--engine", engine]
        assert 'shows "Milk"' in preview(*absent, "li", "Milk", code=1).err
        assert 'shows "Deep"' in preview(*absent, "#box", "Deep", code=1).err
        assert "give it alone" in preview(*absent, "dialog", "Milk", code=1).err
        assert "bad-selector" in preview(*absent, "li[[", "Milk", code=1).err
        preview(*absent, "li", "Tea")
        preview(*absent, "#gone", "Deep")


def test_a_screenshot_replaces_an_earlier_one_and_none_of_the_extensions_images(preview):
    files = {"logo.png": "mine", "shot.png": "earlier", "help.html": '<img src="logo.png">'}
    write_extension(preview.folder, popup="", files=files)
    assert "extension's own images" in preview("preview-screenshot", "logo.png", "--engine", "firefox", code=1).err
    preview("preview-screenshot", "shot.png", "--engine", "firefox")
    assert [(preview.folder / name).read_bytes()[:4] for name in ("logo.png", "shot.png")] == [b"mine", b"\x89PNG"]


def test_an_uploaded_file_leaves_the_package_and_its_page_stays_as_it_is(preview):
    reads = "file.onchange = async () => { out.textContent += await file.files[0].text(); };"
    # The script has the word "files", so a change in that folder may bear on the run.
    files = {"popup.html": page("popup.js", '<input type="file" id="file"><p id="out">'), "files/seven.txt": "7"}
    write_extension(preview.folder, popup=reads, files=files)
    preview("preview-open", "popup")
    preview("preview-eval", "out.textContent = 'Got '")
    preview("preview-upload", "#file", "files/seven.txt")
    assert preview("expect-text", "#out", "Got 7").code == 0


def test_preview_firefox_quotes_gecko_then_passes_once_adapted(preview):
    shutil.copytree(CASES / "service-worker-only", preview.folder, dirs_exist_ok=True)
    chromium, firefox = preview.each("preview-firefox", "--no-adapt", code=1).values()
    assert (chromium["verdict"], chromium["install"]) == ("PASS", "applied")
    assert (firefox["alive"], firefox["install"], firefox["refusal"]) == (True, "refused", GECKO_SENTENCE)
    assert re.fullmatch(r"20\d{12}", firefox["browser_build"])
    shown = preview("preview-firefox", "--no-adapt", code=1).out
    assert all(part in shown for part in (GECKO_SENTENCE, firefox["browser_build"], firefox["build"], "alive"))

    assert GECKO_SENTENCE in preview("preview-errors", code=1).out

    adapted = preview("preview-firefox")
    assert "background.service_worker became background.scripts" in adapted.out
    assert adapted.last_line == "PASS"
    assert f"Build {firefox['build']} (adapted) still runs" in preview("preview-firefox", "--no-adapt", code=1).out


@pytest.fixture
def made_for_chrome(preview):
    code = 'chrome.storage.local.set({a: 1});\nchrome.sidePanel.setOptions({path: "panel.html"});'
    files = {"h.html": page("empty.js", "<p>My history</p>"), "panel.html": page("empty.js"), "empty.js": ""}
    write_extension(
        preview.folder,
        code,
        files=files,
        permissions=["storage", "sidePanel"],
        chrome_url_overrides={"history": "h.html"},
    )


@pytest.mark.usefixtures("made_for_chrome")
def test_a_surface_that_firefox_lacks_is_refused_there_alone(preview):
    opened = preview.each("preview-open", "history", code=1)
    assert opened["firefox"]["error"]["code"] == "surface-unreachable"
    assert preview("preview-text", "--engine", "chromium").out == "My history\n"


@pytest.mark.usefixtures("made_for_chrome")
def test_the_trace_tells_the_lanes_apart_and_a_rule_can_be_switched_off(preview, request):
    firefox = InProcessWorkspace(preview.folder, ORCHESTRATOR_ENGINE="firefox")
    [_, emulated] = firefox("preview-trace", "--lane", "emulated").out.splitlines()
    row = r"  t\+\d+ms background chrome.sidePanel.setOptions lane=emulated downgraded=yes dur=\d+ms"
    assert re.fullmatch(row, emulated)
    [_, real] = firefox("preview-trace", "--lane", "real").out.splitlines()
    assert "chrome.storage.local.set lane=real dur=" in real
    firefox("preview-open", "side-panel")
    assert firefox("preview-text").out == "ready\n"

    settings = preview.folder / "orchestrator.toml"
    settings.write_text('disable_rules = ["side-panel"]')
    request.addfinalizer(settings.unlink)
    assert "Firefox has no chrome.sidePanel." in firefox("preview-errors", code=1).out


def test_a_background_that_never_stops_logging_is_kept_in_bounds(workspace):
    flood = "self.flood = setInterval(() => { for (let i = 0; i < 200; i++) console.log('x'.repeat(2000), {i}); }, 0);"
    workspace("preview-eval", "--realm", "background", flood)
    eventually(
        lambda: all(result["total"] > 2000 for result in workspace.each("preview-logs", "--tail", 1).values()), 120
    )
    workspace("preview-eval", "--realm", "background", "clearInterval(flood)")
    kept = workspace.each("preview-logs", "--tail", 100_000)
    assert [len(result["entries"]) for result in kept.values()] == [1000, 1000]


def test_what_spins_is_stopped_and_stays_an_error(workspace):
    (workspace.folder / "popup.js").write_text("out.onclick = () => { for (;;); };")
    workspace("preview-open", "popup")
    spin = ("preview-eval", "--realm", "background", "for (;;);")
    workspace.refused("surface-not-responding", *spin, "--engine", "chromium")
    workspace("preview-errors")
    workspace.refused("surface-not-responding", "preview-click", "#out")
    assert workspace("preview-text").out == "ready\n"
    workspace("preview-errors", code=1)

    (workspace.folder / "background.js").write_text("for (;;);")
    assert all(result["errors"] for result in workspace.each("preview-errors", code=1).values())
    assert workspace("preview-verify", code=1).last_line == "FAIL"
    (workspace.folder / "background.js").write_text("self.build = 1;")
    assert workspace.both("result", "preview-eval", "--realm", "background", "self.build") == 1


@pytest.mark.parametrize(
    ("victim", "engine"), [("chromium", "chromium"), ("firefox", "firefox"), ("geckodriver", "firefox")]
)
def test_a_browser_killed_under_us_is_reported_once_and_started_again(workspace, victim, engine):
    shown = workspace("preview-text", "--host", "--engine", engine).out
    assert re.match(r"Inside the host page \(https://example.com/\w*\):\n\w", shown)
    children = workspace.process.children(recursive=True)
    first_named(children, victim).kill()
    workspace.refused("browser-died", "preview-text", "--engine", engine, code=3)
    assert workspace("preview-text", "--host", "--engine", engine).out == shown


def test_a_stopped_preview_leaves_no_process_and_no_address(workspace):
    workspace("preview-text", "--host")
    state = workspace.folder / ".orchestrator"
    assert (state / ".gitignore").read_text() == "*\n"
    assert stat.S_IMODE((state / "devtools.json").stat().st_mode) == 0o600
    processes = [workspace.process, *workspace.process.children(recursive=True)]
    assert workspace("stop").out == "Stopped the preview.\n"
    eventually(lambda: not survivors(processes))
    assert not (state / "devtools.json").exists()
    assert workspace("stop").out == "No preview is running.\n"
