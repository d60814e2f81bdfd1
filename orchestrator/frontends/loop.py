"""Run a command in this process, so that a signal unwinds it and its browsers are closed."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any, TypeVar

from engines import posix

T = TypeVar("T")


def run_until_signalled(work: Coroutine[Any, Any, T], log_level: int) -> T:
    received: list[int] = []

    async def guarded() -> T:
        task = asyncio.current_task()
        assert task is not None

        def stop(number: int) -> None:
            received.append(number)
            task.cancel()

        posix.on_ending_signals(asyncio.get_running_loop(), stop)
        return await work

    logging.basicConfig(level=log_level)
    try:
        return asyncio.run(guarded())
    except BaseException:
        if received:
            raise SystemExit(128 + received[0]) from None
        raise
