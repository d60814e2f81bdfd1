"""`download`: what the zips hold, that they never vary, and that each is the package that was judged."""

import hashlib
import json
import os
import shutil
import subprocess
import zipfile
from contextlib import closing

import pytest

from orchestrator.build.builder import Builder
from orchestrator.release.download import download_packages, download_source
from orchestrator.release.names import zip_name
from orchestrator.starters.catalog import starters
from orchestrator.starters.replies import start_project
from orchestrator.workspace.out import replacing
from orchestrator.workspace.settings import Settings
from tests.in_process import context_for, run_in_process
from tests.support import AHEAD_OF_A_WORKER, COUNTER, ENGINES, PROGRAM, environment, write_extension

SLUGS = [starter.slug for starter in starters()]


def started(folder, slug):
    folder.mkdir(parents=True)
    start_project(folder, slug)
    return folder


def packages(folder):
    return download_packages(context_for(folder, environment()), Settings()).data["files"]


def built(path, engine):
    with closing(Builder(path, environment())) as builder:
        return builder.build(engine, None)


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture
def counter(tmp_path):
    return started(tmp_path / "counter", "counter")


@pytest.mark.parametrize("slug", SLUGS)
def test_each_starters_zip_is_unadapted_the_package_that_its_folder_is_judged_by(tmp_path, slug):
    """tests/workspace/test_templates.py passes each folder in both browsers."""
    folder = started(tmp_path / slug, slug)
    zips = {row["engine"]: folder / row["path"] for row in packages(folder)}
    for engine in ENGINES:
        shipped, judged = built(zips[engine], engine), built(folder, engine)
        assert (dict(shipped.files), shipped.manifest) == (dict(judged.files), judged.manifest)
        assert (shipped.adaptations, shipped.findings) == ((), ())


def test_the_reply_describes_each_zip(counter):
    chromium, firefox = files = run_in_process("-C", counter, "download", "--json").json["files"]
    assert [(row["engine"], row["path"]) for row in files] == [(e, f".out/counter-1.0.0-{e}.zip") for e in ENGINES]
    for row in files:
        content = (counter / row["path"]).read_bytes()
        assert (row["size"], row["sha256"]) == (len(content), hashlib.sha256(content).hexdigest())
    assert chromium["adaptations"] == []
    assert "background-scripts" in [change["rule"] for change in firefox["adaptations"]]
    assert "  background-scripts (same): " in run_in_process("-C", counter, "download").out


def test_the_zips_hold_the_authors_files_and_nothing_of_ours_but_the_listed_stand_ins(counter):
    chromium, firefox = (unzipped(counter / row["path"]) for row in packages(counter))
    assert chromium == {name: (COUNTER / name).read_bytes() for name in chromium}
    assert sorted(chromium) == ["background.js", "manifest.json", "popup.css", "popup.html", "popup.js"]
    assert json.loads(firefox["manifest.json"])["background"] == {"scripts": [*AHEAD_OF_A_WORKER, "background.js"]}
    authors = {name: content for name, content in firefox.items() if name not in AHEAD_OF_A_WORKER}
    assert {**authors, "manifest.json": b""} == {**chromium, "manifest.json": b""}


def test_one_engine_gets_one_zip_which_git_ignores(counter):
    subprocess.run(["git", "init", "-q", counter], check=True)
    run_in_process("-C", counter, "download", "--engine", "firefox")
    assert {path.name for path in (counter / ".out").iterdir()} == {".gitignore", "counter-1.0.0-firefox.zip"}
    assert b".out" not in subprocess.run(["git", "status", "-s"], cwd=counter, capture_output=True, check=True).stdout


def test_adaptation_follows_the_settings_as_in_verify(counter):
    (counter / "orchestrator.toml").write_text("adapt = false\n")
    chromium, firefox = run_in_process("-C", counter, "download", "--json").json["files"]
    assert (firefox["sha256"], firefox["adaptations"]) == (chromium["sha256"], [])


@pytest.mark.parametrize("kind", ["dist", "source"])
@pytest.mark.parametrize("slug", ["counter", "react-popup"])
def test_zips_do_not_depend_on_place_times_modes_or_umask(tmp_path, slug, kind):
    def digests(output):
        return {row["path"]: row["sha256"] for row in json.loads(output)["files"]}

    here, there = started(tmp_path / "here", slug), started(tmp_path / "far away" / "é" / "there", slug)
    for path in there.rglob("*"):
        path.chmod(0o700)
        os.utime(path, (86400, 86400))
    first = digests(run_in_process("-C", here, "download", kind, "--json").out)
    command = [*PROGRAM, "-C", there, "download", kind, "--json"]
    # A time zone and a umask that are unlikely to be our own.
    assert digests(subprocess.check_output(command, env=environment(TZ="EAST-14"), umask=0o067)) == first
    entries = zipfile.ZipFile(here / next(iter(first))).infolist()
    assert [entry.filename for entry in entries] == sorted(entry.filename for entry in entries)
    assert {(entry.date_time, entry.external_attr >> 16) for entry in entries} == {((1980, 1, 1, 0, 0, 0), 0o100644)}


def test_the_source_zip_rebuilds_the_same_packages(tmp_path):
    project = started(tmp_path / "project", "react-popup")
    (project / "public").mkdir()
    (project / "public" / "data.json").write_text("[]")
    first = packages(project)
    shutil.unpack_archive(project / download_source(project).data["files"][0]["path"], tmp_path / "copy")
    assert [row["sha256"] for row in packages(tmp_path / "copy")] == [row["sha256"] for row in first]


def test_the_source_zip_holds_the_project_and_no_secret(tmp_path):
    wanted = ["package.json", "public/icon.svg", "src/broken.ts", "src/manifest.json", "tsconfig.json"]
    unwanted = [".env", "src/.env.local", ".npmrc", "key.pem", "id_rsa", ".git/HEAD", "node_modules/a/a.js", ".out/old.zip", ".orchestrator/log"]  # fmt: skip
    for name in wanted + unwanted:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("{ not finished")
    [row] = run_in_process("-C", tmp_path, "download", "source", "--json").json["files"]
    assert (row["path"], row["engine"]) == (".out/extension-source.zip", None)
    assert list(unzipped(tmp_path / row["path"])) == wanted


@pytest.mark.parametrize(
    ("name", "version", "expected"),
    [
        ("Café Straße: Pro!", "1.2.3", "cafe-strasse-pro-1.2.3-firefox.zip"),
        ("../../x", "../1..2/", "x-1-2-firefox.zip"),
        ("-rf $(id)\n", 3, "rf-id-firefox.zip"),
        ("天気", None, "extension-firefox.zip"),
        ("\ud800" + "a" * 500, "1" * 500, f"{'a' * 60}-{'1' * 60}-firefox.zip"),
    ],
    ids=["accents", "paths", "shell", "no-latin", "long"],
)
def test_names_are_made_safe(name, version, expected):
    assert zip_name(name, version, "firefox") == expected


@pytest.mark.parametrize("kind", ["dist", "source"])
def test_a_folder_with_no_extension_is_refused(tmp_path, kind):
    ran = run_in_process("-C", tmp_path, "download", kind)
    assert (ran.code, ran.err.partition(":")[0], list(tmp_path.iterdir())) == (1, "no-manifest", [])


def test_a_link_out_of_the_project_is_neither_zipped_nor_passed_over(tmp_path):
    project = started(tmp_path / "project", "react-popup")
    (tmp_path / "private.txt").touch()
    (project / "notes.txt").symlink_to(tmp_path / "private.txt")
    ran = run_in_process("-C", project, "download", "source")
    assert (ran.code, ran.err.partition(":")[0], (project / ".out").exists()) == (1, "unsafe-path", False)


def test_a_fault_in_one_engines_build_writes_nothing(tmp_path):
    folder = write_extension(tmp_path / "half", manifest={"firefox:background": {"scripts": ["gone.js"]}})
    ran = run_in_process("-C", folder, "download")
    assert (ran.code, ran.err.partition(":")[0], (folder / ".out").exists()) == (1, "missing-file", False)


def test_a_name_that_unzips_as_a_path_is_refused(counter):
    (counter / "..\\up.js").touch()
    ran = run_in_process("-C", counter, "download")
    assert (ran.code, ran.err.partition(":")[0]) == (1, "unsafe-path")
    assert not (counter / ".out").exists()


def test_a_linked_out_folder_is_refused(counter, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (counter / ".out").symlink_to(tmp_path / "elsewhere")
    ran = run_in_process("-C", counter, "download")
    assert (ran.code, ran.err.partition(":")[0], list((tmp_path / "elsewhere").iterdir())) == (1, "unsafe-path", [])


def test_links_inside_the_out_folder_are_not_followed(counter, tmp_path):
    (tmp_path / "precious").write_text("kept")
    (counter / ".out").mkdir()
    (counter / ".out" / "counter-1.0.0-chromium.zip").symlink_to(tmp_path / "precious")
    (counter / ".out" / ".gitignore").symlink_to(tmp_path / "absent")
    assert zipfile.is_zipfile(counter / packages(counter)[0]["path"])
    assert ((tmp_path / "precious").read_text(), (tmp_path / "absent").exists()) == ("kept", False)


def test_an_interrupted_write_keeps_the_older_zip(tmp_path):
    (tmp_path / "a.zip").write_text("older")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "a.zip") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.zip": "older"}
