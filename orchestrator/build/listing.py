"""What folders and archives both yield: names whose content is read on demand."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

MANIFEST = "manifest.json"
CHUNK = 1 << 20

Reader = Callable[[], Iterator[bytes]]


class LazyFiles(Mapping[str, bytes]):
    def __init__(self, readers: Mapping[str, Reader]) -> None:
        self._readers = dict(sorted(readers.items()))

    def __getitem__(self, name: str) -> bytes:
        return b"".join(self._readers[name]())

    def __contains__(self, name: object) -> bool:
        # Mapping's own would read the file.
        return name in self._readers

    def __iter__(self) -> Iterator[str]:
        return iter(self._readers)

    def __len__(self) -> int:
        return len(self._readers)

    def digest(self) -> str:
        """Reads every file once, which also brings out any that is corrupt or unreadable."""
        whole = hashlib.sha256()
        for name, read in self._readers.items():
            content = hashlib.sha256()
            for chunk in read():
                content.update(chunk)
            whole.update(name.encode() + b"\0" + content.digest())
        return whole.hexdigest()[:12]


@dataclass(frozen=True)
class Listing:
    files: LazyFiles
    prefix: str
    notices: tuple[str, ...]
    left_out: Callable[[str], str | None]


def shown(name: object) -> str:
    """A name made fit for a one-line message, whatever bytes it holds."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(name))
