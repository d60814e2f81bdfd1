"""When the preview's process starts and ends. No browser is needed for that."""

import json
import signal

import psutil
import pytest

from tests.in_process import InProcessWorkspace
from tests.support import eventually, run, survivors, write_extension


@pytest.fixture
def workspace(tmp_path):
    with InProcessWorkspace(write_extension(tmp_path / "x", "")) as workspace:
        yield workspace


def test_a_preview_of_another_version_is_replaced_and_a_killed_ones_files_mislead_nobody(workspace):
    workspace("build")
    assert workspace("loop-trace").out.startswith("No edit cycle yet.")
    older = workspace.process
    address = workspace.folder / ".orchestrator" / "preview.json"
    address.write_text(json.dumps({**json.loads(address.read_text()), "version": "0.0.1"}))
    workspace("build")
    assert workspace.process != older
    eventually(lambda: not survivors([older]))

    processes = [workspace.process, *workspace.process.children(recursive=True)]
    workspace.process.send_signal(signal.SIGKILL)
    eventually(lambda: not survivors(processes))
    address.write_text(json.dumps({**json.loads(address.read_text()), "pid": psutil.Process().pid}))
    assert workspace("stop").out == "No preview is running.\n"
    workspace("build")


def test_wrong_words_are_wrong_usage_while_a_preview_reads_them(workspace):
    workspace("build")
    for words in (["preview-eval", "--realm", "popup", "1"], ["preview-clik"], ["lint", "--no-such"]):
        ran = run(*words, cwd=workspace.folder)
        assert (ran.code, ran.err[:7]) == (2, "usage: ")


def test_an_idle_preview_ends_and_a_users_folder_cannot_shadow_ours(tmp_path):
    folder = write_extension(
        tmp_path / "x",
        "",
        files={"engines/__init__.py": "raise SystemExit(9)", "orchestrator.toml": "idle_timeout = 2"},
    )
    assert run("build", cwd=folder).code == 0
    eventually(lambda: not (folder / ".orchestrator" / "preview.json").exists())


def test_a_folder_with_no_extension_starts_nothing(tmp_path):
    assert InProcessWorkspace(tmp_path)("preview-logs", code=1).err.startswith("no-manifest: ")
    assert list(tmp_path.iterdir()) == []
