"""Stores from other releases, and damaged ones."""

import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from tests.history.support import PNG, on_disk, prompts, put, refused, take_turn


@pytest.fixture
def store(folder):
    (folder / ".orchestrator").mkdir()
    return folder / ".orchestrator" / "history.db"


def execute(store, script):
    with closing(sqlite3.connect(store)) as db:
        db.executescript(script)


def test_a_store_of_format_1_opens_whole(history, folder, store, notices):
    """format-1.sql was dumped from a real store, killed in mid-rewind. It must never be made again or edited."""
    first = {"icon.png": PNG, "caf\udce9.sh": "#!", "link": Path("icon.png")}
    put(folder, {**first, "a.js": "4", "b.js": "2", "notes.md": "mine"})
    for name in on_disk(folder).keys() - {"link"}:
        (folder / name).chmod(0o755 if name.endswith(".sh") else 0o644)
    execute(store, Path(__file__).with_name("format-1.sql").read_text("utf-8"))
    assert len(history.checkpoints()) == 14
    assert notices == ["Finished an interrupted return to checkpoint 12. The files before it are checkpoint 14."]
    assert (history.conversation().summary, prompts(history)) == ("The summary", ["two"])
    assert history.conversation().turns[0].messages == '["two"]'
    assert (history.changes().paths, [mark.path for mark in history.marks()]) == (("notes.md",), ["a.js", "b.js"])
    assert [branch.prompt for branch in history.branches()] == ["four", "three"]
    history.resume_branch(history.branches()[1].id)
    assert (prompts(history), (folder / "a.js").read_text()) == (["two", "three"], "3")
    history.resume_branch(history.branches("conversation")[0].id)
    assert prompts(history) == ["zero"]
    put(folder, dict.fromkeys(first))
    history.restore(1)
    assert on_disk(folder) == {"icon.png": (PNG, 0o644), "caf\udce9.sh": (b"#!", 0o755), "link": Path("icon.png")}
    assert take_turn(history, "five").number == 6


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda store: execute(store, "PRAGMA user_version = 2"), "history-too-new"),
        (lambda store: execute(store, "PRAGMA user_version = 0"), "history-damaged"),
        (lambda store: execute(store, "DROP TABLE versions"), "history-damaged"),
        (lambda store: execute(store, "UPDATE present SET position = '{'"), "history-damaged"),
        (lambda store: store.write_bytes(b"not a database" * 99), "history-damaged"),
        (lambda store: store.write_bytes(store.read_bytes()[:9000]), "history-damaged"),
    ],
)
def test_a_store_that_cannot_be_read_is_refused_and_left_alone(history, folder, store, spoil, code):
    history.checkpoint("first")
    put(folder, {"a.js": "1"})
    spoil(store)
    before = store.read_bytes()
    for attempt in (lambda: history.checkpoint("second"), lambda: history.restore(1), lambda: history.begin_turn("x")):
        with refused(code, str(store)):
            attempt()
    assert (store.read_bytes(), list(on_disk(folder))) == (before, ["a.js"])


@pytest.mark.parametrize("spoilt", [b"1", b"2"])
def test_no_file_is_replaced_unless_both_versions_are_sound(history, folder, store, spoilt):
    for content in (b"1", b"2"):
        put(folder, {"a.js": content})
        history.checkpoint("next")
    wrong, right = zlib.compress(b"?").hex(), zlib.compress(spoilt, 1).hex()
    execute(store, f"UPDATE blobs SET deflated = x'{wrong}' WHERE deflated = x'{right}'")
    with refused("history-damaged"):
        history.restore(1)
    assert (folder / "a.js").read_bytes() == b"2"


@pytest.mark.parametrize("path", ["../escaped.js", ".git/hooks/pre-commit"])
def test_a_store_cannot_write_where_no_checkpoint_reads(history, folder, store, path):
    put(folder, {"a.js": "1"})
    history.checkpoint("first")
    execute(store, f"UPDATE versions SET path = x'{path.encode().hex()}'")
    with refused("history-damaged", path):
        history.restore(1)
    assert not (folder / path).exists()
