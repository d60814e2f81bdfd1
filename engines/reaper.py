"""A tiny process that outlives its parent, to end the parent's browsers and remove their files.

The parent writes process group ids to its standard input. The pipe closes however the parent ends, SIGKILL included.
Run by path, with the standard library only.
"""

import contextlib
import os
import shutil
import signal
import sys
import time


def reap(folder: str) -> None:
    groups = [int(line) for line in sys.stdin]
    for group in groups:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)
    # A dying browser may still write a file or two.
    for _ in range(40):
        shutil.rmtree(folder, ignore_errors=True)
        if not os.access(folder, os.F_OK):
            return
        time.sleep(0.05)


if __name__ == "__main__":
    reap(sys.argv[1])
