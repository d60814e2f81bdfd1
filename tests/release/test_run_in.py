"""`run-in-chrome` and `run-in-firefox` without `--launch`."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from orchestrator.release.names import quoted
from tests.in_process import run_in_process
from tests.support import AHEAD_OF_A_WORKER, write_extension


@pytest.fixture
def folder(tmp_path):
    return write_extension(tmp_path / "it's $HOME {0}", background="console.log(1);")


def test_chrome_gets_the_folder_and_the_steps(folder):
    ran = run_in_process("-C", folder, "run-in-chrome")
    unpacked = folder / ".out" / "chromium"
    assert "chrome://extensions" in ran.out and f"choose the folder {shlex.quote(str(unpacked))}\n" in ran.out
    assert {path.name: path.read_bytes() for path in unpacked.iterdir()} == {
        name: (folder / name).read_bytes() for name in ("manifest.json", "background.js")
    }


def test_firefox_gets_the_adapted_build(folder):
    reply = run_in_process("-C", folder, "run-in-firefox", "--json").json
    manifest = Path(reply["path"], "manifest.json")
    assert json.loads(manifest.read_text())["background"] == {"scripts": [*AHEAD_OF_A_WORKER, "background.js"]}
    assert "background-scripts" in [change["rule"] for change in reply["adaptations"]]
    assert "about:debugging" in reply["steps"][0] and reply["steps"][1].endswith(shlex.quote(str(manifest)))


def test_a_second_run_follows_edits_and_a_failed_one_keeps_the_last(folder):
    unpacked = folder / ".out" / "chromium"
    (folder / "old.js").touch()
    run_in_process("-C", folder, "run-in-chrome")
    (folder / "old.js").rename(folder / "new.js")
    run_in_process("-C", folder, "run-in-chrome")
    (folder / "background.js").unlink()
    assert run_in_process("-C", folder, "run-in-chrome").code == 1
    assert {path.name for path in unpacked.iterdir()} == {"manifest.json", "background.js", "new.js"}


def test_a_linked_build_folder_is_refused(folder, tmp_path):
    (tmp_path / "precious").mkdir()
    (tmp_path / "precious" / "file").touch()
    (folder / ".out").mkdir()
    (folder / ".out" / "firefox").symlink_to(tmp_path / "precious")
    ran = run_in_process("-C", folder, "run-in-firefox")
    assert (ran.code, ran.err.partition(":")[0]) == (1, "unsafe-path")
    assert [path.name for path in (tmp_path / "precious").iterdir()] == ["file"]


@pytest.mark.parametrize(
    "name", ["plain", "it's $(echo x) `echo y`", "天気", "two\nlines\\ 'é' \x1b[31m", "\udcff"], ids=ascii
)
def test_a_printed_path_is_one_word_to_a_shell(name):
    word = quoted(Path("/", name))
    assert word.isprintable()
    assert subprocess.run(["bash", "-c", f"printf %s {word}"], capture_output=True).stdout == os.fsencode(f"/{name}")
