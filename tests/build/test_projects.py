"""A project's root as the path: where its extension is found, and how its own build is run."""

import json
import os
from contextlib import closing

import pytest

from orchestrator.build.builder import Builder
from orchestrator.build.compile.npm import _is_too_old
from orchestrator.build.project.commands import build_command
from orchestrator.build.project.following import FollowedBuild
from orchestrator.build.project.own_build import OwnBuild
from orchestrator.build.source import read_source
from orchestrator.errors import BuildError, UsageError
from orchestrator.publish.account import CREDENTIALS
from tests.in_process import run_in_process
from tests.support import ENGINES, environment, page, write_extension


def manifest(**keys):
    return json.dumps({"manifest_version": 3, "name": "A", "version": "1.0", **keys})


def package(*dependencies, **scripts):
    return json.dumps(
        {
            "scripts": {name.replace("_", ":"): one for name, one in scripts.items()},
            "devDependencies": dict.fromkeys(dependencies, "1"),
        }
    )


def make(root, files):
    for age, (name, text) in enumerate(files.items()):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(manifest() if text is None else text)
        os.utime(root / name, (1e9 + age, 1e9 + age))
    return root


TEMPLATE = {
    "manifest.json": manifest(background={"service_worker": "made.js"}),
    "package.json": package(build="node make.js"),
}


@pytest.mark.parametrize(
    ("files", "chromium", "firefox"),
    [
        ({"dist/manifest.json": None}, "dist", "dist"),
        ({"source/manifest.json": None, "distribution/manifest.json": None}, "distribution", "distribution"),
        (
            {f".output/{name}/manifest.json": None for name in ("chrome-mv3-dev", "chrome-mv3", "firefox-mv2")},
            ".output/chrome-mv3",
            ".output/firefox-mv2",
        ),
        (
            {
                "build/release/chrome/manifest.json": manifest(manifest_version=2),
                "build/release/chrome-mv3/manifest.json": None,
            },
            "build/release/chrome-mv3",
            "build/release/chrome-mv3",
        ),
        ({"dist/manifest.json": None, "dist-firefox/manifest.json": None}, "dist", "dist-firefox"),
        (
            {**TEMPLATE, "dist/chrome/manifest.json": None, "dist/firefox/manifest.json": None},
            "dist/chrome",
            "dist/firefox",
        ),
        ({"addon/src/manifest.json": None, "README.md": ""}, "addon/src", "addon/src"),
        (
            {"manifest.chrome.json": None, "manifest.firefox.json": None},
            "manifest.chrome.json",
            "manifest.firefox.json",
        ),
        ({"src/manifest.json": None, "src/manifest-firefox.json": None}, None, "src/manifest-firefox.json"),
        ({"manifest.json": None, "manifest.firefox.json": '{"background": {}}'}, None, None),
        ({"manifest.json": None, "dist/manifest.json": None}, None, None),
        ({"dist/manifest.json": None, "package.json": package(build="cp"), "manifest.json": None}, None, None),
        (
            {
                "a/manifest.json": None,
                "b/manifest.json": None,
                "orchestrator.toml": '[build]\noutput = "a"\n[build.firefox]\noutput = "b"',
            },
            "a",
            "b",
        ),
    ],
)
def test_each_browsers_extension_is_found(tmp_path, files, chromium, firefox):
    make(tmp_path, files)
    assert [read_source(tmp_path, family).found_at for family in ("chromium", "firefox")] == [chromium, firefox]


def test_an_output_that_is_old_or_of_another_version_is_warned_of(tmp_path):
    files = {
        "dist/chrome/manifest.json": None,
        "dist/firefox/manifest.json": manifest(version="0.9"),
        "src/app.vue": "",
        "written-by-the-build.d.ts": "",
    }
    assert read_source(make(tmp_path, files)).notices == (
        "dist/chrome is older than src/app.vue: build it again, or give --build.",
        "dist/chrome has version 1.0, and dist/firefox has 0.9: build both again.",
    )


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (TEMPLATE, "npm install && npm run build"),
        ({"package.json": package("wxt"), "wxt.config.ts": "", "node_modules/wxt/a": ""}, "`npx wxt build`"),
        (
            {
                "package.json": package(build="parcel build x"),
                "yarn.lock": "",
                "source/manifest.json": manifest(background={"service_worker": "a.ts"}),
                "source/a.ts": "",
            },
            "yarn install && yarn run build",
        ),
        (
            {
                "package.json": package("rollup", build="rollup -c"),
                "rollup.config.mjs": "",
                "manifest.json": manifest(action={"default_popup": "popup.html"}),
                "popup.html": '<script type="module" src="popup.js"></script>',
                "popup.js": "import 'marked';",
            },
            "npm install && npm run build",
        ),
    ],
)
def test_a_project_that_is_not_built_is_unjudged_and_told_once_what_to_type(tmp_path, files, command):
    ran = run_in_process("verify", "--engine", "chromium", "--json", cwd=make(tmp_path, files))
    assert (ran.code, ran.json["error"]["code"], ran.err.count(command)) == (3, "not-built", 1), ran.err


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        (
            {"package.json": package(build="a", build_chrome="b", build_firefox="c"), "pnpm-lock.yaml": ""},
            ["pnpm run build:chrome", "pnpm run build:firefox"],
        ),
        (
            {"package.json": package("wxt", build="wxt build"), "bun.lock": ""},
            ["bun run build", "wxt build --browser firefox"],
        ),
        ({"package.json": package("plasmo")}, ["plasmo build", "plasmo build --target=firefox-mv2"]),
        ({"package.json": package("@crxjs/vite-plugin")}, ["vite build", "vite build"]),
        ({"orchestrator.toml": '[build]\ncommand = {chrome = "make a", firefox = "make b"}'}, ["make a", "make b"]),
        ({"package.json": "not JSON"}, [None, None]),
    ],
)
def test_the_build_command_is_the_projects_own(tmp_path, files, commands):
    assert [build_command(make(tmp_path, files), family) for family in ("chromium", "firefox")] == commands


@pytest.mark.parametrize(
    ("wanted", "is_too_old"),
    [
        (">=22", True),
        ("^20.19.0 || >=22.12.0", True),
        ("^20.10 || >=22", False),
        (">= 18.0", False),
        ("16.x", False),
        ("*", False),
    ],
)
def test_a_newer_node_is_fetched_only_when_that_would_help(wanted, is_too_old):
    assert _is_too_old("20.11.0", wanted) is is_too_old


def writing(name):
    return f"rm -rf dist; mkdir dist; sed s/NAME/{name}/ template.json > dist/manifest.json"


@pytest.mark.parametrize(
    ("table", "error", "words"),
    [
        (
            'command = "echo missing semicolon; exit 7"',
            BuildError,
            "ended with status 7. Its last lines:\n  missing semicolon",
        ),
        ('command = "true"\noutput = "www"', BuildError, "wrote no whole extension"),
        ('output = "../elsewhere"', UsageError, "inside the project"),
        ('comand = "make"', UsageError, "build.comand in orchestrator.toml is wrong"),
    ],
)
def test_a_build_that_fails_says_how(tmp_path, table, error, words):
    make(tmp_path, {"orchestrator.toml": f"[build]\n{table}"})
    with closing(OwnBuild(tmp_path, environment(), print)) as own, pytest.raises(error, match=words):
        own.run(ENGINES)


def test_no_command_runs_without_the_flag_or_with_a_stores_secret(tmp_path):
    command = f"echo secret={''.join(f'${name}' for name in CREDENTIALS)} > ran; {writing('A')}"
    make(tmp_path, {"template.json": None, "orchestrator.toml": f'[build]\ncommand = "{command}"'})
    assert (run_in_process("download", cwd=tmp_path).code, (tmp_path / "ran").exists()) == (3, False)
    assert run_in_process("download", "--build", cwd=tmp_path, **dict.fromkeys(CREDENTIALS, "s3cret")).code == 0
    assert (tmp_path / "ran").read_text() == "secret=\n"


def test_a_followed_build_runs_after_a_save_and_not_after_its_own_writes(tmp_path):
    command = f"echo >> runs; date +%N > stamp.json; {writing('A')}"
    make(tmp_path, {"template.json": None, "orchestrator.toml": f'[build]\ncommand = "{command}"'})
    with closing(FollowedBuild(tmp_path, ENGINES, environment(), print)) as followed:
        for _ in range(4):
            followed.outputs()
        settled = len((tmp_path / "runs").read_text())
        (tmp_path / "template.json").write_text(manifest(version="2"))
        for _ in range(3):
            followed.outputs()
    assert (settled, len((tmp_path / "runs").read_text())) == (2, 3)


def test_a_less_file_that_a_page_links_is_warned_of(tmp_path):
    files = {"popup.html": page("popup.js", '<link rel="stylesheet" href="look.less">'), "look.less": "@a: red;"}
    with closing(Builder(write_extension(tmp_path, popup="", files=files), {})) as builder:
        [finding] = builder.build("chromium", None).findings
    assert (finding.file, finding.line, "No browser reads look.less" in finding.message) == ("popup.html", 4, True)


def test_a_browser_gets_no_warning_about_the_others_prefixed_keys(tmp_path):
    keys = {"chromium:manifest_version": 3, "firefox:manifest_version": 2, "name": "A", "version": "1", "action": {}}
    with closing(Builder(make(tmp_path, {"manifest.json": json.dumps(keys)}), {})) as builder:
        assert [bool(builder.build(family, None).findings) for family in ("chromium", "firefox")] == [False, True]
