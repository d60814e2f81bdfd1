"""How much CPU time a browser's child processes have used."""

from collections.abc import Callable, Sequence
from contextlib import suppress


def cpu_seconds_of_children(pid: int, wanted: Callable[[str], bool]) -> dict[int, float]:
    """`wanted` is given each one's command line."""
    import psutil

    children: Sequence[psutil.Process] = ()
    with suppress(psutil.Error):
        children = psutil.Process(pid).children(recursive=True)
    found = {}
    for child in children:
        with suppress(psutil.Error):
            if wanted(" ".join(child.cmdline()).strip()):
                found[child.pid] = sum(child.cpu_times()[:2])
    return found
