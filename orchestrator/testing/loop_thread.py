"""An event loop in a thread of its own, so that pytest's browsers run on between a test's calls."""

import asyncio
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

from engines.errors import EngineError
from orchestrator.errors import Refusal, as_refusal
from orchestrator.testing.preview import CommandFailed

T = TypeVar("T")


class LoopThread:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        __tracebackhide__ = True
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        except (EngineError, Refusal) as error:
            refusal = as_refusal(error) if isinstance(error, EngineError) else error
        finally:
            future.cancel()
        raise CommandFailed(refusal.code, refusal.sentence)

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
