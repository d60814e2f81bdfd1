"""Answers one browser's requests from recordings.

A request may have been recorded several times, with different answers. Each load of a page starts again with the
answers that followed that page's own load, so a visit never depends on the visits before it.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from orchestrator.harness.network.recordings.exchange import Exchange, header
from orchestrator.harness.network.recordings.matching import Asked
from orchestrator.harness.network.recordings.recording import Entry, Recording, resource_of


@dataclass(frozen=True)
class Recorded:
    """The recorded answers that fit a request equally well, in the order in which they were given."""

    recording: Recording
    entries: tuple[Entry, ...]

    @property
    def latest(self) -> Exchange:
        return self.recording.har[self.entries[-1].index]

    @property
    def content(self) -> bytes:
        return (self.latest.read_body or bytes)()


class Replay:
    def __init__(self, recordings: Sequence[Recording] = ()) -> None:
        self.recordings = tuple(recordings)
        self._loaded_at: dict[Recording, int] = {}
        self._given: dict[Recorded, int] = {}
        self._replayed: set[tuple[Recording, int]] = set()
        self._asked: dict[tuple[Recording, int], Asked] = {}

    @property
    def pages(self) -> tuple[str, ...]:
        """The first recording's come last, so that the very last is the one to prefer."""
        return tuple(dict.fromkeys(page for recording in reversed(self.recordings) for page in recording.pages))

    def has_origin_of(self, url: str) -> bool:
        return any(resource_of(url)[0] in recording.origins for recording in self.recordings)

    def find(self, url: str, method: str = "GET", body: str | None = None, byte_range: str = "") -> Recorded | None:
        """With no `body`, only the address counts."""
        if not self.recordings:
            return None
        resource, asked = resource_of(url), Asked.of(urlsplit(url).query, body or "", byte_range)
        fitting: dict[tuple[tuple[int, ...], int], list[Entry]] = {}
        # That of the page on show comes first, since two recordings of one site share many addresses.
        recordings = sorted(self.recordings, key=lambda one: one not in self._loaded_at)
        for place, recording in enumerate(recordings):
            entries = recording.entries.get(resource, ())
            of_method = [one for one in entries if one.method == method]
            for entry in of_method or [one for one in entries if (method, one.method) == ("HEAD", "GET")]:
                if (likeness := asked.likeness(self._asked_by(recording, entry, body is not None))) is not None:
                    fitting.setdefault((likeness, -place), []).append(entry)
        if not fitting:
            return None
        best = max(fitting)
        return Recorded(recordings[-best[1]], _after_the_login(fitting[best]))

    def answer(self, recorded: Recorded, *, is_page_load: bool) -> Exchange:
        recording, indexes = recorded.recording, [entry.index for entry in recorded.entries]
        if is_page_load:
            index = indexes[-1]
            self._loaded_at, self._given, self._replayed = {recording: index}, {}, set()
        elif recorded in self._given:
            index = self._next(recorded, self._given[recorded])
        else:
            index = next((one for one in indexes if one > self._loaded_at.get(recording, -1)), indexes[-1])
        self._given[recorded] = index
        self._replayed.add((recording, index))
        return recording.har[index]

    def _next(self, recorded: Recorded, given: int) -> int:
        """An answer that followed a change, such as a POST, waits until the replay has made that change too."""
        recording = recorded.recording
        later = next((entry.index for entry in recorded.entries if entry.index > given), given)
        writes = recording.writes.get(resource_of(recording.har[given].url)[0], [])
        between = writes[bisect_right(writes, given) : bisect_right(writes, later - 1)]
        return later if not between or any((recording, one) in self._replayed for one in between) else given

    def _asked_by(self, recording: Recording, entry: Entry, with_body: bool) -> Asked:
        if not (with_body and (entry.method != "GET" or entry.status == 206)):
            return Asked.of(entry.query)
        if (key := (recording, entry.index)) not in self._asked:
            exchange = recording.har[entry.index]
            body = exchange.request_body.decode(errors="replace")
            self._asked[key] = Asked.of(entry.query, body, header(exchange.request_headers, "range"))
        return self._asked[key]


def _after_the_login(entries: Sequence[Entry]) -> tuple[Entry, ...]:
    """A refusal or a redirect is dropped if the same request also succeeded. A replay has no session to tell by."""
    return tuple(
        [one for one in entries if one.status < 300] or [one for one in entries if one.status < 400] or entries
    )
