"""Standard input, read without holding up the event loop or our own exit."""

import asyncio
import os
import sys
from concurrent.futures import Future
from threading import Thread
from typing import IO


def own_stdin() -> IO[str]:
    """Python aborts at exit if a thread is still reading `sys.stdin` itself."""
    return os.fdopen(os.dup(sys.stdin.fileno()), encoding="utf-8-sig", errors="replace")


async def next_line(file: IO[str]) -> str:
    """Empty at the end. A pool's thread would keep us alive, after a signal, until a line came."""
    line: Future[str] = Future()
    line.set_running_or_notify_cancel()

    def read() -> None:
        try:
            line.set_result(file.readline())
        except OSError:
            line.set_result("")

    Thread(target=read, daemon=True).start()
    return await asyncio.wrap_future(line)
