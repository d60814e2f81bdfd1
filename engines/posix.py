"""Locks, signals, process groups and inodes: what Windows lacks. Every command imports this, so it stays light.

Locks that a command may have to wait for are filelock's, elsewhere. Those here show whether a process is alive, so
they must pass to a child and be tested without being taken, and importing filelock would cost a live command a fifth
of its time. `reaper.py` runs without our packages, and so makes its one such call itself.
"""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from engines.errors import UnsupportedSystem

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop


class _PopenOptions(TypedDict, total=False):
    start_new_session: bool


OWN_GROUP: _PopenOptions = {"start_new_session": True}
"""For `Popen`: the child leads a process group of its own, which the terminal's Ctrl-C does not reach."""
OUR_GROUP: _PopenOptions = {}


def require_posix() -> None:
    if sys.platform == "win32":
        raise UnsupportedSystem(
            "orchestrator does not run on Windows itself. Use WSL: run `wsl --install`, and install orchestrator there."
        )


def is_root() -> bool:
    return os.geteuid() == 0


def user_id() -> int:
    return os.geteuid()


def home_of_root() -> Path:
    """Whatever HOME says."""
    return Path("~root").expanduser()


@contextmanager
def locked(path: Path) -> Iterator[int]:
    """Waits for the lock. A child that inherits the descriptor holds the lock for as long as it lives."""
    import fcntl

    with _opened(path) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor


def is_locked(path: Path) -> bool:
    import fcntl

    try:
        with _opened(path) as descriptor:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def identity_of(folder: Path) -> str:
    """What a rename keeps and a copy does not. Empty if the folder has gone, or its disk keeps no time of birth.

    The inode alone would not do: the next folder to be made gets that of one that was just deleted.
    """
    try:
        info = folder.stat()
    except OSError:
        return ""
    birth = _birth_on_linux(folder) if sys.platform == "linux" else getattr(info, "st_birthtime", 0)
    return f"{info.st_ino} {birth}" if birth else ""


def _birth_on_linux(folder: Path) -> int:
    """In nanoseconds, from statx(2), which Python does not offer."""
    import ctypes
    import struct

    from_working_folder, birth_wanted, birth_offset = -100, 0x800, 80
    statx, answer = getattr(ctypes.CDLL(None), "statx", None), ctypes.create_string_buffer(256)
    if not statx or statx(from_working_folder, bytes(folder), 0, birth_wanted, answer):
        return 0
    seconds, nanoseconds = struct.unpack_from("qI", answer, birth_offset)
    return int(seconds * 10**9 + nanoseconds) if struct.unpack_from("I", answer)[0] & birth_wanted else 0


def separate_group_of(pid: int) -> int | None:
    """None if the process has gone, or is in our own group."""
    with suppress(ProcessLookupError):
        if (group := os.getpgid(pid)) != os.getpgrp():
            return group
    return None


def kill_group(group: int) -> None:
    # macOS gives the second for a group whose processes have all ended and not been waited for.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def end_process(pid: int, *, force: bool) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL if force else signal.SIGTERM)


def on_interrupt(loop: "AbstractEventLoop", handler: Callable[[], None]) -> None:
    loop.add_signal_handler(signal.SIGINT, handler)


def on_ending_signals(loop: "AbstractEventLoop", handler: Callable[[int], None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        loop.add_signal_handler(number, handler, number)


def raise_on_ending_signals() -> None:
    """For work that blocks the event loop: a signal then raises KeyboardInterrupt."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
