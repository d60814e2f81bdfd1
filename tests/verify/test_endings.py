"""A run that is signalled, or whose files are edited, while its browsers are up."""

import signal
import subprocess

import psutil
import pytest

from tests.servers import own_server
from tests.support import ENGINES, PROGRAM, eventually, first_named, silent_environment, survivors, write_extension

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def server():
    with own_server() as server:
        yield server


def waiting_run(tmp_path, server):
    """A run that cannot end until `server` answers its extension, with its processes and folders."""
    server.answering.clear()
    folder = write_extension(tmp_path / "x", f"fetch('{server.url}');")
    command = [*PROGRAM, "verify", folder, "--settle", "3600", "--allow-host", server.host]
    temporary = tmp_path / "a-temporary-folder-whose-name-is-too-long-for-a-socket"
    temporary.mkdir()
    env = silent_environment(TMPDIR=temporary)
    child = subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    eventually(lambda: len(list(temporary.glob("*/package/manifest.json"))) == 2, 90)
    processes = psutil.Process(child.pid).children(recursive=True)
    assert all(first_named(processes, name) for name in ("geckodriver", *ENGINES))
    return child, processes, list(temporary.glob("orchestrator-*"))


def wait_until_gone(processes, folders):
    eventually(lambda: not survivors(processes) and not any(folder.exists() for folder in folders))


@pytest.mark.parametrize(("ending", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_no_process_or_file_outlives_a_signalled_run(tmp_path, server, ending, code):
    child, processes, folders = waiting_run(tmp_path, server)
    child.send_signal(ending)
    _, printed = child.communicate()
    assert child.returncode == code
    assert ending == signal.SIGKILL or printed == ""
    wait_until_gone(processes, folders)


@pytest.fixture(scope="module")
def edited(tmp_path_factory, server):
    top = tmp_path_factory.mktemp("edited")
    child, processes, folders = waiting_run(top, server)
    (top / "x" / "background.js").write_text("null.boom;")
    server.answering.set()
    printed, _ = child.communicate()
    return child.returncode, printed, processes, folders


def test_an_edit_during_the_run_is_no_pass(edited):
    code, printed, _, _ = edited
    assert code == 3 and "files changed" in printed


def test_no_process_or_file_outlives_a_run_that_ends_by_itself(edited):
    _, _, processes, folders = edited
    wait_until_gone(processes, folders)
