"""The starters, and the command that copies one."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from orchestrator.errors import Refusal
from orchestrator.starters.catalog import starters
from orchestrator.starters.replies import start_project
from orchestrator.starters.scaffold import copy_starter
from orchestrator.starters.search import search
from tests.in_process import run_in_process
from tests.support import COUNTER, ENGINES, ROOT, verify_each

STARTERS = {starter.slug: starter for starter in starters()}

# Text that only a starter's own script can have put there.
SIGNS_OF_LIFE = {
    "content-script": ("content", "1 min read"),
    "react-popup": ("popup", "0 to read"),
    "side-panel": ("side-panel", "example.com"),
    "new-tab": ("newtab", r"\d:\d\d"),
    "devtools-panel": ("devtools", "7 of 7 checks pass"),
    "context-menu": ("popup", "Select some text"),
}


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    top = tmp_path_factory.mktemp("starters")
    for slug in STARTERS:
        (top / slug).mkdir()
        start_project(top / slug, slug)
    return verify_each([top / slug for slug in STARTERS], "--strict")


@pytest.mark.browser
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("slug", STARTERS)
def test_each_starter_passes_strictly_with_no_warning(verdicts, slug, engine):
    result = verdicts[slug][engine]
    assert (result["verdict"], result["errors"], result["warnings"]) == ("PASS", [], [])
    if slug in SIGNS_OF_LIFE:
        surface, sign = SIGNS_OF_LIFE[slug]
        assert re.search(sign, result["surfaces"][surface]["text"])


def test_the_list_has_every_folder_and_needs_no_empty_workspace():
    listed = run_in_process("template", "list", "--json").json["templates"]
    assert {row["slug"] for row in listed} == {folder.name for folder in COUNTER.parent.iterdir() if folder.is_dir()}
    assert [line.split()[0] for line in run_in_process("template").out.splitlines()] == [row["slug"] for row in listed]


def test_the_wheel_carries_every_starter(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    packed = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    for slug, starter in STARTERS.items():
        (tmp_path / slug).mkdir()
        wanted = {f"orchestrator/_fixtures/templates/{slug}/{name}" for name in copy_starter(starter, tmp_path / slug)}
        assert wanted - packed == set()


def test_the_react_starter_pins_its_packages():
    folder = STARTERS["react-popup"].folder
    package = json.loads((folder / "package.json").read_text())
    versions = {**package["dependencies"], **package["devDependencies"]}
    assert all(re.fullmatch(r"\d+\.\d+\.\d+", version) for version in versions.values()), versions
    assert list(folder.glob("*lock*")) == []


@pytest.mark.parametrize(
    ("asked", "slug"),
    [
        ("Side Panel", "side-panel"),
        ("sidepanel", "side-panel"),
        ("quote keeper", "context-menu"),
        ("a popup that counts clicks", "counter"),
        ("react", "react-popup"),
        ("typscript", "react-popup"),
        ("a React popup with TypeScript", "react-popup"),
        ("take notes in a sidebar", "side-panel"),
        ("I want an extension that blocks distracting sites", "options"),
        ("settings page", "options"),
        ("new tab page with a clock", "new-tab"),
        ("right-click menu", "context-menu"),
        ("devtools", "devtools-panel"),
        ("inject a script into pages", "content-script"),
        ("close duplicate tabs", "shortcut"),
    ],
)
def test_words_find_their_starter(asked, slug):
    assert search(asked, starters()).fit == STARTERS[slug]


@pytest.mark.parametrize(
    "asked",
    ["popup", "panel", "react sidebar", "a crypto wallet with price alerts and a badge", "the", "天気", "../pages"],
)
def test_vague_or_foreign_words_choose_nothing(asked):
    assert search(asked, starters()).fit is None


def test_several_words_need_no_quotes(tmp_path):
    ran = run_in_process("-C", tmp_path, "template", "count", "my", "clicks", "--json")
    assert (ran.code, ran.json["template"]["slug"]) == (0, "counter")
    shutil.rmtree(tmp_path / ".orchestrator")
    assert contents(tmp_path) == {name: (COUNTER / name).read_bytes() for name in ran.json["files"]}
    assert "manifest.json" in ran.json["files"]


def test_words_that_fit_nothing_get_three_suggestions(tmp_path):
    ran = run_in_process("-C", tmp_path, "template", "weather", "forecast", "panel", "--json")
    assert (ran.code, ran.json["error"]["code"]) == (1, "no-template")
    assert [row["slug"] for row in ran.json["suggestions"]] == ["side-panel", "devtools-panel", "counter"]
    assert list(tmp_path.iterdir()) == []


def test_housekeeping_counts_as_empty_and_is_kept(tmp_path):
    own = dict.fromkeys([".git/HEAD", ".orchestrator/log", ".DS_Store", "Thumbs.db", ".gitignore"], b"mine")
    for name, content in own.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    assert "src/App.tsx" in start_project(tmp_path, "react-popup").data["files"]
    assert own.items() <= contents(tmp_path).items()


@pytest.mark.parametrize("name", ["popup.js", "README.md", ".env", ".hidden", "node_modules", "line\nbreak"])
def test_a_workspace_with_anything_else_is_left_alone(tmp_path, name):
    (tmp_path / name).write_bytes(b"mine")
    ran = run_in_process("-C", tmp_path, "template", "counter")
    assert (ran.code, ran.err.partition(":")[0], ran.err.count("\n")) == (1, "workspace-not-empty", 1)
    assert contents(tmp_path) == {name: b"mine"}


def test_a_copy_that_fails_is_undone(tmp_path, monkeypatch):
    opening = Path.open

    def open_until_full(path, mode="r", *rest, **options):
        if path == tmp_path / "src" / "manifest.json":
            raise OSError(28, "No space left on device")
        return opening(path, mode, *rest, **options)

    monkeypatch.setattr(Path, "open", open_until_full)
    with pytest.raises(Refusal, match="No space left"):
        start_project(tmp_path, "react-popup")
    assert list(tmp_path.iterdir()) == []
