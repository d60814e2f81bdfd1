"""A tiny process that outlives its parent, to end the parent's browsers and remove their files.

The parent writes `add ID` and `drop ID` to its standard input, where a negative id is a process group's, as for `kill`.
The pipe closes however the parent ends, SIGKILL included.
Run by path, with the standard library only.
"""

import contextlib
import os
import shutil
import signal
import sys
import time

# A process that we do not start ourselves makes a file here, named for its group, before it does anything else.
GROUPS = "groups"


def _kill(target: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.kill(target, signal.SIGKILL)


def reap(folder: str) -> None:
    targets: set[int] = set()
    for verb, target in map(str.split, sys.stdin):
        (targets.add if verb == "add" else targets.discard)(int(target))
    for one in targets:
        _kill(one)
    with contextlib.suppress(OSError):
        # Once it is renamed, a process that comes later cannot make its file, and ends.
        closed = shutil.move(f"{folder}/{GROUPS}", f"{folder}/{GROUPS}-closed")
        for group in filter(str.isdecimal, os.listdir(closed)):  # noqa: PTH208
            _kill(-int(group))
    # A dying browser may still write a file or two.
    for _ in range(40):
        shutil.rmtree(folder, ignore_errors=True)
        if not os.access(folder, os.F_OK):
            return
        time.sleep(0.05)


if __name__ == "__main__":
    reap(sys.argv[1])
