"""Pass one request on to a host that the user has allowed, and its answer back."""

import asyncio
import ssl
from collections.abc import Callable
from functools import cache
from urllib.parse import urlsplit

import h11

from orchestrator.harness.network.recordings.capture import Tap

_CONNECT_SECONDS = 15
_CHUNK = 65536
_OURS_TO_SET = (b"connection", b"proxy-connection", b"proxy-authorization")


@cache
def _verifying_context() -> ssl.SSLContext:
    """The browser trusts whatever we hand it, so checking the real certificate falls to us."""
    return ssl.create_default_context()


async def forward(
    url: str,
    head: h11.Request,
    already_read: bytes,
    client: tuple[asyncio.StreamReader, asyncio.StreamWriter],
    on_status: Callable[[int], None],
    tap: Tap | None = None,
) -> None:
    parts = urlsplit(url)
    secure = parts.scheme == "https"
    opening = asyncio.open_connection(
        parts.hostname, parts.port or (443 if secure else 80), ssl=_verifying_context() if secure else None
    )
    reader, writer = await asyncio.wait_for(opening, _CONNECT_SECONDS)
    upgrading = any(name == b"upgrade" for name, _ in head.headers)
    headers = [(name, value) for name, value in head.headers.raw_items() if name.lower() not in _OURS_TO_SET]
    headers.append((b"Connection", b"Upgrade" if upgrading else b"close"))
    headers = tap.to_pass_on(headers) if tap else headers
    target = "/" + url.partition("://")[2].partition("/")[2]
    writer.write(h11.Connection(h11.CLIENT).send(h11.Request(method=head.method, target=target, headers=headers)))
    writer.write(already_read)
    on_sent, on_received = (tap.sent, tap.received) if tap else (_ignore, _ignore)
    on_sent(already_read)

    async def answer() -> None:
        on_received(answer_head := await reader.readuntil(b"\r\n\r\n"))
        status, *lines = answer_head.split(b"\r\n")[:-2]
        on_status(int(status.split()[1]))
        if not upgrading:
            # Or the browser would send its next request, for any host, down this connection.
            lines = [*(line for line in lines if not line.lower().startswith(b"connection:")), b"Connection: close"]
        client[1].write(b"\r\n".join([status, *lines, b"", b""]))
        await _pump(reader, client[1], on_received)

    directions = [asyncio.create_task(_pump(client[0], writer, on_sent)), asyncio.create_task(answer())]
    try:
        await asyncio.wait(directions, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for direction in directions:
            direction.cancel()
        writer.close()
        await asyncio.gather(*directions, return_exceptions=True)


async def _pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, on_chunk: Callable[[bytes], None]) -> None:
    """The last chunk is empty."""
    while chunk := await reader.read(_CHUNK):
        on_chunk(chunk)
        writer.write(chunk)
        await writer.drain()
    on_chunk(b"")


def _ignore(_chunk: bytes) -> None:
    pass
