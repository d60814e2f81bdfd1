"""Settings for the whole suite, which is bound by the CPU."""

import gc
import os
import shutil
import tempfile

from tests.browser_marker import MarkerCheck

_IN_MEMORY = "/dev/shm"
_ROOM = 4_000_000_000


def pytest_configure(config):
    # As the command line does, or the collector searches the imported libraries again and again.
    gc.set_threshold(50_000)
    # Browsers and the history sync their files all the time. A container's /dev/shm is often small, and runs no program.
    usable = os.access(_IN_MEMORY, os.W_OK) and not os.statvfs(_IN_MEMORY).f_flag & os.ST_NOEXEC
    if usable and "TMPDIR" not in os.environ and shutil.disk_usage(_IN_MEMORY).free > _ROOM:
        os.environ["TMPDIR"] = tempfile.tempdir = _IN_MEMORY
    # Whatever stores a checkpoint also puts a spare in the user's data folder.
    data = tempfile.TemporaryDirectory(prefix="orchestrator-data-", ignore_cleanup_errors=True)
    os.environ["ORCHESTRATOR_DATA"] = data.name
    config.add_cleanup(data.cleanup)
    config.pluginmanager.register(MarkerCheck())
