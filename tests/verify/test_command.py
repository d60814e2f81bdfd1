"""`verify`, `firefox`, `adapt` and `doctor` as a shell or a CI job meets them."""

import json
import shutil
import subprocess
import zipfile

import pytest

from tests.in_process import run_in_process
from tests.support import (
    AHEAD_OF_A_WORKER,
    CASES,
    COUNTER,
    ENGINES,
    PROGRAM,
    Ran,
    run,
    silent_environment,
    verify_each,
    write_extension,
)

NO_BROWSERS = {"ORCHESTRATOR_CHROMIUM": "/nonexistent/chromium", "ORCHESTRATOR_FIREFOX": "/nonexistent/firefox"}


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def zipped(folder, path):
    return shutil.make_archive(path.with_suffix(""), "zip", folder)


@pytest.fixture(scope="module")
def counter(tmp_path_factory):
    """A run with windows on a screen, and the folder's contents before and after it."""
    folder = shutil.copytree(COUNTER, tmp_path_factory.mktemp("counter") / "mon éxtension" / "src").parent
    before = snapshot(folder)
    for path in (folder, *before):
        path.chmod(0o555)
    command = ["xvfb-run", "-a", *PROGRAM, "verify", "--headed", "--settle", "3600"]
    done = subprocess.run(command, cwd=folder, env=silent_environment(), capture_output=True, text=True)
    return Ran(done.returncode, done.stdout, done.stderr), before, snapshot(folder)


@pytest.mark.browser
def test_the_counter_passes_headed_from_an_awkward_read_only_folder_which_stays_untouched(counter):
    ran, before, after = counter
    assert (ran.code, ran.last_line, ran.err) == (0, "PASS", "")
    assert ran.out.splitlines()[1].split()[::2] == ["Chromium", "Firefox"]
    assert ["verdict", "PASS", "PASS"] in [line.split() for line in ran.out.splitlines()]
    assert "not for your unchanged folder" in ran.out
    assert after == before


@pytest.mark.browser
def test_a_quiet_extension_does_not_wait_for_the_cap(counter):
    # Waiting even once would outlast the suite's own limit on a test.
    ran, _, _ = counter
    assert ran.code == 0 and "Not settled" not in ran.out


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    top = tmp_path_factory.mktemp("batch")
    (top / "empty").mkdir()
    writes = "chrome.bookmarks.create({title: 'left', url: 'https://a.test/'});"
    write_extension(top / "writes", writes, permissions=["bookmarks"])
    reads = "chrome.bookmarks.search('left').then((found) => chrome.storage.local.set({found: found.length}));"
    write_extension(top / "reads", reads, permissions=["bookmarks", "storage"])
    write_extension(top / "spins", "for (;;);")
    write_extension(top / "offline", "fetch('https://api.test/');")
    zipped(CASES / "service-worker-only", top / "worker.zip")
    trailing_comma = '{"manifest_version": 3, "name": "x", "version": "1",}'
    zipped(write_extension(top / "broken", files={"manifest.json": trailing_comma}), top / "broken.zip")
    return run("verify", "empty", "writes", "reads", "spins", "offline", "worker.zip", "broken.zip", "--json", cwd=top)


def row_of(ran, path):
    return next(row for row in ran.json["extensions"] if row["path"] == path)


@pytest.mark.browser
def test_a_batch_keeps_its_order_and_one_bad_extension_fails_alone(batch):
    rows = batch.json["extensions"]
    assert (batch.code, batch.json["schema"], batch.json["verdict"]) == (1, 1, "FAIL")
    assert [(row["path"], *(row["engines"][engine]["verdict"] for engine in ENGINES)) for row in rows] == [
        ("empty", "FAIL", "FAIL"),
        ("writes", "PASS", "PASS"),
        ("reads", "PASS", "PASS"),
        ("spins", "FAIL", "FAIL"),
        ("offline", "UNJUDGED", "UNJUDGED"),
        ("worker.zip", "PASS", "FAIL"),
        ("broken.zip", "FAIL", "FAIL"),
    ]
    reads = row_of(batch, "reads")
    for result in reads["engines"].values():
        assert result["storage"] == {"local": {"found": 0}, "sync": {}, "session": {}}
        assert result["rungs"] == dict.fromkeys(["build", "install", "errors", "eyes", "hands", "handoff"], "PASS")
        assert result["alive"] and result["version"] and result["browser_build"] and result["build"] == reads["build"]


@pytest.mark.browser
def test_an_archive_is_judged_as_it_ships(batch):
    engines = row_of(batch, "worker.zip")["engines"]
    assert [engines[engine]["install"] for engine in ENGINES] == ["applied", "refused"]


@pytest.mark.browser
def test_unadapted_a_broken_manifest_gets_each_browsers_own_words(batch):
    engines = row_of(batch, "broken.zip")["engines"]
    assert engines["chromium"]["refusal"].startswith("Manifest is not valid JSON.  trailing comma")
    assert engines["firefox"]["refusal"].startswith("JSON.parse: expected double-quoted property name")


@pytest.fixture(scope="module")
def in_firefox(tmp_path_factory):
    top = tmp_path_factory.mktemp("firefox")
    zipped(CASES / "service-worker-only", top / "worker.zip")
    write_extension(top / "offline", "\nfetch('https://api.test/');")
    return run("firefox", "worker.zip", "offline", "--adapt", cwd=top, ORCHESTRATOR_CHROMIUM="/nonexistent")


@pytest.mark.browser
def test_an_archive_is_adapted_when_asked(in_firefox):
    verdicts = [line.split()[1] for line in in_firefox.out.splitlines() if line.split()[:1] == ["verdict"]]
    assert verdicts == ["PASS", "UNJUDGED"]


@pytest.mark.browser
def test_only_unjudged_errors_exit_3_and_say_what_would_settle_them(in_firefox):
    ran = in_firefox
    assert (ran.code, ran.last_line) == (3, "FAIL")
    assert "UNJUDGED" in ran.out and "--route" in ran.out and "Chromium" not in ran.out
    assert "[background] background.js:2: " in ran.out


@pytest.mark.browser
def test_strict_ignore_errors_open_and_settle(tmp_path):
    (tmp_path / "orchestrator.toml").write_text(
        'strict = true\nsettle = 0.3\nopen = ["content"]\nignore_errors = ["known (bug", "^Unchecked.*987654"]\n'
    )
    folders = [
        write_extension(
            tmp_path / "not-ignored", "console.error('oops');", "Promise.reject(new Error('known (bug')); null.other;"
        ),
        write_extension(tmp_path / "reduced", incognito="split"),
        write_extension(tmp_path / "dead", "throw new Error('known (bug');"),
        write_extension(
            tmp_path / "unseen",
            background="chrome.tabs.get(987654, () => {});",
            content="setTimeout(() => null.boom, 60000); throw new Error('known (bug');",
            popup="null.boom;",
        ),
        write_extension(tmp_path / "restless", "(function again() { setTimeout(again, 20); })();"),
    ]
    results = verify_each(folders, cwd=tmp_path)
    verdicts = {name: [engines[engine]["verdict"] for engine in ENGINES] for name, engines in results.items()}
    assert verdicts["not-ignored"] == ["FAIL", "FAIL"]
    assert verdicts["reduced"] == ["PASS", "FAIL"]
    assert verdicts["dead"][0] == "FAIL"
    assert verdicts["unseen"] == verdicts["restless"] == ["PASS", "PASS"]
    for engine in ENGINES:
        failures = [error["message"] for error in results["not-ignored"][engine]["errors"] if not error["doubt"]]
        assert all(any(word in message for message in failures) for word in ("oops", "other")), failures
        unseen = results["unseen"][engine]
        assert (unseen["ignored"], list(unseen["surfaces"]), unseen["settled"]) == (2, ["content"], False)
        # A clock is no unfinished work.
        assert results["restless"][engine]["settled"]


def leaving_link(folder):
    (write_extension(folder) / "leak.js").symlink_to(folder.parent / "outside.js")


def leaving_entry(folder):
    with zipfile.ZipFile(folder.with_suffix(".zip"), "w") as archive:
        archive.writestr("manifest.json", "{}")
        archive.writestr("../evil.js", "")
    return folder.with_suffix(".zip")


@pytest.mark.parametrize(
    ("make", "code", "words"),
    [
        (lambda folder: folder.mkdir(), "no-manifest", "manifest.json"),
        (
            lambda folder: write_extension(folder, files={"manifest.json": '{\n"a": 1\n"b": 2}'}),
            "invalid-manifest",
            "manifest.json:",
        ),
        (lambda folder: write_extension(folder, options_page="gone.html"), "missing-file", "gone.html"),
        (
            lambda folder: write_extension(folder, options_page="Page.html", files={"page.html": ""}),
            "missing-file",
            "did you mean page.html",
        ),
        (
            lambda folder: write_extension(
                folder, content_scripts=[{"matches": ["<all_urls>"], "js": ["../outside.js"]}]
            ),
            "unsafe-path",
            "../outside.js",
        ),
        (leaving_link, "unsafe-path", "leak.js"),
        (leaving_entry, "unsafe-path", "evil.js"),
        (lambda folder: write_extension(folder, description="x" * 1_100_000), "limit-exceeded", "1 MB"),
    ],
)
def test_bad_input_gets_one_sentence_before_any_browser(tmp_path, make, code, words):
    (tmp_path / "outside.js").write_text("")
    path = make(tmp_path / "x") or tmp_path / "x"
    ran = run_in_process("verify", path, "--json", **NO_BROWSERS)
    assert (ran.code, ran.json["verdict"], ran.json["error"]["code"]) == (1, "FAIL", code)
    (sentence,) = ran.err.splitlines()
    assert sentence.startswith(f"{code}: ") and words in sentence


@pytest.mark.parametrize(
    "arguments",
    [
        ["verify", "gone"],
        ["verify", "--engine", "safari"],
        ["verify", "--open", "door"],
        ["verify", "--settle", "-1"],
        ["nope"],
        ["-C", "gone", "build"],
    ],
)
def test_wrong_usage_exits_2(arguments):
    ran = run_in_process(*arguments, "--json")
    assert ran.code == 2
    assert ran.err == "{code}: {message}\n".format(**ran.json["error"])


@pytest.mark.parametrize(
    ("program", "code"), [("/nonexistent/browser", "browser-missing"), (shutil.which("false"), "launch-failed")]
)
def test_a_browser_that_is_missing_or_will_not_start_is_unjudged(program, code):
    ran = run("verify", COUNTER, "--json", ORCHESTRATOR_CHROMIUM=program, ORCHESTRATOR_FIREFOX=program)
    assert (ran.code, ran.json["verdict"]) == (3, "UNJUDGED")
    assert [line.partition(":")[0] for line in ran.err.splitlines()] == [code, code]
    assert [(result["alive"], result["install"]) for result in ran.engines.values()] == [(False, None)] * 2


def test_a_fault_of_ours_shows_its_traceback_only_with_debug(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import orchestrator.reports.builds as b\nb.adapted_reply = None\n")
    quiet = run("adapt", COUNTER, PYTHONPATH=tmp_path)
    assert (quiet.code, quiet.err.partition(":")[0]) == (3, "internal-error")
    assert "Traceback" in run("adapt", COUNTER, "--debug", PYTHONPATH=tmp_path).err


def test_adapt_shows_the_manifest_each_change_and_misspellings(tmp_path):
    folder = write_extension(tmp_path / "x", "", permissions=["storge"])
    shown = run_in_process("adapt", folder, "--json", **NO_BROWSERS).json
    assert shown["manifest"]["background"] == {"scripts": [*AHEAD_OF_A_WORKER, "background.js"]}
    assert "background-scripts" in [change["rule"] for change in shown["adaptations"]]
    assert [(warning["line"], "storage" in warning["message"]) for warning in shown["warnings"]] == [(6, True)]
    assert json.JSONDecoder().raw_decode(run_in_process("adapt", folder).out)[0] == shown["manifest"]


@pytest.mark.browser
def test_doctor_names_what_it_found_and_what_mends_the_rest():
    tools = run("doctor", "--json").json["tools"]
    assert all(tools[name]["path"] and tools[name]["version"] for name in (*ENGINES, "geckodriver"))
    assert "node" in tools
    lacking = run("doctor", **NO_BROWSERS)
    assert lacking.code == 3 and "unset ORCHESTRATOR_CHROMIUM" in lacking.out


def test_headed_without_a_screen_says_so():
    assert "DISPLAY" in run_in_process("verify", COUNTER, "--headed", DISPLAY="", WAYLAND_DISPLAY="").err
