"""`--build` takes what the build has just written, and gives the project's code none of our keys."""

import json
import os
import sys
import zipfile
from contextlib import closing

import pytest

from orchestrator.agent.settings import KEY
from orchestrator.build.builder import Builder
from orchestrator.build.compile.npm import Npm
from orchestrator.build.project.following import FollowedBuild
from orchestrator.build.project.own_build import OwnBuild
from orchestrator.build.source import read_source
from orchestrator.errors import BuildError, NotBuilt
from orchestrator.publish.account import CREDENTIALS
from tests.build.test_projects import make, manifest, package
from tests.in_process import run_in_process
from tests.support import ENGINES, environment

WORKER = {"background": {"service_worker": "dist/worker.js"}}


def writes(folder, name, **keys):
    return f"mkdir -p {folder}; echo '{manifest(name=name, **keys)}' > {folder}/manifest.json"


def table(chromium, firefox=None):
    commands = {"chromium": chromium, "firefox": firefox or chromium}
    return "".join(f"[build.{family}]\ncommand = {json.dumps(one)}\n" for family, one in commands.items())


def built(root, families=ENGINES):
    """The name of each browser's extension, and where it was found."""
    with closing(OwnBuild(root, environment(), print)) as own:
        made = own.run(families)
        with closing(Builder(root, {}, outputs=lambda: made)) as builder:
            builds = [builder.build(family, None) for family in families]
            return [(build.name, build.source.found_at) for build in builds]


def test_no_key_reaches_an_install_or_a_build(tmp_path):
    names = [KEY, "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "OPENAI_CUSTOM_HEADERS", *CREDENTIALS]
    keys = {name: f"private-value-{number}" for number, name in enumerate(names)}
    keys["VITE_HEADER"] = f"Bearer {keys['OPENAI_API_KEY']}"
    scripts = {"postinstall": "env > installed", "build": f"env > built; {writes('dist', 'A')}"}
    described = {"scripts": scripts, "dependencies": {"ours": "file:lib"}}
    make(tmp_path, {"package.json": json.dumps(described), "lib/package.json": "{}"})
    ran = run_in_process("download", "--build", cwd=tmp_path, THEIR_OWN_KEY="wanted", **keys)
    assert (ran.code, "does not get VITE_HEADER" in ran.err) == (0, True), ran.err
    for seen in ((tmp_path / name).read_text() for name in ("installed", "built")):
        assert ("private-value" in seen, "THEIR_OWN_KEY=wanted" in seen) == (False, True)
    assert Npm({**keys, "HOME": "/"}, print).env == {"HOME": "/"}


def test_a_watcher_gets_no_key_and_is_followed_wherever_it_writes(tmp_path):
    command = f"env > seen; {writes('a/b/www', 'A')}; cat"
    make(tmp_path, {"orchestrator.toml": f"[build]\nwatch = {json.dumps(command)}"})
    with closing(FollowedBuild(tmp_path, ENGINES, environment(**{KEY: "private-value"}), print)) as followed:
        assert [output.name for output in followed.outputs()] == ["a/b/www/", "a/b/www/"]
    assert "private-value" not in (tmp_path / "seen").read_text()


@pytest.mark.parametrize(
    ("files", "commands", "expected"),
    [
        pytest.param(
            {".output/firefox-mv3/manifest.json": None},
            [writes(".output/chrome-mv3", "C"), writes(".output/firefox-mv2", "F", manifest_version=2)],
            [("C", ".output/chrome-mv3"), ("F", ".output/firefox-mv2")],
            id="a leftover of another version",
        ),
        pytest.param(
            {"dist/chrome/manifest.json": None, "dist/firefox/manifest.json": None},
            [writes("build", "B")],
            [("B", "build"), ("B", "build")],
            id="leftovers that name the browsers",
        ),
        pytest.param(
            {"dist/chrome/manifest.json": None, "dist/chrome/a.js": "", "dist/firefox/manifest.json": None},
            ["echo 1 > dist/chrome/a.js"],
            [("A", "dist/chrome"), ("A", "dist/firefox")],
            id="a build that skips unchanged files",
        ),
        pytest.param({"dist/manifest.json": None}, ["true"], [("A", "dist")] * 2, id="nothing to do"),
        pytest.param(
            {},
            [f"{writes('chrome-addon/x/y/z/chrome', 'C')}; {writes('chrome-addon/x/y/z/firefox', 'F')}"],
            [("C", "chrome-addon/x/y/z/chrome"), ("F", "chrome-addon/x/y/z/firefox")],
            id="deep, and with no usual name",
        ),
        pytest.param(
            {},
            [f"{writes('dist/addon', 'E')}; echo {{}} > dist/manifest.json; {writes('.tmp', 'T')}"],
            [("E", "dist/addon")] * 2,
            id="beside a web app's manifest and a temporary copy",
        ),
        pytest.param(
            {"src/manifest.json": None},
            [writes("dist", "C"), writes("dist", "F")],
            [("C", "dist"), ("F", "dist")],
            id="both into one folder",
        ),
        pytest.param(
            {"manifest.json": manifest(**WORKER)},
            [f"mkdir -p dist; touch dist/worker.js; {writes('.', name, **WORKER)}" for name in "CF"],
            [("C", None), ("F", None)],
            id="both among the sources",
        ),
        pytest.param(
            {},
            [f"{writes('t', 'Z')}; cd t; {sys.executable} -m zipfile -c ../a.zip manifest.json; cd ..; rm -r t"],
            [("Z", "a.zip")] * 2,
            id="only a zip",
        ),
    ],
)
def test_what_the_build_has_just_written_is_taken(tmp_path, files, commands, expected):
    assert built(make(tmp_path, {**files, "orchestrator.toml": table(*commands)})) == expected


def test_an_output_above_the_project_is_taken(tmp_path):
    make(tmp_path, {".git/HEAD": "", "apps/a/orchestrator.toml": table(writes("../../dist/a", "B"))})
    assert built(tmp_path / "apps/a") == [("B", "../../dist/a")] * 2


def test_each_zip_gets_its_own_build_and_a_later_command_never_gives_chromium_firefoxs(tmp_path):
    for_firefox = writes("dist", "F", browser_specific_settings={"gecko": {"id": "a@b"}})
    make(tmp_path, {"package.json": package(build_chrome=writes("dist", "C"), build_firefox=for_firefox)})
    files = run_in_process("download", "--build", "--json", cwd=tmp_path).json["files"]
    names = [json.loads(zipfile.ZipFile(tmp_path / one["path"]).read("manifest.json"))["name"] for one in files]
    assert (names, built(tmp_path, ["firefox"])) == (["C", "F"], [("F", "dist")])
    with pytest.raises(NotBuilt, match=r"dist holds Firefox's build.*npm run build:chrome"):
        read_source(tmp_path, "chromium")


def test_without_the_flag_the_later_of_two_outputs_is_taken(tmp_path):
    files = {"out/firefox-mv3/manifest.json": None, "out/firefox-mv2/manifest.json": manifest(manifest_version=2)}
    assert read_source(make(tmp_path, files), "firefox").found_at == "out/firefox-mv3"
    os.utime(tmp_path / "out/firefox-mv2/manifest.json")
    assert read_source(tmp_path, "firefox").found_at == "out/firefox-mv2"


def test_without_the_flag_a_deep_output_is_found_but_not_a_samples(tmp_path):
    make(tmp_path, {"package.json": package(build="x"), "examples/a/dist/manifest.json": None})
    with pytest.raises(NotBuilt):
        read_source(tmp_path)
    make(tmp_path, {f"a/b/dist/{name}/manifest.json": None for name in ("chrome", "firefox")})
    sources = [read_source(tmp_path, family) for family in ENGINES]
    assert [(one.found_at, one.notices) for one in sources] == [("a/b/dist/chrome", ()), ("a/b/dist/firefox", ())]


@pytest.mark.parametrize(
    ("name", "text", "command"),
    [
        ("build.sh", "{}", "bash build.sh"),
        ("scripts/build.sh", "{}", "bash scripts/build.sh"),
        ("Makefile", "X := 1\nhelp:\n\tfalse\nbuild:\n\t{}\n", "make build"),
    ],
)
def test_a_script_or_makefile_builds_a_project_that_needs_it(tmp_path, name, text, command):
    make(tmp_path, {"src/manifest.json": manifest(**WORKER), name: text.format(writes("build-x", "B"))})
    with pytest.raises(NotBuilt, match=rf"src/dist/worker\.js is missing.*`{command}`"):
        read_source(tmp_path)
    if name != "Makefile":  # A bare machine has no make.
        assert built(tmp_path) == [("B", "build-x")] * 2


def test_a_script_is_not_run_for_an_extension_that_needs_no_build(tmp_path):
    assert built(make(tmp_path, {"manifest.json": None, "build.sh": "exit 1"})) == [("A", None)] * 2


@pytest.mark.parametrize("script", ["cp", "webpack"])
def test_a_file_that_a_built_project_lacks_is_the_manifests_fault(tmp_path, script):
    make(tmp_path, {"manifest.json": manifest(**WORKER), "package.json": package(build=script), "dist/new.js": ""})
    with closing(Builder(tmp_path, {})) as builder, pytest.raises(BuildError, match=r"dist/worker\.js") as raised:
        builder.build("chromium", None)
    assert raised.value.code == "missing-file"


@pytest.mark.parametrize(("command", "code"), [("touch other.js", "missing-file"), ("true", "build-failed")])
def test_a_file_that_the_build_did_not_write_is_named(tmp_path, command, code):
    make(tmp_path, {"manifest.json": manifest(**WORKER), "orchestrator.toml": table(command)})
    with pytest.raises(BuildError, match=r"dist/worker\.js") as raised:
        built(tmp_path)
    assert raised.value.code == code


def test_a_project_that_was_built_for_the_other_browser_only_is_not_built(tmp_path):
    scripts = package(build_chrome="a", build_firefox="b")
    make(tmp_path, {"manifest.json": manifest(**WORKER), "package.json": scripts, "dist/for-firefox.js": ""})
    with pytest.raises(NotBuilt, match=r"dist/worker\.js is missing"):
        read_source(tmp_path)


def test_an_extension_beside_a_site_gets_its_own_build(tmp_path):
    files = {"addon/package.json": package(build=writes("dist", "B")), "addon/src/manifest.json": None}
    assert built(make(tmp_path, {"package.json": package(build="false"), **files})) == [("B", "addon/dist")] * 2


def test_a_shared_output_is_known_by_the_manifest_that_was_copied_into_it(tmp_path):
    files = {f"src/manifest.{name}.json": manifest(name=name) for name in ("chrome", "firefox")}
    files["package.json"] = package(build_chrome="a", build_firefox="b")
    make(tmp_path, {**files, "dist/manifest.json": manifest(name="chrome")})
    assert read_source(tmp_path, "chromium").notices == ()
    assert "does not look like Firefox's own build" in read_source(tmp_path, "firefox").notices[0]
    (tmp_path / "dist/manifest.json").write_text(manifest(name="firefox", version="2"))
    assert read_source(tmp_path, "firefox").notices == ()
    with pytest.raises(NotBuilt, match="dist holds Firefox's build"):
        read_source(tmp_path, "chromium")


def test_an_install_is_run_again_after_it_has_failed_and_not_after_it_has_worked(tmp_path):
    scripts = {"postinstall": "echo >> installs; test -e mended", "build": writes("dist", "B")}
    described = {"scripts": scripts, "dependencies": {"ours": "file:lib"}}
    make(tmp_path, {"package.json": json.dumps(described), "lib/package.json": "{}"})
    with pytest.raises(BuildError, match="Installing the project's packages failed"):
        built(tmp_path)
    (tmp_path / "mended").touch()
    assert (built(tmp_path), (tmp_path / "installs").read_text()) == (built(tmp_path), "\n\n")


def test_without_the_flag_an_output_of_any_name_is_found_if_git_ignores_it(tmp_path):
    files = {"src/manifest.json": manifest(**WORKER), "addon/manifest.json": None}
    make(tmp_path, {"package.json": package(build="x"), **files})
    with pytest.raises(NotBuilt):
        read_source(tmp_path)
    assert read_source(make(tmp_path, {".gitignore": "/addon"})).found_at == "addon"


def test_a_project_that_builds_among_its_sources_ships_no_settings_of_its_tools(tmp_path):
    tools = {"package.json": package(build="rollup -c"), "rollup.config.js": "", "manifest.firefox.json": None}
    make(tmp_path, {"manifest.json": manifest(**WORKER), "dist/worker.js": "", "app.config.js": "", **tools})
    assert set(read_source(tmp_path).files) == {"manifest.json", "dist/worker.js", "app.config.js"}


@pytest.mark.parametrize("files", [{"source/manifest.json": None}, {"node_modules/plasmo/package.json": "{}"}])
def test_a_companion_package_is_not_taken_for_the_extension_at_the_top(tmp_path, files):
    needs = ["plasmo"] if "source/manifest.json" not in files else []
    companion = {"helper/package.json": package(build="false"), "helper/manifest.json": None}
    make(tmp_path, {"package.json": package(*needs, build=writes("dist", "B")), **companion, **files})
    assert built(tmp_path, ["chromium"]) == [("B", "dist")]
