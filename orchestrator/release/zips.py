"""Zips whose bytes depend on their files' names and content alone."""

import stat
import zipfile
from collections.abc import Mapping
from typing import BinaryIO

from orchestrator.build.listing import shown
from orchestrator.errors import BuildError

_EARLIEST_TIME = (1980, 1, 1, 0, 0, 0)
_UNIX = 3


def write_zip(files: Mapping[str, bytes], target: BinaryIO) -> None:
    with zipfile.ZipFile(target, "w") as archive:
        for name in sorted(files):
            if "\\" in name:
                raise BuildError("unsafe-path", f"Unzipping reads the \\ in {shown(name)} as a folder: rename it.")
            entry = zipfile.ZipInfo(name, _EARLIEST_TIME)
            entry.create_system = _UNIX
            entry.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(entry, files[name], zipfile.ZIP_DEFLATED, compresslevel=9)
