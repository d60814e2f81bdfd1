"""The command killed or interrupted while a browser starts."""

import signal
import time
from contextlib import suppress

import psutil
import pytest

from engines import discover
from tests.faults.runner import healthy_extension
from tests.support import environment, survivors

pytestmark = pytest.mark.browser


def has_profile(runner, _child):
    return any(runner.temporary.glob("*/profile"))


def has_browser(runner, child):
    with suppress(psutil.Error):
        lines = [" ".join(one.cmdline()) for one in psutil.Process(child.pid).children(recursive=True)]
        return any(str(runner.temporary) in line and "/profile" in line for line in lines)
    return False


@pytest.mark.parametrize(
    ("ending", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)], ids=["interrupted", "killed"]
)
@pytest.mark.parametrize(
    ("engine", "is_time"), [("chromium", has_profile), ("chromium", has_browser), ("firefox", has_browser)]
)
def test_no_profile_is_left(runner, engine, is_time, ending, code):
    # Unless its Firefox is named, a run mentions the other versions that have been set up.
    firefox = discover.find("firefox", environment())
    folder = healthy_extension(runner.folder / "x")
    child = runner.start("verify", folder, "--engine", engine, ORCHESTRATOR_FIREFOX=firefox)
    while not is_time(runner, child):
        assert child.poll() is None
        time.sleep(0.005)
    runner.watch(child)
    child.send_signal(ending)
    ran = runner.finish(child)
    assert (ran.code, ran.err) == (code, "")
    # The folder may be gone for a moment, and then be made again by a process that is still starting.
    psutil.wait_procs(survivors(runner.processes), timeout=10)
    runner.assert_nothing_is_left()
