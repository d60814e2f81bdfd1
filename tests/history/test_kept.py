"""The stores outlast git's cleaning, follow a move, and are never shared with a copy."""

import os
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from ipaddress import ip_address
from pathlib import Path

import pytest

from orchestrator.frontends.terminal.recall import Recall
from orchestrator.history.api import History
from orchestrator.publish.journal import Attempt, Journal
from orchestrator.share.store import make_share_folder, share_folders
from orchestrator.workspace.given_files import given_files, record_given_file
from orchestrator.workspace.kept.folder import kept_folder
from tests.history.support import prompts, put
from tests.in_process import run_in_process

CLEANINGS = ["clean -xdf", "clean -xdff", "stash -a"]
UPLOAD = Attempt("abc", "received", upload="u1")


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("ORCHESTRATOR_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


def git(folder, words, *more):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    subprocess.run(["git", *identity, *words.split(), *more], cwd=folder, env=env, check=True, capture_output=True)


def repository(top):
    for words in ("init", "add .", "commit --allow-empty -m first"):
        git(top, words)
    return top


def laid_out(tmp_path, layout):
    """The folder that holds it all, and the workspace."""
    top = put(tmp_path / "project", {"a.js": "0", "ext/a.js": "0"})
    if layout != "plain":
        repository(top)
    if layout == "worktree":
        git(top, "worktree add", str(top := tmp_path / "branch"))
    return top, top / "ext" if layout == "subfolder" else top


def fill(workspace):
    History(put(workspace, {"a.js": "mine"})).checkpoint("first")
    Journal(workspace, "store").note(UPLOAD)
    Recall(workspace, {}).store_string("verify")
    record_given_file(workspace, workspace / "page.html")
    shares = make_share_folder(workspace, ip_address("127.0.0.1"))
    with shares.changing():
        shares.add({"index.html": b"report"}, "abc", "PASS")


def messages(workspace):
    return [one.message for one in reversed(History(workspace).checkpoints())]


def assert_whole(workspace):
    assert (messages(workspace), History(workspace).read(1, "a.js")) == (["first"], b"mine")
    assert Journal(workspace, "store").last("abc") == UPLOAD
    assert list(Recall(workspace, {}).load_history_strings()) == ["verify"]
    assert "page.html" in given_files(workspace)
    [shares] = share_folders(workspace)
    assert [shares.file(one, "index.html").read_bytes() for one in shares.shares()] == [b"report"]


def move_to_another_disk(source, target):
    shutil.copytree(source, target)
    shutil.rmtree(source)
    return target


@pytest.mark.parametrize("cleaning", CLEANINGS)
@pytest.mark.parametrize("layout", ["top", "subfolder", "worktree"])
def test_cleaning_a_repository_loses_nothing_even_with_no_spare(tmp_path, data, layout, cleaning):
    top, workspace = laid_out(tmp_path, layout)
    fill(workspace)
    git(top, cleaning)
    shutil.rmtree(data)
    assert_whole(workspace)


@pytest.mark.parametrize("can_link", [True, False], ids=["one disk", "two disks"])
@pytest.mark.parametrize("cleaning", CLEANINGS)
@pytest.mark.parametrize("below", ["", "ext"])
def test_a_folder_that_becomes_a_repository_and_is_cleaned_at_once(tmp_path, monkeypatch, below, cleaning, can_link):
    def across_disks(*_):
        raise OSError("Invalid cross-device link")

    if not can_link:
        monkeypatch.setattr(Path, "hardlink_to", across_disks)
    top, _ = laid_out(tmp_path, "plain")
    fill(top / below)
    git(repository(top), cleaning)
    assert not (top / below / ".orchestrator").exists()
    assert_whole(top / below)


@pytest.mark.parametrize("repository_first", [True, False])
def test_an_extension_that_git_deleted_whole_is_restored_into_a_new_folder(tmp_path, repository_first):
    top, _ = laid_out(tmp_path, "top" if repository_first else "plain")
    fill(top / "new")
    git(top, "init")
    git(top, "clean -xdf")
    (top / "new").mkdir()
    History(top / "new").restore(1)
    assert (top / "new" / "a.js").read_text() == "mine"


@pytest.mark.parametrize("layout", ["top", "subfolder"])
def test_a_stash_pops_after_the_history_was_used(tmp_path, layout):
    top, workspace = laid_out(tmp_path, layout)
    fill(workspace)
    git(top, "stash -a")
    History(workspace).checkpoint("stashed")
    git(top, "stash pop")
    assert messages(workspace) == ["first", "stashed"]


def test_a_history_that_a_stash_brings_back_replaces_nothing_and_is_named(tmp_path):
    top, _ = laid_out(tmp_path, "plain")
    fill(top)
    git(repository(top), "stash -a")
    History(top).checkpoint("stashed")
    git(top, "stash pop")
    ran = run_in_process("-C", top, "checkpoints")
    assert "stashed" in ran.out and f"{top}/.orchestrator/history.db is another history" in ran.err


@pytest.mark.parametrize("layout", ["plain", "top", "subfolder"])
def test_a_project_moved_to_another_computer(tmp_path, data, layout):
    top, workspace = laid_out(tmp_path, layout)
    fill(workspace)
    shutil.rmtree(data)
    assert_whole(move_to_another_disk(top, tmp_path / "far") / workspace.relative_to(top))


@pytest.mark.parametrize("target", ["project/renamed", "outside"])
def test_a_subfolder_that_is_cleaned_and_then_moved(tmp_path, target):
    top, workspace = laid_out(tmp_path, "subfolder")
    fill(workspace)
    git(top, "clean -xdff")
    assert_whole(workspace.rename(tmp_path / target))
    assert messages(put(workspace, {"a.js": "another"})) == []


def test_a_subfolder_moved_to_another_disk_and_a_worktree_moved_by_git(tmp_path):
    top, worktree = laid_out(tmp_path, "worktree")
    fill(worktree / "ext")
    assert_whole(move_to_another_disk(worktree / "ext", tmp_path / "far"))
    assert messages(worktree) == []
    fill(worktree)
    git(top, "worktree move . ../moved")
    assert_whole(tmp_path / "moved")
    assert messages(tmp_path / "project") == []


def test_a_repository_is_deleted_and_one_is_made_inside_another(tmp_path):
    _, workspace = laid_out(tmp_path, "subfolder")
    fill(workspace)
    git(repository(workspace), "clean -xdff")
    assert_whole(workspace)
    assert kept_folder(workspace).is_relative_to(workspace / ".git")
    for top in (workspace, workspace.parent):
        shutil.rmtree(top / ".git")
    assert_whole(workspace)


@pytest.mark.parametrize("layout", ["plain", "top", "subfolder", "worktree"])
def test_a_copy_has_a_history_of_its_own(tmp_path, layout):
    _, workspace = laid_out(tmp_path, layout)
    fill(workspace)
    copy = shutil.copytree(workspace, workspace.with_name("copy"))
    assert_whole(copy)
    History(put(copy, {"a.js": "other"})).checkpoint("in the copy")
    Journal(copy, "store").note(None)
    assert_whole(workspace)
    History(workspace).checkpoint("in the original")
    assert messages(copy) == ["first", "in the copy"]


def test_a_new_folder_at_an_old_path_starts_with_nothing(tmp_path):
    top, _ = laid_out(tmp_path, "plain")
    fill(top)
    shutil.rmtree(top)
    assert messages(put(top, {"a.js": "new"})) == messages(repository(top)) == []
    assert not (top / ".orchestrator").exists() and not (top / ".git" / "orchestrator").exists()


def test_what_was_removed_on_purpose_does_not_come_back(tmp_path):
    top, _ = laid_out(tmp_path, "plain")
    fill(top)
    assert run_in_process("-C", top, "share", "--revoke").code == 0
    (top / ".orchestrator" / "history.db").unlink()
    History(top).checkpoint("again")
    git(repository(top), "clean -xdf")
    assert (messages(top), [one for shares in share_folders(top) for one in shares.shares()]) == (["again"], [])


def test_a_store_of_format_1_is_moved_whole_by_whichever_thread_comes_first(tmp_path):
    top, _ = laid_out(tmp_path, "top")
    put(top, {".orchestrator/terminal-history.json": '{"format": 1, "lines": ["build"]}'})
    with closing(sqlite3.connect(top / ".orchestrator" / "history.db")) as db:
        db.executescript(Path(__file__).with_name("format-1.sql").read_text("utf-8"))
    stored = (top / ".orchestrator" / "history.db").read_bytes()
    with ThreadPoolExecutor(4) as pool:
        [folder] = set(pool.map(kept_folder, [top] * 4))
    assert (folder / "history.db").read_bytes() == stored and not (top / ".orchestrator" / "history.db").exists()
    git(top, "clean -xdff")
    assert (len(messages(top)), prompts(History(top))) == (14, ["two"])
    assert list(Recall(top, {}).load_history_strings()) == ["build"]


def test_a_move_that_fails_leaves_the_stores_in_use_where_they_are(tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    top, _ = laid_out(tmp_path, "plain")
    fill(top)
    repository(top)
    with monkeypatch.context() as patched:
        patched.setattr(shutil, "copy2", full_disk)
        History(top).checkpoint("second")
    assert (messages(top), kept_folder(top).parent) == (["first", "second"], top / ".git" / "orchestrator")


def test_a_turn_goes_on_while_its_folder_becomes_a_repository(tmp_path):
    top, _ = laid_out(tmp_path, "plain")
    with History(top).begin_turn("one") as turn:
        repository(top)
        assert History(top).conversation().turns[0].state == "running"
        turn.end("done")
    assert History(top).conversation().turns[0].state == "done" and kept_folder(top).is_relative_to(top / ".git")


def test_a_data_folder_that_cannot_be_used_stops_nothing(tmp_path, data):
    data.write_text("a file")
    top, _ = laid_out(tmp_path, "plain")
    fill(top)
    assert_whole(top)


def test_a_deleted_workspaces_spare_goes_after_a_month(tmp_path, data):
    def spares_after_using(name):
        History(put(tmp_path / name, {"a.js": "1"})).checkpoint("first")
        return len(list(data.glob("spares/*")))

    spares_after_using("gone")
    shutil.rmtree(tmp_path / "gone")
    assert spares_after_using("second") == 2
    for file in data.glob("spares/*/*"):
        os.utime(file, (0, 0))
    assert spares_after_using("third") == 2
