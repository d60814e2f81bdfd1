"""Zips whose bytes depend on their files' names and content alone."""

import hashlib
import io
import stat
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from orchestrator.build.blobs import Blob, Tree
from orchestrator.errors import BuildError
from orchestrator.text import counted, shown

_EARLIEST_TIME = (1980, 1, 1, 0, 0, 0)
_UNIX = 3


@dataclass(frozen=True)
class Zip:
    """`files` are the very bytes that were zipped, whatever has happened on the disk since."""

    name: str
    content: bytes = field(repr=False)
    files: Tree = field(repr=False)

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @property
    def facts(self) -> dict[str, object]:
        return {"size": len(self.content), "sha256": self.sha256, "entries": len(self.files)}

    @property
    def summary(self) -> str:
        return f"{self.name}: {counted(len(self.files), 'file')}, {len(self.content):,} bytes, sha256 {self.sha256}"


def make_zip(name: str, files: Mapping[str, bytes]) -> Zip:
    held, content = Tree({path: Blob.of(files[path]) for path in sorted(files)}), io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path in held:
            if "\\" in path:
                raise BuildError("unsafe-path", f"Unzipping reads the \\ in {shown(path)} as a folder: rename it.")
            entry = zipfile.ZipInfo(path, _EARLIEST_TIME)
            entry.create_system = _UNIX
            entry.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(entry, held[path], zipfile.ZIP_DEFLATED, compresslevel=9)
    return Zip(name, content.getvalue(), held)
