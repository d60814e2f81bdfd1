"""How much CPU time a browser's child processes have used."""

from collections.abc import Callable, Sequence
from contextlib import suppress


def runs_firefox_scripts(command_line: str) -> bool:
    """Firefox ends a child's command line with its type on every system, though the program differs."""
    return command_line.endswith(" tab")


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
