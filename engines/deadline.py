"""A time limit whose error says what did not answer."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from engines.errors import NotResponding


@asynccontextmanager
async def deadline(seconds: float, subject: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise NotResponding(f"{subject} gave no answer in {seconds:g} s.") from None
