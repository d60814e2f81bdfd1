"""A private socket to a browser, which no other user can reach."""

import asyncio
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

_LONGEST_TMPDIR = 55


def temporary_folder(scratch: Path) -> str:
    """One for sockets, whose paths must be short. Chromium puts one there too, and will not start otherwise."""
    return str(scratch) if len(bytes(scratch)) <= _LONGEST_TMPDIR else "/tmp"


@contextmanager
def listening(scratch: Path) -> Iterator[socket.socket]:
    """Its path is its `getsockname()`."""
    with (
        tempfile.TemporaryDirectory(dir=temporary_folder(scratch), ignore_cleanup_errors=True) as folder,
        socket.socket(socket.AF_UNIX) as server,
    ):
        server.bind(str(Path(folder, "socket")))
        server.listen()
        server.setblocking(False)
        yield server


class Channel(asyncio.Protocol):
    def __init__(self, on_message: Callable[[bytes], None], on_close: Callable[[], None], end: bytes = b"\0") -> None:
        """`end` is the byte that follows each message."""
        self._end = end
        self._on_message = on_message
        self._on_close = on_close
        self._unfinished: list[bytes] = []
        self._transport: asyncio.Transport | None = None

    async def open(self, connected: socket.socket) -> None:
        await asyncio.get_running_loop().create_unix_connection(lambda: self, sock=connected)

    def write(self, message: bytes) -> None:
        if self._transport and not self._transport.is_closing():
            self._transport.write(message + self._end)

    def close(self) -> None:
        if self._transport:
            self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        *ends, rest = data.split(self._end)
        for end in ends:
            message, self._unfinished = b"".join([*self._unfinished, end]), []
            self._on_message(message)
        self._unfinished.append(rest)

    def connection_lost(self, exc: Exception | None) -> None:
        self._transport = None
        self._on_close()
