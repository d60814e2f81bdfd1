"""Which of a folder's files a package holds."""

import json
import os
import subprocess

import pytest

from orchestrator.build import limits
from orchestrator.build.source import read_source
from orchestrator.errors import BuildError
from orchestrator.harness.network.rules import NetworkOptions
from tests.support import page, write_extension

HAR = json.dumps({"log": {"version": "1.2", "creator": {"name": "x"}, "entries": []}})
SCENARIO = "# Signs in\npreview-open popup\npreview-type '#password' hunter2222\n"


def git(folder, *words):
    subprocess.run(["git", "-C", folder, *words], check=True, capture_output=True)


@pytest.fixture(params=["repository", "plain folder", "no git"])
def make(request, tmp_path, monkeypatch):
    """Each way of learning what git ignores must give the same package."""

    def write(files, background="", **keys):
        folder = write_extension(tmp_path / "app", background, files=files, **keys)
        if request.param != "plain folder":
            git(folder, "init", "-q")
        if request.param == "no git":
            monkeypatch.setenv("PATH", str(tmp_path))
        return folder

    return write


def shipped(folder):
    return set(read_source(folder).files) - {"manifest.json", "background.js"}


def empty(*names):
    return dict.fromkeys(names, "")


def test_what_git_ignores_stays_out(make):
    ignored = empty("notes.txt", "scratch/try.js", "lib/deep/own.txt", "new/a.tmp")
    kept = empty("LICENSE", "own.txt", "keep.tmp", "lib/a.js", "new/b.js")
    rules = {".gitignore": "\ufeffnotes.txt\r\nscratch/\r\n*.tmp\r\n!keep.tmp\r\n!\r\n", "lib/.gitignore": "own.txt"}
    folder = make({**ignored, **kept, **rules})
    assert shipped(folder) == set(kept)
    assert {read_source(folder).left_out(name) for name in ignored} == {"git ignores it"}


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ('importScripts("config.js")', "config.js"),
        ('import "./config"', "config.js"),
        ('const file = "secrets.json"; fetch(file)', "secrets.json"),
        ("fetch(chrome.runtime.getURL(`data/${lang}.json`))", "data/de.json"),
        ('fetch("/data/" + kind + "/" + n + ".bin?v=2")', "data/a/1.bin"),
        ('fetch(chrome.runtime.getURL(lang + ".json"))', "de.json"),
        ("fetch(`${lang}-words.txt`)", "de-words.txt"),
        ('const DIR = "models"; fetch(`${DIR}/${name}.onnx`)', "models/small.onnx"),
        ('const DIR = "models", FILE = "a.bin"; fetch([DIR, FILE].join("/"))', "models/a.bin"),
        ('start({ cMapUrl: "vendor/cmaps/" })', "vendor/cmaps/a.bcmap"),
        ('start(chrome.runtime.getURL("dicts"))', "dicts/en.dic"),
        ('icon = "icon-" + size + ".png"', "icon-16.png"),
        ('load(base + "engine.wasm")', "wasm/engine.wasm"),
        ('chunk = (id) => id + ".js"', "731.js"),
        ("fetch(`chrome-extension://${chrome.runtime.id}/a b.txt`)", "a b.txt"),
        ("""x = /'/; el.innerHTML = '<img src="img/a.png">'""", "img/a.png"),
        ("//# sourceMappingURL=background.js.map", "background.js.map"),
    ],
)
def test_an_ignored_file_that_a_script_can_load_ships(tmp_path, code, name):
    files = {**empty(name, "notes.md", "old/other.json"), ".gitignore": "*\n!manifest.json\n!background.js"}
    assert shipped(write_extension(tmp_path, code, files=files)) == {name}


@pytest.mark.parametrize(
    "code",
    [
        '// Copy the example to "keys.json"',
        'console.log("keys.json")',
        'link.download = "keys.json"',
        'saveAs(blob, "secrets.json")',
        'fetch("https://api.test/keys.json")',
        "fetch(`${server}/${name}.json`)",
        'fetch(chrome.runtime.getURL(lang + ".json"))',
        'chrome.runtime.getURL(""); path.split("/")',
    ],
)
def test_a_mere_mention_does_not_ship_a_private_file(tmp_path, code):
    tools = {"deploy.js": 'require("./keys.json")', "README.md": '"keys.json"'}
    files = {**empty("keys.json", "secrets.json"), **tools, ".gitignore": "keys.json"}
    folder = write_extension(tmp_path, code, files=files, web_accessible_resources=[{"resources": ["*"]}])
    assert shipped(folder) == set(tools)


def test_text_for_people_names_no_file(tmp_path):
    texts = {
        "_locales/en/messages.json": '{"a": {"message": "Choose your credentials.json"}}',
        "help.html": '<input placeholder="credentials.json"><p>credentials.json <!-- <a href="credentials.json"> -->',
        "help.txt": "Choose your credentials.json",
    }
    files = {**texts, **empty("credentials.json", "backup/data.json"), ".gitignore": "backup"}
    code = 'open("help.html"); fetch("help.txt"); name = "data.json"'
    assert shipped(write_extension(tmp_path, code, files=files)) == set(texts)


def test_what_the_manifest_a_page_or_a_style_sheet_loads_ships(make):
    needed = {
        "popup.html": page("dist/popup.js", '<link rel=stylesheet href="dist/a.css"><img srcset="img/2x.png 2x">'),
        "dist/a.css": "@font-face { src: url(../fonts/a.woff2) }",
        "dist/popup.js": 'fetch("index.json")',
        "index.json": '["lists/one.txt"]',
        "lists/one.txt": "three-b.txt\r\n",
        "lists/three-b.txt": "",
        "_locales/de/messages.json": "{}",
        **empty("dist/chunks/7.js", "img/2x.png", "fonts/a.woff2", "web/a/b.txt", "icon.png"),
    }
    spare = empty("dist/stats.json", "img/draft.png", "lists/two.txt", "web/.hidden", "web/secrets.json")
    keys = {"action": {"default_popup": "popup.html"}, "icons": {"16": "icon.png"}}
    rules = {".gitignore": "*\n!manifest.json\n!background.js"}
    folder = make({**needed, **spare, **rules}, web_accessible_resources=[{"resources": ["web/*"]}], **keys)
    assert shipped(folder) == set(needed)


@pytest.mark.parametrize("rule", ["dist", "dist/*", "/dist/**\n*.bin"])
def test_an_ignored_output_that_is_named_ships_whole(make, rule):
    folder = make({".gitignore": rule})
    write_extension(folder / "dist", "", files={**empty("a/9.bin", "secrets.json", ".vite/manifest.json"), "x": HAR})
    assert shipped(folder / "dist") == {"a/9.bin"}
    assert shipped(write_extension(folder / "dist" / "x.out" / "chrome", "", files=empty("b.bin"))) == {"b.bin"}


def test_the_rules_above_an_extension_count(make):
    folder = make({".gitignore": "*.bak"})
    assert shipped(write_extension(folder / "packages" / "one", "", files=empty("a.bak", "a.txt"))) == {"a.txt"}


def test_git_has_the_last_word_in_a_repository(tmp_path):
    files = {
        ".gitignore": "*.txt",
        "inner/.gitignore": "own.dat",
        **empty("added.txt", "a.txt", "b.dat", "inner/own.dat"),
    }
    folder = write_extension(tmp_path, "", files=files)
    git(folder, "init", "-q")
    git(folder / "inner", "init", "-q")
    git(folder, "add", "-f", "added.txt")
    (folder / ".git" / "info" / "exclude").write_text("b.dat")
    git(folder, "config", "core.fsmonitor", "touch ran #")
    assert shipped(folder) == {"added.txt"}
    assert not (folder / "ran").exists()


def test_credentials_and_tools_stay_out_with_no_gitignore(tmp_path):
    private = empty("secrets.json", "client_secret_12.apps.json", ".netrc", ".aws/credentials", ".dev.vars")
    tools = empty("tests/a.js", "a.test.js", ".github/ci.yml", "old.zip", "yarn.lock", "build.sh")
    kept = empty("README.md", "secrets.js", "locales/en/secrets.json", "features/tests/a.js", "app.config.js")
    assert shipped(write_extension(tmp_path, "", files={**private, **tools, **kept})) == set(kept)


def test_a_folder_named_for_tests_ships_when_it_is_used(tmp_path):
    folder = write_extension(tmp_path, "fetch(`tests/${n}.json`)", files=empty("tests/1.json", "tests/run.js"))
    assert shipped(folder) == {"tests/1.json"}


@pytest.mark.parametrize(
    "content",
    [
        HAR,
        SCENARIO,
        SCENARIO.replace("\n", "\r\n").encode("utf-16"),
        "# Found by `orchestrator verify --explore`.\npreview-click #a\n",
        '{"baseline_format": 1, "engines": {}}',
        "TN:\nSF:popup.js\nFN:1,a\nend_of_record\n",
        "<?xml version='1.0'?>\n<testsuites name='orchestrator verify'/>",
        '<!doctype html><meta name="generator" content="orchestrator 1">',
        '{"schema": 1, "verdict": "PASS", "extensions": []}',
        "Wrote a.\n" * 7 + ".  (build 6d06b6086e08)\n             Chromium 156\n  verdict    PASS\n",
        '{"$schema": "https://docs.oasis-open.org/sarif-schema-2.1.0.json"}',
        '{"cookies": [], "origins": []}',
    ],
)
def test_our_own_files_stay_out_under_any_name(tmp_path, content):
    files = {"data/a.json": content, "data/b.json": '{"log": {"level": 1}}'}
    keys = {"web_accessible_resources": [{"resources": ["data/*"]}]}
    assert shipped(write_extension(tmp_path, 'name = "data/a.json"', files=files, **keys)) == {"data/b.json"}


def test_pages_and_replies_stay_out_once_given_or_when_a_command_names_them(tmp_path):
    files = {
        "steps.txt": "preview-route https://a.test/x 'saved reply.json'",
        ".github/ci.yml": "run: orchestrator verify --route 'https://a.test/?q=1=ci.json' --page=./ci.html",
        **empty("site.html", "items.json", "own.json", "saved reply.json", "ci.json", "ci.html"),
    }
    folder = write_extension(tmp_path / "app", 'fetch("own.json")', files=files)
    assert shipped(folder) == {"site.html", "items.json", "own.json"}
    given = NetworkOptions(page=("app/site.html",), route=("a.test/1=app/items.json", "a.test/2=app/own.json"))
    given.read(tmp_path)
    assert shipped(folder) == {"own.json"}


def test_exclude_and_include(tmp_path):
    settings = """exclude = ["docs/**", "!docs/help.html", '.\\art\\*.png', "*.md"]
include = ["NOTICE.md", "models/", "demo.env"]"""
    kept = empty("docs/help.html", "NOTICE.md", "models/a.bin", "demo.env")
    spare = empty("docs/a.html", "art/a.png", "README.md", "models/.env", "models/secrets.json")
    files = {"orchestrator.toml": settings, ".gitignore": "models", **kept, **spare}
    assert shipped(write_extension(tmp_path, 'open("docs/a.html")', files=files)) == set(kept)


def test_a_projects_patterns_reach_its_output_by_either_path(tmp_path):
    write_extension(tmp_path / "dist", "", files=empty("a.map", "b/c.txt", "d.txt"))
    (tmp_path / "package.json").write_text('{"scripts": {"build": "vite build"}}')
    (tmp_path / "orchestrator.toml").write_text('exclude = ["dist/*.map", "b/c.txt"]')
    assert shipped(tmp_path) == shipped(tmp_path / "dist") == {"d.txt"}


@pytest.mark.parametrize("settings", ["exclude = 3", 'exclude = ["a"', 'include = [""]'])
def test_patterns_that_cannot_be_read_are_refused(tmp_path, settings):
    with pytest.raises(BuildError) as raised:
        read_source(write_extension(tmp_path, "", files={"orchestrator.toml": settings}))
    assert raised.value.code == "bad-setting"


def test_an_ignored_folder_that_cannot_be_packaged_is_no_fault(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES", 10)
    files = {".gitignore": "profile\nlib\nhuge", **empty("lib/a.js", "profile/a", *(f"huge/{n}" for n in range(20)))}
    folder = write_extension(tmp_path, 'importScripts("lib/a.js")', files=files)
    os.mkfifo(folder / "profile" / "pipe")
    assert shipped(folder) == {"lib/a.js"}


def test_a_compiled_project_imports_what_is_left_out_and_filters_public(tmp_path, builder_of):
    files = {"background.ts": 'import { a } from "./lib/a"; fetch("used.json"); console.log(a)', "lib/a.ts": "export const a = 731"}  # fmt: skip
    write_extension(tmp_path / "src", files=files, manifest={"background": {"service_worker": "background.ts"}})
    write_extension(tmp_path / "public", files=empty("used.json", "unused.json", "icon.png"))
    (tmp_path / "public" / "manifest.json").unlink()
    (tmp_path / ".gitignore").write_text("public/*.json")
    (tmp_path / "orchestrator.toml").write_text('exclude = ["src/lib"]')
    builder = builder_of(tmp_path)
    build = builder.build("chromium", True)
    assert set(build.files) == {"manifest.json", "background.js", "used.json", "icon.png"}
    (tmp_path / "src" / "lib" / "a.ts").write_text("export const a = 842")
    assert b"842" in builder.build("chromium", True).files["background.js"]


def test_a_live_builder_follows_the_rules_and_the_code(project, tmp_path):
    builder, folder = project(empty("a.txt"), background=""), tmp_path / "app"
    states = []
    for name, text in [(".gitignore", "a.txt"), ("background.js", 'fetch("a.txt")'), ("orchestrator.toml", 'exclude = ["a.txt"]')]:  # fmt: skip
        states.append("a.txt" in builder.build("chromium", True).files)
        (folder / name).write_text(text)
    assert [*states, "a.txt" in builder.build("chromium", True).files] == [True, False, True, False]


def test_the_manifest_naming_an_excluded_script_says_why(project):
    with pytest.raises(BuildError, match=r"background\.js, which is left out of packages because `exclude`"):
        project({"orchestrator.toml": 'exclude = ["*.js"]'}, background="").build("chromium", True)
