"""The loopback proxy that is a browser's whole network, for http and https alike."""

import asyncio
import time
from contextlib import suppress

import h11

from orchestrator.preview.certificate import proxy_certificate
from orchestrator.preview.site import Answer, Site
from orchestrator.preview.traffic import Request, Traffic

_CHUNK = 65536


class _Client:
    """One request on one connection."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader = reader
        self.writer = writer
        self.http = h11.Connection(h11.SERVER)

    async def next_event(self) -> object:
        while (event := self.http.next_event()) is h11.NEED_DATA:
            self.http.receive_data(await self.reader.read(_CHUNK))
        return event

    async def head(self) -> h11.Request:
        event = await self.next_event()
        if not isinstance(event, h11.Request):
            raise ConnectionResetError
        return event

    async def open_tunnel(self) -> None:
        self.writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await self.writer.start_tls(proxy_certificate().context)
        self.http = h11.Connection(h11.SERVER)

    async def send(self, answer: Answer, method: str) -> None:
        while isinstance(await self.next_event(), h11.Data):
            pass
        headers = {
            "Content-Type": answer.content_type,
            "Content-Length": str(len(answer.body)),
            "Cache-Control": "no-store",
            "Connection": "close",
        }
        self.writer.write(self.http.send(h11.Response(status_code=200, reason="OK", headers=list(headers.items()))))
        if method != "HEAD":
            self.writer.write(answer.body)
        await self.writer.drain()


class Proxy:
    def __init__(self) -> None:
        self.site = Site()
        self.traffic = Traffic()
        self._server: asyncio.Server | None = None
        self._connections: set[asyncio.Task[None]] = set()

    async def start(self) -> int:
        """Listen, unless already listening, and return the port."""
        self._server = self._server or await asyncio.start_server(self._accept, "127.0.0.1", 0)
        return int(self._server.sockets[0].getsockname()[1])

    async def close(self) -> None:
        if self._server:
            self._server.close()
            self._server = None
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = asyncio.create_task(self._serve(_Client(reader, writer)))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)

    async def _serve(self, client: _Client) -> None:
        try:
            with suppress(OSError, ValueError, h11.ProtocolError):
                await self._exchange(client)
        finally:
            client.writer.close()

    async def _exchange(self, client: _Client) -> None:
        head = await client.head()
        origin = ""
        if head.method == b"CONNECT":
            origin = "https://" + head.target.decode().removesuffix(":443")
            await client.open_tunnel()
            head = await client.head()
        url, method, started = origin + head.target.decode(), head.method.decode(), time.time()
        headers = {name.decode(): value.decode("latin-1") for name, value in head.headers}
        answer = None if "upgrade" in headers else self.site.answer(url)
        # A blocked request gets no answer at all, so that `fetch` rejects as it does offline.
        if answer:
            await client.send(answer, method)
        self.traffic.add(Request(started, method, url, answer and 200, time.time() - started, not answer), headers)
