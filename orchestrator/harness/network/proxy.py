"""The loopback proxy that is a browser's whole network, for http and https alike."""

import asyncio
import http.client
import socket
import time
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace

import h11

from orchestrator.harness.network.certificate import proxy_certificate
from orchestrator.harness.network.cors import method_asked_for, preflight_headers, route_headers
from orchestrator.harness.network.forward import forward
from orchestrator.harness.network.recordings.answers import reply_to
from orchestrator.harness.network.recordings.capture import Capture
from orchestrator.harness.network.recordings.replay import Recorded
from orchestrator.harness.network.rules import Route
from orchestrator.harness.network.site import Answer, Elsewhere, Site, is_fixture_host
from orchestrator.harness.network.traffic import Request, Traffic, is_browsers_own, is_from_a_script, purpose_of

_CHUNK = 65536
_BODY_KEPT = 65536
_TLS_HANDSHAKE = b"\x16"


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

    async def open_tunnel(self, authority: str) -> str:
        """Return the origin that the tunnel leads to. A `ws:` socket comes through one too, in the clear."""
        transport = self.writer.transport
        assert isinstance(transport, asyncio.Transport)
        transport.pause_reading()
        self.writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        self.http = h11.Connection(h11.SERVER)
        if await self._peek() != _TLS_HANDSHAKE:
            transport.resume_reading()
            return "http://" + authority.removesuffix(":80")
        await self.writer.start_tls(proxy_certificate().context)
        return "https://" + authority.removesuffix(":443")

    async def _peek(self) -> bytes:
        loop = asyncio.get_running_loop()
        readable = asyncio.Event()
        with self.writer.get_extra_info("socket").dup() as duplicate:
            loop.add_reader(duplicate, readable.set)
            try:
                await readable.wait()
            finally:
                loop.remove_reader(duplicate)
            return bytes(duplicate.recv(1, socket.MSG_PEEK))

    async def read_body(self) -> bytes:
        kept = b""
        while self.http.their_state is h11.SEND_BODY and isinstance(event := await self.next_event(), h11.Data):
            kept += event.data[: _BODY_KEPT - len(kept)]
        return kept

    async def send(self, method: str, status: int, headers: Mapping[str, str], body: bytes = b"") -> None:
        await self.send_lines(method, status, {name.lower(): value for name, value in headers.items()}.items(), body)

    async def send_lines(self, method: str, status: int, headers: Iterable[tuple[str, str]], body: bytes = b"") -> None:
        """Their names are in lower case, and may repeat."""
        body = b"" if status in (204, 304) else body
        ours = {"content-length": str(len(body)), "connection": "close"}
        lines = [*(line for line in headers if line[0] not in ours), *ours.items()]
        if "cache-control" not in dict(lines):
            lines.append(("cache-control", "no-store"))
        encoded = [(name.encode(), value.encode(errors="replace")) for name, value in lines]
        reason = http.client.responses.get(status, "")
        self.writer.write(self.http.send(h11.Response(status_code=status, reason=reason, headers=encoded)))
        if method != "HEAD":
            self.writer.write(body)
        await self.writer.drain()


def _content_of(route: Route, asked: Mapping[str, str]) -> tuple[dict[str, str], bytes]:
    if route.file:
        kind, body = Answer(route.file).content_type, route.file.read_bytes()
    else:
        kind = "application/json" if route.body.startswith(("{", "[")) else "text/plain; charset=utf-8"
        body = route.body.encode(errors="replace")
    return {"content-type": kind, **route_headers(route, asked)}, body


class Proxy:
    def __init__(self) -> None:
        self.site = Site()
        self.traffic = Traffic()
        self.capture: Capture | None = None
        """Set while a site is being recorded."""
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
            origin = await client.open_tunnel(head.target.decode())
            head = await client.head()
        headers = {name.decode(): value.decode("latin-1") for name, value in head.headers}
        request = Request(time.time(), head.method.decode(), origin + head.target.decode(), headers=(*headers.items(),))
        request = replace(request, is_from_a_script=is_from_a_script(request.method, headers))
        # A download has no Accept header either, and the browsers themselves never call the fixtures' host.
        if is_browsers_own(request.url, headers) and not is_fixture_host(request.url):
            return
        traffic = self.traffic

        def record(status: int | None) -> None:
            nonlocal request
            request = replace(request, status=status, seconds=time.time() - request.time)
            traffic.add(request, headers, as_asked=isinstance(answer, Route))

        asked_for = method_asked_for(request.method, headers)
        answer = self.site.answer_for(request.url, asked_for or request.method, purpose_of(headers))
        if isinstance(answer, Recorded) and "upgrade" not in headers:
            request = replace(request, content=await client.read_body())
            if reply := reply_to(request, self.site.replay, answer):
                traffic.note_answer(request, reply.status, reply.headers)
                await client.send_lines(request.method, reply.status, reply.headers, reply.body)
                record(reply.status)
                return
            answer = Elsewhere.BLOCK
        if self._is_unrecorded(request.url, answer):
            request = replace(request, is_unrecorded=True)
            traffic.add_unrecorded(replace(request, method=asked_for, is_from_a_script=True) if asked_for else request)
        if answer is Elsewhere.BLOCK and "upgrade" not in headers:
            answer = self.site.in_place_of_failing(purpose_of(headers))
        if asked_for and isinstance(answer, Route | Answer):
            await self._answer_preflight(client, request, answer)
            return
        try:
            if answer is Elsewhere.FORWARD:
                capture = None if "upgrade" in headers else self.capture
                with capture.tap(request.url, head) if capture else nullcontext() as tap:
                    streams = client.reader, client.writer
                    await forward(request.url, head, client.http.trailing_data[0], streams, record, tap)
                return
            if "upgrade" not in headers:
                request = replace(request, content=request.content or await client.read_body())
                if status := await self._answer(client, request, headers, answer):
                    record(status)
                    return
            # No answer at all, so that `fetch` rejects as it does offline.
            request = replace(request, blocked=True)
        finally:
            if request.status is None:
                record(None)

    async def _answer_preflight(self, client: _Client, request: Request, answer: Route | Answer) -> None:
        """`answer` is what the request that follows would get. A route for OPTIONS alone says it exactly."""
        asked = dict(request.headers)
        exact = next((one for one in self.site.routes if one.method and one.matches(request.url, "OPTIONS")), None)
        if exact and not (isinstance(answer, Route) and answer.cors):
            await self._answer(client, request, asked, exact)
            return
        headers = preflight_headers(answer, asked) if isinstance(answer, Route) else {}
        if isinstance(answer, Route) or answer.is_the_users:
            self.traffic.note_answer(request, 204, headers.items())
        await client.send(request.method, 204, headers)

    def _is_unrecorded(self, url: str, answer: object) -> bool:
        site = self.site
        if answer is Elsewhere.BLOCK:
            return bool(site.replay.recordings)
        return site.replay.has_origin_of(url) and not is_fixture_host(url) and site.fixture_at(url) is not None

    async def _answer(
        self, client: _Client, request: Request, asked: Mapping[str, str], answer: Answer | Route | Recorded | Elsewhere
    ) -> int | None:
        """Return the status, if it gave one."""
        if isinstance(answer, Answer):
            if answer.is_the_users:
                self.traffic.note_answer(request, 200, ())
            await client.send(request.method, 200, {"Content-Type": answer.content_type}, answer.file.read_bytes())
            return 200
        if answer is Elsewhere.NOT_FOUND:
            await client.send(request.method, 404, {})
            return 404
        if not isinstance(answer, Route):
            return None
        under_way = self.traffic.under_way
        under_way.append(request)
        try:
            await asyncio.sleep(answer.delay)
        finally:
            under_way.remove(request)
        if answer.abort:
            return None
        headers, body = _content_of(answer, asked)
        self.traffic.note_answer(request, answer.status, headers.items())
        await client.send(request.method, answer.status, headers, body)
        return answer.status
