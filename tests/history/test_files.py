"""What a checkpoint holds, and what a restore touches."""

import errno
import os
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from orchestrator.build import limits
from orchestrator.history import files as files_module
from orchestrator.history.api import History
from orchestrator.workspace.kept.folder import kept_folder
from orchestrator.workspace.out import replacing
from tests.history.support import PNG, on_disk, put, refused
from tests.support import eventually

NEVER_STORED = [
    ".env",
    "src/.env.local",
    ".npmrc",
    "key.pem",
    "keys/store.p12",
    ".git/HEAD",
    "node_modules/x/index.js",
    ".out/x.zip",
    "tools/pyvenv.cfg",
    "tools/lib/x.py",
]


def test_every_kind_of_file_comes_back(history, folder):
    names = {"icon.png": PNG, "crlf.js": b"\xef\xbb\xbfa\r\n", "empty": b"", "a b/é\n.js": "x", "run.sh": "y"}
    put(folder, {**names, os.fsdecode(b"caf\xe9.js"): "z", "link": Path("run.sh"), "dangling": Path("nowhere")})
    (folder / "run.sh").chmod(0o750)
    before, first = on_disk(folder), history.checkpoint("all")
    put(folder, {**dict.fromkeys(before), "new.js": "n"})
    after = on_disk(folder)
    moved = history.restore(first.id)
    assert (on_disk(folder), moved.removed) == (before, ("new.js",))
    assert (history.read(first.id, "icon.png"), history.read(first.id, "new.js")) == (PNG, None)
    history.restore(moved.saved)
    assert on_disk(folder) == after


def test_a_file_and_a_folder_give_way_to_each_other(history, folder):
    put(folder, {"a": "file", "b/c/d.js": "deep"})
    before, first = on_disk(folder), history.checkpoint("first")
    put(folder, {"a/x/y.js": "deep", "b": "file", "new/er/z.js": "z"})
    (folder / "a" / "hollow").mkdir()
    (folder / "mine").mkdir()
    history.restore(first.id)
    assert on_disk(folder) == before
    assert sorted(path.name for path in folder.iterdir()) == [".orchestrator", "a", "b", "mine"]


def test_a_link_is_never_followed_out_of_the_workspace(history, folder, tmp_path):
    outside = put(tmp_path / "outside", {"x.js": "theirs"})
    put(folder, {"lib/x.js": "ours", "y.js": "ours"})
    before, first = on_disk(folder), history.checkpoint("first")
    put(folder, {"lib": outside, "y.js": outside / "x.js"})
    linked = history.checkpoint("linked")
    assert history.read(linked.id, "lib/x.js") is None
    history.restore(first.id)
    assert on_disk(folder) == before
    history.restore(linked.id)
    assert on_disk(folder) == {"lib": outside, "y.js": outside / "x.js"}
    assert (outside / "x.js").read_text() == "theirs"


def test_secrets_and_tools_are_neither_stored_nor_touched(history, folder):
    put(folder, {"a.js": "1", "cert.pem": "BEGIN CERTIFICATE"})
    first = history.checkpoint("first")
    put(folder, dict.fromkeys(NEVER_STORED, "PRIVATE KEY sk-123") | {"cert.pem": "PRIVATE KEY sk-123", "a.js": "2"})
    os.mkfifo(folder / "pipe")
    assert history.checkpoint("second").changed == ("a.js", "cert.pem")
    assert history.restore(first.id).spared == ("cert.pem",)
    assert {(folder / name).read_text() for name in [*NEVER_STORED, "cert.pem"]} == {"PRIVATE KEY sk-123"}
    with closing(sqlite3.connect(kept_folder(folder) / "history.db")) as db:
        stored = {zlib.decompress(blob) for (blob,) in db.execute("SELECT deflated FROM blobs")}
    assert stored == {b"1", b"2", b"BEGIN CERTIFICATE"}


def test_what_a_secret_links_to_is_not_stored(history, folder):
    put(folder, {"config/live.txt": "KEY=sk-123", "config/live.txt.md": "about", ".env": Path("config/live.txt")})
    assert history.checkpoint("first").changed == ("config/live.txt.md",)


def test_a_restore_that_would_destroy_an_unstored_file_is_undone(history, folder):
    put(folder, {"a.js": "1", "lib": "file"})
    first = history.checkpoint("first")
    put(folder, {"a.js": "2", "lib/x.js": "x", "lib/.env": "secret"})
    before = on_disk(folder)
    with refused("restore-failed", "lib/.env"):
        history.restore(first.id)
    history.checkpoints()
    assert on_disk(folder) == before


def test_a_restore_that_fills_the_disk_is_undone(history, folder, monkeypatch):
    put(folder, {"a.js": "1", "b.js": "1"})
    first = history.checkpoint("first")
    before, replacing = on_disk(put(folder, {"a.js": "2", "b.js": "2"})), Path.replace

    def until_full(path, target):
        if target.name == "b.js":
            raise OSError(errno.ENOSPC, "No space left on device")
        return replacing(path, target)

    monkeypatch.setattr(Path, "replace", until_full)
    with refused("restore-failed", "No space left"):
        history.restore(first.id)
    assert on_disk(folder) == before


@pytest.mark.parametrize("caller", ["agent", "mcp", "http"])
@pytest.mark.parametrize("settings", ["orchestrator.toml", "config/real.toml"])
def test_only_the_user_restores_the_settings(history, folder, caller, settings):
    put(folder, {"orchestrator.toml": Path(settings)} | {settings: 'ignore_errors = ["."]', "a.js": "1"})
    lax = history.checkpoint("lax")
    put(folder, {settings: "", "a.js": "2"})
    history.changes(mark_read=True)
    moved = history.restore(lax.id, caller)
    assert (moved.written, moved.spared, (folder / "orchestrator.toml").read_text()) == (("a.js",), (settings,), "")
    assert history.restore(lax.id).written == (settings,)


def test_unchanged_files_are_not_read_and_a_disguised_edit_is_seen(history, folder, monkeypatch):
    put(folder, {f"src/{number}.js": "old" for number in range(3000)})
    read, reading = [], files_module.content_of
    monkeypatch.setattr(files_module, "content_of", lambda path, info: read.append(path) or reading(path, info))
    assert history.record_edits() == 1
    eventually(lambda: read.clear() or (history.record_edits() is None and not read))
    path = folder / "src" / "7.js"
    info = path.stat()
    for text in ("new", "now", "not"):
        path.write_text(text)
        os.utime(path, ns=(info.st_atime_ns, info.st_mtime_ns))
        assert history.read(history.record_edits(), "src/7.js") == text.encode()
    assert set(read) == {path}


def test_an_unreadable_file_is_named_and_left_out(history, folder, notices, monkeypatch):
    def denied(path, info):
        raise PermissionError(errno.EACCES, "Permission denied")

    put(folder, {"a.js": "1"})
    monkeypatch.setattr(files_module, "content_of", denied)
    assert history.checkpoint("first").changed == ()
    assert notices == ["a.js cannot be read (Permission denied), so checkpoints leave it out."]


def test_a_workspace_past_the_limit_is_refused_before_it_is_read(history, folder):
    with (folder / "huge.bin").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with refused("limit-exceeded", "500 MB"):
        history.checkpoint("huge")
    assert history.checkpoints() == []


def test_a_write_that_is_under_way_is_in_no_checkpoint(tmp_path):
    with replacing(tmp_path / "a.js"):
        assert len(list(tmp_path.iterdir())) == 1
        assert not History(tmp_path).files()
