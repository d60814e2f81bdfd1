"""Requests to a store: what is tried again, how long anything is waited for, and where credentials may go."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx2

from engines.masking import Keys
from orchestrator import __version__
from orchestrator.errors import Refusal
from orchestrator.loopback import is_loopback
from orchestrator.publish.answers import GO_ON, Answer, Unanswered
from orchestrator.text import counted

T = TypeVar("T")
Authorize = Callable[[], Awaitable[str]]

TRIES = 3
_MOST_REDIRECTS = 5
_LARGEST_ANSWER = 256 << 20
_LONGEST_REQUEST = 1800
_LONGEST_THROTTLE = 60
# Longer, since giving up between two writes leaves a version without its source.
_LONGEST_THROTTLE_OF_A_WRITE = 3600


@dataclass(frozen=True)
class WaitLimits:
    """In seconds: for the store to finish a job, between tries, and for a connection that has gone quiet."""

    job: float
    pause: float = 1
    silence: float = 120


@dataclass(frozen=True)
class Wire:
    client: httpx2.AsyncClient
    secrets: Keys
    patience: WaitLimits
    progress: Callable[[str], None]

    def tell(self, text: str) -> None:
        self.progress(self.secrets.hide(text))

    async def write(
        self,
        method: str,
        url: str,
        authorize: Authorize | None,
        after_wait: Callable[[], Awaitable[None]] | None = None,
        **request: Any,
    ) -> Answer:
        """Made again only after a 429, which says that the store did not act. `once` is for the other failures."""
        for _ in range(TRIES - 1):
            answer = await self._exchange(method, url, authorize, request)
            if not await self._waited_out(answer, min(_LONGEST_THROTTLE_OF_A_WRITE, self.patience.job)):
                return _unless_throttled(answer)
            if after_wait:
                await after_wait()
        return _unless_throttled(await self._exchange(method, url, authorize, request))

    async def _waited_out(self, answer: Answer, longest: float) -> bool:
        wait = answer.retry_after if answer.status == 429 else None
        if wait is None or wait > longest:
            return False
        self.tell(f"{answer.host} asks for a wait of {counted(wait, 'second')}. Waiting.")
        await asyncio.sleep(wait)
        return True

    async def read(self, url: str, authorize: Authorize | None, method: str = "GET", **request: Any) -> Answer:
        """For a request that changes nothing, and so can be repeated."""
        for _ in range(TRIES - 1):
            try:
                answer = await self._exchange(method, url, authorize, request)
            except Unanswered:
                await asyncio.sleep(self.patience.pause)
                continue
            if not await self._waited_out(answer, min(_LONGEST_THROTTLE, self.patience.job)):
                return _unless_throttled(answer)
        return _unless_throttled(await self._exchange(method, url, authorize, request))

    async def once(self, act: Callable[[], Awaitable[T]], outcome: Callable[[], Awaitable[T | None]]) -> T:
        """When `act` gets no answer, it is repeated only if `outcome` finds that the store did not act."""
        tried = 0
        while True:
            tried += 1
            try:
                return await act()
            except Unanswered:
                self.tell("That request failed. Asking the store whether it took effect.")
                await asyncio.sleep(self.patience.pause)
                if (found := await outcome()) is not None:
                    return found
                if tried == TRIES:
                    raise

    async def repeating(self, act: Callable[[], Awaitable[T]]) -> T:
        """For a write that does no harm when it is made twice."""
        for _ in range(TRIES - 1):
            try:
                return await act()
            except Unanswered:
                self.tell("That request failed. Making it again.")
                await asyncio.sleep(self.patience.pause)
        return await act()

    async def until(self, job: str, look: Callable[[], Awaitable[T | None]]) -> T:
        end = time.monotonic() + self.patience.job
        looks = 0
        while (found := await look()) is None:
            if (left := end - time.monotonic()) <= 0:
                raise Refusal(
                    "store-timeout",
                    f"The store had not finished {job} after {self.patience.job:g} s. {GO_ON} --wait sets the limit.",
                )
            if not looks:
                self.tell(f"The store is {job}. Waiting up to {self.patience.job:g} s.")
            looks += 1
            await asyncio.sleep(min(left, self.patience.pause * min(looks, 10)))
        return found

    async def download(self, link: str, store: str, authorize: Authorize) -> bytes:
        """The store names the address, so credentials go along only while that is the store's own."""
        home = url = httpx2.URL(store)
        for _ in range(_MOST_REDIRECTS + 1):
            url = next_hop(home, url, link)
            answer = await self.read(str(url), authorize if url.origin == home.origin else None)
            if answer.ok:
                return answer.body
            if not (300 <= answer.status < 400 and (link := answer.headers.get("location", ""))):
                raise answer.refusal("download-failed", GO_ON)
        raise Refusal("download-failed", f"The store's file is behind more than {_MOST_REDIRECTS} redirects. {GO_ON}")

    async def _exchange(self, method: str, url: str, authorize: Authorize | None, request: dict[str, Any]) -> Answer:
        host = httpx2.URL(url).netloc.decode()
        headers = {**request.get("headers", {}), **({"Authorization": await authorize()} if authorize else {})}
        body = bytearray()
        try:
            async with (
                asyncio.timeout(_LONGEST_REQUEST),
                self.client.stream(method, url, **{**request, "headers": headers}) as response,
            ):
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > _LARGEST_ANSWER:
                        raise Refusal("limit-exceeded", f"{host} answered with over 256 MB: check the store's address.")
        except (httpx2.RequestError, TimeoutError) as error:
            raise Unanswered(f"{host} gave no answer: {str(error).rstrip('.') or type(error).__name__}.") from None
        answer = Answer(host, response.status_code, response.headers, bytes(body), self.secrets)
        if answer.status >= 500:
            raise Unanswered(answer.quoted)
        return answer


@asynccontextmanager
async def open_wire(secrets: Keys, patience: WaitLimits, progress: Callable[[str], None]) -> AsyncIterator[Wire]:
    """No refusal leaves this block with a secret in it."""
    async with httpx2.AsyncClient(
        headers={"User-Agent": f"orchestrator/{__version__}"},
        timeout=patience.silence,
        # Plain http is for loopback alone, and a proxy could read it.
        mounts={"http://": None},
        # A kept connection that the store has since closed would look like an upload that got no answer.
        limits=httpx2.Limits(max_keepalive_connections=0),
    ) as client:
        try:
            yield Wire(client, secrets, patience, progress)
        except Refusal as refusal:
            raise Refusal(refusal.code, secrets.hide(refusal.sentence)) from None


def next_hop(store: httpx2.URL, current: httpx2.URL, link: str) -> httpx2.URL:
    try:
        url = current.join(link)
        if url.scheme == "https" or (url.scheme == "http" and is_loopback(url.host) and is_loopback(store.host)):
            return url
    except (httpx2.InvalidURL, ValueError):
        pass
    raise Refusal("download-failed", f"The store's file is at {link}, which is not https: fetch it from the dashboard.")


def _unless_throttled(answer: Answer) -> Answer:
    if answer.status != 429:
        return answer
    wait = answer.retry_after
    asked = "It sent no Retry-After: wait a while" if wait is None else f"Wait {counted(wait, 'second')}"
    raise answer.refusal("rate-limited", f"{asked}. {GO_ON}")
