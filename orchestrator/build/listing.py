"""What folders and archives both yield: names whose content is read on demand."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from orchestrator.build.blobs import Reader, Stamp

MANIFEST = "manifest.json"
CHUNK = 1 << 20


class LazyFiles(Mapping[str, bytes]):
    """For files that are read once and need no hash."""

    def __init__(self, readers: Mapping[str, Reader]) -> None:
        self._readers = dict(sorted(readers.items()))

    def __getitem__(self, name: str) -> bytes:
        return b"".join(self._readers[name]())

    def __iter__(self) -> Iterator[str]:
        return iter(self._readers)

    def __len__(self) -> int:
        return len(self._readers)


@dataclass(frozen=True)
class Listing:
    readers: Mapping[str, Reader]
    stamps: Mapping[str, Stamp]
    prefix: str
    notices: tuple[str, ...]
    left_out: Callable[[str], str | None]
    package_folders: tuple[str, ...] = ()
    """Each node_modules that was passed over."""


def shown(name: object) -> str:
    """A name made fit for a one-line message, whatever bytes it holds."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(name))
