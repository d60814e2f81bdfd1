"""Keeps the requests that the proxy passes on, with their answers. They stay in memory, since they hold credentials."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime

import h11

from orchestrator.harness.network.recordings.exchange import Exchange, Headers, header, uncompressed

_LARGEST_ANSWER = 50_000_000
# A request that is open for longer is waiting for news, and is not waited for.
_LONGEST_ANSWER_SECONDS = 5
# Each answer must come whole, and in an encoding that cleaning can read.
_NOT_PASSED_ON = (b"accept-encoding", b"available-dictionary", b"if-modified-since", b"if-none-match")


class Tap:
    """The bytes of one request and its answer."""

    def __init__(self, url: str, head: h11.Request) -> None:
        self.url = url
        self.head = head
        self.started = datetime.now(UTC)
        self.is_open = True
        self.is_whole = False
        """The server ended the connection, which is how an answer with no length ends."""
        self.active_at = time.monotonic()
        self._sent, self._received = bytearray(), bytearray()

    @staticmethod
    def to_pass_on(headers: list[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
        return [*(one for one in headers if one[0].lower() not in _NOT_PASSED_ON), (b"Accept-Encoding", b"gzip")]

    def sent(self, chunk: bytes) -> None:
        if len(self._sent) < _LARGEST_ANSWER:
            self._sent += chunk

    def received(self, chunk: bytes) -> None:
        self.active_at = time.monotonic()
        if len(self._received) < _LARGEST_ANSWER:
            self._received += chunk
            self.is_whole = not chunk

    def exchange(self) -> Exchange:
        server, client = h11.Connection(h11.SERVER), h11.Connection(h11.CLIENT)
        server.receive_data(client.send(self.head) + self._sent)
        asked = _decoded(self.head)
        sent = uncompressed(_message_in(server)[1], header(asked, "content-encoding"))
        exchange = Exchange(self.head.method.decode(), self.url, 0, asked, sent, started=self.started.isoformat())
        if self._received:
            client.receive_data(bytes(self._received))
        if self.is_whole:
            client.receive_data(b"")
        response, body, has_ended = _message_in(client)
        if not isinstance(response, h11.Response):
            return exchange
        exchange = replace(exchange, status=response.status_code, headers=_decoded(response))
        encoding = header(exchange.headers, "content-encoding").lower()
        is_complete = has_ended or "event-stream" in exchange.content_type or 300 <= exchange.status < 400
        if not is_complete or encoding not in ("", "identity", "gzip", "deflate"):
            return exchange
        return replace(exchange, read_body=lambda: uncompressed(body, encoding))


class Capture:
    def __init__(self) -> None:
        self._taps: list[Tap] = []
        self.failures: dict[str, str] = {}
        """Why an address could not be reached."""

    @contextmanager
    def tap(self, url: str, head: h11.Request) -> Iterator[Tap]:
        self._taps.append(tap := Tap(url, head))
        try:
            yield tap
        except OSError as error:
            self.failures[url] = str(error) or "It did not answer in time"
            raise
        finally:
            tap.is_open = False

    @property
    def idle_seconds(self) -> float:
        now = time.monotonic()
        if any(tap.is_open and now - tap.active_at < _LONGEST_ANSWER_SECONDS for tap in self._taps):
            return 0.0
        return min((now - tap.active_at for tap in self._taps), default=float("inf"))

    def exchanges(self) -> list[Exchange]:
        return [tap.exchange() for tap in self._taps]


def _decoded(message: h11.Request | h11.Response) -> Headers:
    return tuple((name.decode(), value.decode(errors="replace")) for name, value in message.headers)


def _message_in(connection: h11.Connection) -> tuple[object, bytes, bool]:
    """Its head, its body, and whether that came to its end."""
    head: object = None
    chunks: list[bytes] = []
    with suppress(h11.ProtocolError):
        while (event := connection.next_event()) not in (h11.NEED_DATA, h11.PAUSED):
            if isinstance(event, h11.EndOfMessage | h11.ConnectionClosed):
                return head, b"".join(chunks), isinstance(event, h11.EndOfMessage)
            if isinstance(event, h11.Data):
                chunks.append(event.data)
            else:
                head = event
    return head, b"".join(chunks), False
