import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.errors import Refusal
from orchestrator.web.documents import LARGEST_TEXT, read_document, save_document
from orchestrator.web.line_endings import with_endings_of, with_newlines
from orchestrator.web.paths import list_files


def edit(folder, name, change):
    before = read_document(folder, name)
    return save_document(folder, name, change(before.text or ""), before.version)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a\nb", b"new\na\nB"),
        (b"\xef\xbb\xbfa\r\nb\r\n", b"\xef\xbb\xbfnew\r\na\r\nB\r\n"),
        (b"a\rb\r", b"new\ra\rB\r"),
        (b"a\r\nc\nd\r\nb\ne\r\n", b"new\r\na\r\nc\nd\r\nB\ne\r\n"),
        ("b\u2028é\x0c\n".encode(), "new\nB\u2028é\x0c\n".encode()),
    ],
)
def test_a_save_changes_only_what_was_edited(tmp_path, before, after):
    file = tmp_path / "file"
    file.write_bytes(before)
    file.chmod(0o750)
    (tmp_path / "link").symlink_to("file")
    saved = edit(tmp_path, "link", lambda text: "new\n" + text.replace("b", "B"))
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (after, 0o750)
    assert saved == read_document(tmp_path, "file")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["file", "link"]


@given(st.text("ab\r\n"), st.text("ab\n"))
def test_endings_come_back_and_the_text_is_the_editors(original, edited):
    assert with_endings_of(original, with_newlines(original)) == original
    assert with_newlines(with_endings_of(original, edited)) == edited


@pytest.mark.parametrize(
    ("content", "about"),
    [
        (b"\0asm", "binary"),
        ("café".encode("latin-1"), "not UTF-8"),
        ("text".encode("utf-16"), "UTF-16"),
        (b"a" * (LARGEST_TEXT + 1), "limit of 2 MB"),
    ],
    ids=["binary", "latin-1", "utf-16", "huge"],
)
def test_what_is_not_editable_text_is_named_and_never_written(tmp_path, content, about):
    (tmp_path / "file.js").write_bytes(content)
    assert about in read_document(tmp_path, "file.js").about
    with pytest.raises(Refusal, match=about):
        edit(tmp_path, "file.js", lambda _: "text")
    assert (tmp_path / "file.js").read_bytes() == content


@pytest.mark.parametrize(
    ("mode", "text", "why"),
    [(0o444, "b", "read-only"), (0o644, "\ud83d", "half of a character"), (0o644, "é" * LARGEST_TEXT, "limit")],
    ids=["read-only", "surrogate", "huge"],
)
def test_a_save_that_cannot_be_made_leaves_the_file(tmp_path, mode, text, why):
    (tmp_path / "file").write_text("a")
    (tmp_path / "file").chmod(mode)
    with pytest.raises(Refusal, match=why):
        edit(tmp_path, "file", lambda _: text)
    assert (tmp_path / "file").read_text() == "a"


def test_the_list_holds_the_authors_files_and_a_pipe_or_a_loop_does_not_hang(tmp_path):
    listed = [".env", ".gitignore", "orchestrator.toml", "src/a.js"]
    for name in (*listed, "node_modules/x/a.js", ".git/HEAD", ".orchestrator/a", "env/pyvenv.cfg", "a.js~"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "up").symlink_to("..")
    assert list_files(tmp_path).paths == sorted([*listed, "loop", "pipe"])
    assert list_files(tmp_path).folders == ["src"]
    assert {read_document(tmp_path, name).kind for name in ("pipe", "loop", "src")} == {"other"}
