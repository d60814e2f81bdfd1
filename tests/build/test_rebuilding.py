import subprocess
import sys
import time

import psutil
import pytest

from orchestrator.build.blobs import BlobCache, has_settled, stamp_of
from orchestrator.build.reload_class import changed_files, reload_class
from tests.build.projects import POPUP, SVG, content, failure, module_page, worker, write
from tests.support import ROOT, eventually, survivors, write_extension

PLAIN = {
    "popup.html": '<link rel="stylesheet" href="popup.css">' + module_page("popup.js"),
    "popup.js": 'import "./ui.js"; import "./with-worker.js";',
    "popup.css": "a { background: url(art/a.svg) }",
    "art/a.svg": SVG,
    "worker.js": """importScripts("with-worker.js", "everywhere.js"); fetch("data.json"); chrome.tabs.create({ url: "popup.html" });
        chrome.scripting.executeScript({ files: ["injected.js"] }); chrome.offscreen.createDocument({ url: "off.html" });""",
    "off.html": module_page("off.js"),
    **dict.fromkeys(
        ["ui.js", "with-worker.js", "everywhere.js", "content.js", "content.css", "injected.js", "off.js", "stray.js"],
        "",
    ),
    **dict.fromkeys(["data.json", "_locales/en/messages.json"], "{}"),
    "rules.json": "[]",
    "run.log": "",
}


@pytest.mark.parametrize("browser", ["chromium", "firefox"])
def test_reload_class_is_the_smallest_that_is_right(project, tmp_path, browser):
    rules = {"rule_resources": [{"id": "a", "enabled": True, "path": "rules.json"}]}
    builder = project(
        PLAIN,
        **POPUP,
        **worker("worker.js"),
        **content("everywhere.js", "content.js", css=["content.css"]),
        default_locale="en",
        declarative_net_request=rules,
    )
    expected = {
        None: ["run.log"],
        "frame": ["popup.html", "popup.js", "ui.js", "popup.css", "art/a.svg"],
        "content": ["content.js", "content.css", "content.js ui.js"],
        "worker": ["worker.js", "with-worker.js", "data.json"],
        "full": [
            "everywhere.js",
            "injected.js",
            "off.js",
            "stray.js",
            "rules.json",
            "_locales/en/messages.json",
            "content.js worker.js",
        ],
    }
    for kind, edits in expected.items():
        for names in edits:
            old = builder.build(browser, None)
            write(tmp_path / "app", {name: old.source.files[name] + b"\n" for name in names.split()})
            assert (names, reload_class(old, builder.build(browser, None))) == (names, kind)


def test_edits_to_a_compiled_project(project, tmp_path):
    files = {
        "popup.html": module_page("popup.ts"),
        "popup.ts": 'import "./a.js"; import "./a.scss";',
        "a.js": "alert(1);",
        "a.scss": "a { top: 0 }",
        "bg.ts": "alert(0);",
    }
    builder = project(files, **POPUP, **worker("bg.ts"))
    first = builder.build("chromium", None)
    assert builder.build("chromium", None) is first
    assert builder.build("firefox", None).compiled is first.compiled

    write(tmp_path / "app", {"a.js": "alert(2);", "a.scss": "a { top: 1px }"})
    assert not builder.is_current(first)
    second = builder.build("chromium", None)
    assert (reload_class(first, second), changed_files(first, second)) == (
        "frame",
        ({"a.js", "popup.js", "popup.css"}, set()),
    )
    assert b"alert(1)" in first.files["popup.js"] and first.files["a.js"] == b"alert(1);"

    (tmp_path / "app/a.js").unlink()
    assert failure(builder).code == "unresolved-import"
    write(tmp_path / "app", {"a.ts": "alert(3);", "run.log": ""})
    third = builder.build("chromium", None)
    assert b"alert(3)" in third.files["popup.js"] and changed_files(second, third)[1] == {"a.js"}

    write(tmp_path / "app", {"run.log": "more"})
    assert builder.is_current(third)


def test_edit_inside_node_modules_is_seen(project, tmp_path):
    builder = project({"a.ts": 'import "tiny";'}, **worker("a.ts"))
    assert failure(builder).code == "unresolved-import"
    for word in ("one", "two"):
        write(tmp_path / "app", {"node_modules/tiny/index.js": f"alert('{word}');"})
        assert word.encode() in builder.build("chromium", None).files["a.js"]


def test_file_is_read_again_only_while_its_stamp_is_too_fresh_to_trust():
    cache = BlobCache()
    stamps = {"old": (1, 1, 1, 1), "fresh": (1, 2, 1, 2**62)}
    for text in (b"a", b"b"):
        files = cache.take(dict.fromkeys(stamps, lambda text=text: iter([text])), stamps)
    assert files == {"old": b"a", "fresh": b"b"}


def compilers_of(process):
    return [
        child
        for child in process.children(recursive=True)
        if "sidecar.js" in str(child.cmdline()) or child.name() == "esbuild"
    ]


@pytest.mark.parametrize("victim", [0, 1], ids=["node", "esbuild"])
def test_killed_compiler_is_restarted(project, tmp_path, victim):
    others = compilers_of(psutil.Process())
    builder = project({"a.ts": "alert(1);"}, **worker("a.ts"))
    builder.build("chromium", None)
    [each for each in compilers_of(psutil.Process()) if each not in others][victim].kill()
    write(tmp_path / "app", {"a.ts": "alert(2);"})
    assert builder.build("chromium", None).files["a.js"] == b"alert(2);\n"


def test_compiler_ends_when_we_are_killed(tmp_path):
    folder = write_extension(tmp_path / "app", files={"a.ts": ""}, **worker("a.ts"))
    script = "import os, sys, pathlib; from orchestrator.build.builder import Builder; b = Builder(pathlib.Path(sys.argv[1]), os.environ); b.build('chromium', None); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", script, folder], cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as owner:
        owner.stdout.readline()
        compilers = compilers_of(psutil.Process(owner.pid))
        owner.kill()
    assert len(compilers) == 2
    eventually(lambda: not survivors(compilers))


def test_saves_by_rename_new_files_and_deletions_are_seen(project, tmp_path):
    builder = project({"lib/a.js": "1", "lib/b.js": "2"})
    # A stamp that is too fresh is not cached, and the test would then prove nothing about the cache.
    stamps = [stamp_of(path.stat()) for path in tmp_path.rglob("*")]
    eventually(lambda: all(has_settled(stamp, time.time_ns()) for stamp in stamps))
    old = builder.build("chromium", None)
    write(tmp_path, {"saved": "3", "app/lib/c.js": "4"})
    (tmp_path / "saved").rename(tmp_path / "app/lib/a.js")
    (tmp_path / "app/lib/b.js").unlink()
    assert changed_files(old, builder.build("chromium", None)) == ({"lib/a.js", "lib/c.js"}, {"lib/b.js"})
