"""What the agent is told of the author's edits, and the author of the agent's."""

import subprocess
from pathlib import Path

import pytest

from tests.history.support import PNG, agent_puts, on_disk, put, refused, take_turn

NOTHING = "No edits outside the terminal since your last turn."


def test_a_file_of_credentials_is_named_and_not_shown(history, folder):
    take_turn(history, "one", {"a.js": "1"})
    put(folder, {".netrc": "password hunter2", "secrets.json": '{"a": "hunter2"}'})
    text = history.changes().text
    assert (".netrc was added" in text, "hunter2" in text) == (True, False)


def test_the_diff_is_one_that_git_applies(history, folder, tmp_path):
    files = {"a.js": "1\n2\n3\n", "gone.js": "x\n", "open.js": "no newline"}
    take_turn(history, "one", files)
    put(folder, {"a.js": "1\ntwo\n3\n", "gone.js": None, "open.js": "still none", "new/b.js": "-- é\f\n"})
    changes = history.changes()
    assert changes.text.startswith("# Changes since your last turn\n")
    copy = put(tmp_path / "copy", files)
    subprocess.run(["git", "apply"], input=f"{changes.text}\n".encode(), cwd=copy, check=True)
    assert on_disk(copy) == on_disk(folder)
    assert history.changes(mark_read=True) == changes
    assert history.changes().text == NOTHING


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        (PNG, PNG * 2, "Binary file x was changed."),
        (PNG, None, "Binary file x was deleted."),
        (None, "", "File x was added, empty."),
        ("a\n", b"\xef\xbb\xbfa\r\n", "File x changed only in its line endings or encoding."),
        ("a\r\n", "a\r\nb\r\n", " a\n+b"),
        ("a\n", b"caf\xe9\n", "+caf\\xe9"),
        (None, Path("/etc/passwd"), "+(a link to /etc/passwd)"),
        (None, "a\n" * 3997, "+a"),
        (None, "a\n" * 3998, "- x (added)"),
        ("a", "b" * 500_000, "- x (changed)"),
        ("\n".join(map(str, range(40_000))), "\n".join(map(str, range(40_000)[::-1])), "- x (changed)"),
        ("\n".join(map(str, range(40_000))), "\n".join(map(str, range(1, 40_000))), "-0\n 1\n 2\n 3"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_each_kind_of_edit_is_told(history, folder, before, after, said):
    take_turn(history, "one", {"x": before})
    put(folder, {"x": after})
    assert history.changes().text.endswith(said)


def test_small_edits_that_add_up_are_listed_too(history, folder):
    take_turn(history, "one")
    put(folder, {f"{number}.js": "a\n" * 1000 for number in range(4)})
    assert history.changes().text.splitlines()[-4:] == [f"- {number}.js (added)" for number in range(4)]


def test_an_edit_during_a_turn_is_told_and_must_be_read_first(history, folder):
    with history.begin_turn("one"):
        agent_puts(history, {"a.js": "agent\n", "lib/b.js": "agent\n"})
        put(folder, {"lib/b.js": "author\n", "alias.js": Path("lib/b.js")})
        history.record_edits()
        agent_puts(history, {"a.js": "agent again\n"})
        assert history.changes().paths == ("alias.js", "lib/b.js")
        for place in ("lib/b.js", "./lib", "alias.js"):
            with refused("unread-changes", "lib/b.js"):
                agent_puts(history, {place: None})
        assert "-agent\n+author" in history.changes(mark_read=True).text
        agent_puts(history, {"lib/b.js": "agent again\n"})
    assert history.changes().text == NOTHING
    assert b"author\n" in [history.read(one.id, "lib/b.js") for one in history.checkpoints()]


def test_a_restore_is_news_to_whoever_did_not_ask_for_it(history, folder):
    take_turn(history, "one", {"a.js": "1\n"})
    first = history.checkpoint("first")
    take_turn(history, "two", {"a.js": "2\n"})
    moved = history.restore(first.id)
    assert (history.changes().paths, history.marks()) == (("a.js",), [])
    with refused("unread-changes"):
        history.restore(moved.saved, "agent")
    history.changes(mark_read=True)
    history.restore(moved.saved, "agent")
    assert history.changes().paths == ()
    assert [mark.diff.splitlines()[-2:] for mark in history.marks()] == [["-1", "+2"]]


def test_marks_last_until_the_author_opens_or_edits_the_file(history, folder):
    put(folder, dict.fromkeys("abcd", "mine\n"))
    take_turn(history, "one", {"a": "1\n", "b": "1\n", "c": None, "d": "1\n", "e": "1\n"})
    with history.begin_turn("two"):
        with history.agent_writes("a"):
            put(folder, {"a": "2\n"})
            history.record_edits()
        agent_puts(history, {"d": "mine\n"})
    marks = history.marks()
    assert [(mark.path, mark.status) for mark in marks] == [
        ("a", "changed"),
        ("b", "changed"),
        ("c", "deleted"),
        ("e", "added"),
    ]
    assert marks[0].diff.endswith("-mine\n+2")
    history.clear_marks("a", "c", "unmarked")
    put(folder, {"b": "edited\n"})
    assert [mark.path for mark in history.marks()] == ["e"]


def test_an_authors_own_changes_file_is_an_ordinary_file(history, folder):
    take_turn(history, "one")
    put(folder, {"a.js": "1"})
    history.changes(mark_read=True)
    assert list(on_disk(folder)) == ["a.js"]
    put(folder, {"CHANGES.md": "1.0: first release"})
    assert history.changes(mark_read=True).paths == ("CHANGES.md",)
    assert history.read(history.checkpoint("now").id, "CHANGES.md") == b"1.0: first release"
