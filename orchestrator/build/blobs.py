"""Files with their hashes, and a cache that spares a file from being read again while its stat is unchanged."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar, cast

from orchestrator.build.kinds import is_code

T = TypeVar("T")
Reader = Callable[[], Iterator[bytes]]
Stamp = tuple[int, int, int, int]

_MOST_HELD_BYTES = 128 << 20
_LARGEST_HELD_ASSET = 4 << 20
_FINE_TICK_NS = 50_000_000
_COARSE_TICK_NS = 2_000_000_000


class Blob:
    """One content. What is worked out from it is kept with it, so an edit costs only the edited file's share."""

    __slots__ = ("_facts", "digest", "read")

    def __init__(self, digest: bytes, read: Callable[[], bytes]) -> None:
        self.digest = digest
        self.read = read
        self._facts: dict[object, Any] = {}

    @classmethod
    def of(cls, content: bytes) -> "Blob":
        return cls(hashlib.sha256(content).digest(), lambda: content)

    @classmethod
    def on_demand(cls, read: Reader) -> "Blob":
        digest = hashlib.sha256()
        for chunk in read():
            digest.update(chunk)
        return cls(digest.digest(), lambda: b"".join(read()))

    def fact(self, work_out: Callable[[bytes], T]) -> T:
        if work_out not in self._facts:
            self._facts[work_out] = work_out(self.read())
        return cast(T, self._facts[work_out])


class Tree(Mapping[str, bytes]):
    """Contents by sorted POSIX path."""

    def __init__(self, blobs: Mapping[str, Blob]) -> None:
        self.blobs = {name: blobs[name] for name in sorted(blobs)}

    @cached_property
    def digest(self) -> str:
        return digest_of(self.blobs)

    def __getitem__(self, name: str) -> bytes:
        return self.blobs[name].read()

    def __contains__(self, name: object) -> bool:
        # Mapping's own would read the file.
        return name in self.blobs

    def __iter__(self) -> Iterator[str]:
        return iter(self.blobs)

    def __len__(self) -> int:
        return len(self.blobs)


def digest_of(blobs: Mapping[str, Blob]) -> str:
    return hashlib.sha256(b"".join([name.encode() + b"\0" + blob.digest for name, blob in blobs.items()])).hexdigest()


def stamp_of(info: os.stat_result) -> Stamp:
    # The change time gives away an edit whose modification time was put back.
    return info.st_size, info.st_ino, info.st_mtime_ns, info.st_ctime_ns


def has_settled(stamp: Stamp, now_ns: int) -> bool:
    """A second write within one tick of the disk's clock would leave the stamp as it is."""
    changed = stamp[-1]
    return now_ns - changed > (_FINE_TICK_NS if changed % 1_000_000 else _COARSE_TICK_NS)


class BlobCache:
    """For one listing, taken again and again. Code is held in memory, and so are small files if all of them fit."""

    def __init__(self) -> None:
        self._trusted: dict[str, Stamp] = {}
        self._tree = Tree({})

    def take(self, readers: Mapping[str, Reader], stamps: Mapping[str, Stamp]) -> Tree:
        """The same tree for as long as no content changes."""
        trusted, known = dict(stamps), self._tree.blobs
        changed = {}
        if stamps != self._trusted:
            suspects = [name for name, stamp in stamps.items() if self._trusted.get(name) != stamp]
            has_room = (
                sum([stamp[0] for stamp in stamps.values() if stamp[0] <= _LARGEST_HELD_ASSET]) <= _MOST_HELD_BYTES
            )
            for name in suspects:
                if not has_settled(stamps[name], time.time_ns()):
                    del trusted[name]
                held = is_code(name) or (has_room and stamps[name][0] <= _LARGEST_HELD_ASSET)
                blob = Blob.of(b"".join(readers[name]())) if held else Blob.on_demand(readers[name])
                # One that is not held may have to be read from another place now.
                if not held or name not in known or known[name].digest != blob.digest:
                    changed[name] = blob
        if changed or len(known) != len(stamps):
            blobs = known | changed
            self._tree = Tree(blobs if len(blobs) == len(stamps) else {name: blobs[name] for name in stamps})
        self._trusted = trusted
        return self._tree
